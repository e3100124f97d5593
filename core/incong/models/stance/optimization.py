"""Full-batch optimisation of small models."""

from collections.abc import Callable

import numpy as np


def minimize_with_l2_prior(
    compute_loss: Callable[[np.ndarray], tuple[float, np.ndarray]], initial: np.ndarray, penalty: float, max_steps: int
) -> np.ndarray:
    """Minimise `compute_loss`, which returns a value and its gradient, plus the squared distance from `initial`."""
    from scipy.optimize import minimize

    def compute_penalized_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = compute_loss(weights)
        distance = weights - initial
        return value + penalty * (distance @ distance) / 2, gradient + penalty * distance

    return minimize(compute_penalized_loss, initial, jac=True, method="L-BFGS-B", options={"maxiter": max_steps}).x
