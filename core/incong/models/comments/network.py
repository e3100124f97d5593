"""The network that maps a comment's features to a logit: one hidden layer and a linear skip connection."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

_HIDDEN_SIZE = 24


def initialize_weights(feature_count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return untrained weights for `feature_count` inputs, drawn from `rng`."""
    return {
        "hidden": rng.normal(0, 2 / np.sqrt(feature_count), (feature_count, _HIDDEN_SIZE)),
        "hidden_bias": np.zeros(_HIDDEN_SIZE),
        "output": np.zeros(_HIDDEN_SIZE),
        "direct": np.zeros(feature_count),
        "bias": np.zeros(1),
    }


def compute_logits(weights: Mapping[str, Any], features: Any, tanh: Callable[[Any], Any] = np.tanh) -> Any:
    """Return one logit for each row of `features`. With `tanh=torch.tanh`, `weights` and `features` are tensors."""
    hidden = tanh(features @ weights["hidden"] + weights["hidden_bias"])
    return hidden @ weights["output"] + features @ weights["direct"] + weights["bias"]
