"""Labels and predictions for a set of rows, and the metrics computed from them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike


class LabelledPredictions(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def compute_metrics(self, rows: np.ndarray | None = None) -> dict[str, float]:
        """Return metrics by name, the primary one first, over all rows or over the indices `rows`, which may repeat."""

    def compute_tables(self) -> dict[str, dict[str, dict[str, int]]]:
        """Return tables of counts, such as a confusion matrix, keyed by title, row and column."""
        return {}


def compute_auroc(labels: ArrayLike, scores: ArrayLike) -> float:
    """Return the area under the ROC curve of `scores` for the binary `labels`, or NaN if one class is missing."""
    return _Ranking(np.asarray(labels), np.asarray(scores)).compute_auroc()


class _Ranking:
    """Scores sorted once, so that the AUROC of each bootstrap resample costs only a weighted count."""

    def __init__(self, labels: np.ndarray, scores: np.ndarray) -> None:
        is_positive = labels.astype(bool)
        self.positives, negatives = np.flatnonzero(is_positive), np.flatnonzero(~is_positive)
        self.negatives = negatives[np.argsort(scores[negatives])]
        self.min_ranks = np.searchsorted(scores[self.negatives], scores[is_positive], "left")
        self.max_ranks = np.searchsorted(scores[self.negatives], scores[is_positive], "right")

    def compute_auroc(self, weights: np.ndarray | None = None) -> float:
        if weights is None:
            weights = np.ones(len(self.positives) + len(self.negatives))
        cumulative = np.concatenate([[0], np.cumsum(weights[self.negatives])])
        positive_weights = weights[self.positives]
        concordant_pairs = positive_weights @ (cumulative[self.min_ranks] + cumulative[self.max_ranks]) / 2
        return _divide_or_nan(concordant_pairs, positive_weights.sum() * cumulative[-1])


def _divide_or_nan(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator else float("nan")


@dataclass
class BinaryPredictions(LabelledPredictions):
    labels: list[int] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    flagged: list[bool] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    paragraphs: list[np.ndarray] = field(default_factory=list)
    """For each row, an array of shape (2, paragraphs): the labels and the scores."""

    def add(self, label: int, score: float, flagged: bool, kind: str | None = None, paragraphs: ArrayLike = ()) -> None:
        """Append a row: `label`, `score`, verdict `flagged`, `kind`, and the labels and scores of `paragraphs`."""
        self.labels.append(label)
        self.scores.append(score)
        self.flagged.append(flagged)
        self.kinds.append(kind or "")
        self.paragraphs.append(np.asarray(paragraphs, dtype=np.float32).reshape(2, -1))
        vars(self).pop("_arrays", None)

    def __len__(self) -> int:
        return len(self.labels)

    def compute_metrics(self, rows: np.ndarray | None = None) -> dict[str, float]:
        if not self.labels:
            return {}
        arrays = self._arrays
        is_positive, is_flagged = arrays.is_positive, arrays.is_flagged
        weights = np.ones(len(self)) if rows is None else np.bincount(rows, minlength=len(self)).astype(float)
        true_positives, false_positives = weights @ (is_positive & is_flagged), weights @ (is_flagged & ~is_positive)
        positives, negatives = weights @ is_positive, weights @ ~is_positive
        recall = _divide_or_nan(true_positives, positives)
        false_positive_rate = _divide_or_nan(false_positives, negatives)
        metrics = {
            "auroc": arrays.ranking.compute_auroc(weights),
            "accuracy": (true_positives + negatives - false_positives) / (positives + negatives),
            "precision": true_positives / max(1, true_positives + false_positives),
            "recall": recall,
            "f1": 2 * true_positives / max(1, true_positives + false_positives + positives),
            "false_alarms": false_positive_rate,
            "unweighted_accuracy": (recall + 1 - false_positive_rate) / 2,
        }
        if len(arrays.paragraph_rows):
            metrics["paragraph_auroc"] = arrays.compute_paragraph_auroc(weights)
        for kind, is_kind in arrays.kind_masks.items():
            metrics[f"{kind}_auroc"] = arrays.ranking.compute_auroc(weights * (is_kind | ~is_positive))
            metrics[f"{kind}_recall"] = _divide_or_nan(weights @ (is_kind & is_flagged), weights @ is_kind)
            if kind in arrays.kinds_with_positive_paragraphs:
                metrics[f"{kind}_paragraph_auroc"] = arrays.compute_paragraph_auroc(weights * is_kind)
        return {name: float(value) for name, value in metrics.items()}

    @cached_property
    def _arrays(self) -> _PredictionArrays:
        return _PredictionArrays(self)


class _PredictionArrays:
    """What `BinaryPredictions` computes once for all bootstrap resamples."""

    def __init__(self, predictions: BinaryPredictions) -> None:
        self.is_positive, self.is_flagged = np.array(predictions.labels, bool), np.array(predictions.flagged, bool)
        self.ranking = _Ranking(self.is_positive, np.array(predictions.scores))
        self.paragraph_rows = np.repeat(np.arange(len(predictions)), [row.shape[1] for row in predictions.paragraphs])
        paragraph_labels, paragraph_scores = np.concatenate(predictions.paragraphs, axis=1)
        self.paragraph_ranking = _Ranking(paragraph_labels, paragraph_scores)
        kinds = np.array(predictions.kinds)
        positive_kinds = sorted(set(kinds[self.is_positive].tolist()) - {""})
        self.kind_masks = {kind: self.is_positive & (kinds == kind) for kind in positive_kinds}
        self.kinds_with_positive_paragraphs = {
            kind for kind, is_kind in self.kind_masks.items() if paragraph_labels[is_kind[self.paragraph_rows]].any()
        }

    def compute_paragraph_auroc(self, row_weights: np.ndarray) -> float:
        return self.paragraph_ranking.compute_auroc(row_weights[self.paragraph_rows])
