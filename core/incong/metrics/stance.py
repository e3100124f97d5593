"""Stance metrics. Calling every related pair `discuss` earns a high FNC score, so macro-F1 stands beside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from incong.items import STANCES, UNRELATED, StancePair, StancePrediction, get_stance_labels
from incong.metrics.classification import LabelledPredictions

_POINTS = np.array([[1, 0.25, 0.25, 0], [0.25, 1, 0.25, 0], [0.25, 0.25, 1, 0], [0, 0, 0, 0.25]])
"""What the challenge awards, by label and prediction."""


@dataclass
class StancePredictions(LabelledPredictions):
    labels: np.ndarray
    predicted: np.ndarray

    @classmethod
    def from_pairs(cls, pairs: Sequence[StancePair], predictions: Sequence[StancePrediction]) -> Self:
        return cls(
            get_stance_labels(pairs), np.array([prediction.probabilities.argmax() for prediction in predictions], int)
        )

    def __len__(self) -> int:
        return len(self.labels)

    def compute_metrics(self, rows: np.ndarray | None = None) -> dict[str, float]:
        if not len(self):
            return {}
        counts = self._count_confusions(rows)
        with np.errstate(invalid="ignore"):  # A class that is neither a label nor a prediction has no F1.
            f1 = 2 * counts.diagonal() / (counts.sum(0) + counts.sum(1))
        related = counts[:UNRELATED, :UNRELATED].sum() + counts[UNRELATED, UNRELATED]
        metrics = {
            "fnc_score": (counts * _POINTS).sum() / (counts.sum(1) @ _POINTS.diagonal()),
            "macro_f1": np.nanmean(f1),
            **{f"{stance}_f1": value for stance, value in zip(STANCES, f1, strict=True)},
            "accuracy": counts.trace() / counts.sum(),
            "relatedness_accuracy": related / counts.sum(),
        }
        return {name: float(value) for name, value in metrics.items()}

    def compute_tables(self) -> dict[str, dict[str, dict[str, int]]]:
        rows = zip(STANCES, self._count_confusions().tolist(), strict=True)
        table = {str(label): dict(zip(map(str, STANCES), counts, strict=True)) for label, counts in rows}
        return {"confusion matrix (rows are the truth)": table}

    def _count_confusions(self, rows: np.ndarray | None = None) -> np.ndarray:
        cells = self.labels * len(STANCES) + self.predicted
        return np.bincount(cells if rows is None else cells[rows], minlength=_POINTS.size).reshape(_POINTS.shape)
