"""The combination of the lexical model's stance with a cross-encoder's."""

import numpy as np
from scipy.special import expit, log_softmax, logsumexp, softmax

from incong.items import UNRELATED
from incong.models.stance.polarity import CLASS_WEIGHTS

DEFAULT_WEIGHTS = np.array([0.7, 0.3, 0.0, 0.0, 1.0, 1.0])
"""For the side: the encoder's and the lexical weight, and biases for agree and disagree. For relatedness: the
lexical and the encoder's weight."""
_PRIOR_PENALTY = 10.0


def mix_logits(
    related_logits: np.ndarray, side_probabilities: np.ndarray, encoder_logits: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the relatedness logits and side probabilities, given the encoder's logits for the four stances."""
    encoder_sides = encoder_logits[:, :UNRELATED]
    encoder_related = logsumexp(encoder_sides, axis=1) - encoder_logits[:, UNRELATED]
    side_logits = weights[0] * log_softmax(encoder_sides, axis=1) + weights[1] * np.log(side_probabilities)
    return weights[4] * related_logits + weights[5] * encoder_related, softmax(
        side_logits + np.append(weights[2:4], 0), axis=1
    )


def compute_probabilities(related_logits: np.ndarray, side_probabilities: np.ndarray) -> np.ndarray:
    """Return the probabilities of the four stances."""
    return np.column_stack([expit(related_logits)[:, None] * side_probabilities, expit(-related_logits)])


def fit_weights(
    related_logits: np.ndarray, side_probabilities: np.ndarray, encoder_logits: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Fit the weights of `mix_logits` to validation `labels`, with `DEFAULT_WEIGHTS` as the prior."""
    from scipy.optimize import minimize

    sample_weights = np.append(CLASS_WEIGHTS, 0.5)[labels]

    def compute_loss(weights: np.ndarray) -> float:
        probabilities = compute_probabilities(*mix_logits(related_logits, side_probabilities, encoder_logits, weights))
        likelihoods = np.take_along_axis(probabilities, labels[:, None], axis=1)[:, 0]
        return -sample_weights @ np.log(likelihoods + 1e-9) + _PRIOR_PENALTY * np.sum((weights - DEFAULT_WEIGHTS) ** 2)

    return minimize(compute_loss, DEFAULT_WEIGHTS, method="L-BFGS-B").x
