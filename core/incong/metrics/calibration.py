"""Conversion of logits to probabilities."""

import numpy as np
from numpy.typing import ArrayLike


def sigmoid(logits: ArrayLike) -> np.ndarray:
    """Equals `scipy.special.expit(logits)`, whose import would slow a cold start."""
    return 0.5 * (1 + np.tanh(np.asarray(logits, dtype=np.float64) / 2))


def fit_platt(logits: ArrayLike, labels: ArrayLike, balanced: bool = True) -> tuple[float, float]:
    """Return the slope and shift that calibrate `logits` to `labels`, with equal class weights if `balanced`.

    With only one class, the result is the identity.
    """
    from sklearn.linear_model import LogisticRegression

    if len(np.unique(np.asarray(labels))) < 2:
        return 1.0, 0.0
    values = np.asarray(logits, dtype=np.float64)
    scale = values.std() or 1.0
    regression = LogisticRegression(alpha=0.1, class_weight="balanced" if balanced else None)
    regression.fit(values[:, None] / scale, labels)
    # A slope at or below zero would reverse an untrained model's ranking.
    return max(float(regression.coef_[0, 0] / scale), 1e-3), float(regression.intercept_[0])
