"""Whether a body only reports a claim, from a network with one hidden layer over its cue features."""

import numpy as np
from scipy.special import expit

from incong.models.stance.optimization import minimize_with_l2_prior

_HIDDEN_SIZE = 24


def compute_logits(cues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return one logit for each row of `cues`."""
    return _compute_hidden(cues, weights) @ weights[-_HIDDEN_SIZE:]


def fit_weights(
    cues: np.ndarray, labels: np.ndarray, sample_weights: np.ndarray, initial: np.ndarray | None, seed: int
) -> np.ndarray:
    """Fit the network to `labels`, from `initial` or random weights. With little data the logits stay near zero."""

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        hidden, output_weights = _compute_hidden(cues, weights), weights[-_HIDDEN_SIZE:]
        logits = hidden @ output_weights
        errors = sample_weights * (expit(logits) - labels)
        gradient = np.append(cues.T @ (np.outer(errors, output_weights) * (hidden > 0)), errors @ hidden)
        return sample_weights @ (np.logaddexp(0, logits) - labels * logits), gradient

    if initial is None:
        hidden_weights = np.random.default_rng(seed).normal(0, 0.15, cues.shape[1] * _HIDDEN_SIZE)
        initial = np.append(hidden_weights, np.zeros(_HIDDEN_SIZE))
    return minimize_with_l2_prior(compute_loss, initial, penalty=10.0, max_steps=80)


def _compute_hidden(cues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.maximum(cues @ weights[:-_HIDDEN_SIZE].reshape(-1, _HIDDEN_SIZE), 0)
