"""What the two tasks with one logit for each row share: style and comments."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from incong.errors import RowError
from incong.metrics.calibration import fit_platt, sigmoid
from incong.metrics.classification import BinaryPredictions
from incong.models.storage import Model
from incong.readers.schema import Row

SCORE_DECIMALS = 6
"""Scores are rounded, because the last bits of a matrix product vary with the batch size."""


def compute_probabilities(model: Model, logits: Sequence[float]) -> list[float]:
    """Apply the Platt scaling of `model` to `logits`."""
    slope, shift = model.metadata.calibration.get("slope", 1), model.metadata.calibration.get("shift", 0)
    return sigmoid(np.asarray(logits) * slope + shift).round(SCORE_DECIMALS).tolist()


def calibrate_model(
    model: Model, logits: Sequence[float], labels: Sequence[int], boundary: float | None = None
) -> BinaryPredictions:
    """Fit the Platt scaling of `model` to `logits` and `labels`. The logit `boundary` becomes its threshold."""
    slope, shift = fit_platt(logits, labels)
    model.metadata.calibration |= {"slope": slope, "shift": shift}
    if boundary is not None:
        (model.metadata.threshold,) = compute_probabilities(model, [boundary])
    predictions = BinaryPredictions()
    for label, score in zip(labels, compute_probabilities(model, logits), strict=True):
        predictions.add(label, score, score >= model.metadata.threshold)
    return predictions


def collect_binary_predictions(
    pairs: Iterable[tuple[Row, Any]], flag: str, read_label: Callable[[Any], int | None]
) -> BinaryPredictions:
    """Collect `pairs` of a row and its result. `flag` names the result's verdict field; `read_label` parses a label."""
    predictions = BinaryPredictions()
    for row, result in pairs:
        if (label := read_label(row.get("label"))) is None:
            raise RowError("The row has no label.", "bad_label")
        predictions.add(label, result.score, getattr(result, flag), row.get("kind"))
    return predictions
