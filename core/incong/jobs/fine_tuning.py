"""The checks on `train --init`: it needs enough rows, and its result must not validate below the initial model."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from incong.config import Settings
from incong.errors import IncongError
from incong.items import Article
from incong.metrics.classification import BinaryPredictions, LabelledPredictions
from incong.models.estimator import Dataset
from incong.models.storage import Model, copy_model, load_model
from incong.results import Failure
from incong.tasks import create_scorer, get_task

log = logging.getLogger(__name__)
MIN_FINE_TUNING_ROWS = 200
MIN_VALIDATION_ROWS_PER_CLASS = 5
MIN_FALSE_POSITIVES = 3
"""A threshold is estimated only from enough negatives that this many lie above it."""
FINE_TUNING_KEY = "fine_tuning"
"""In `ModelMetadata.data`: the comparison with the initial model."""


class Baseline:
    """The initial model in `directory`, validated on the `data` of this run, which came from `row_count` rows."""

    def __init__(self, directory: Path, settings: Settings, data: Dataset[Any], row_count: int) -> None:
        if row_count < MIN_FINE_TUNING_ROWS:
            raise IncongError(
                f"--init needs at least {MIN_FINE_TUNING_ROWS} distinct rows, and the input has {row_count}. "
                "With fewer, validation cannot tell whether the model improved."
            )
        model = load_model(directory, settings.device)
        self.directory, self.metadata, self._data = directory, model.metadata, data
        self._keeps_calibration = settings.task == "incongruence" and _has_too_few_negatives(data.validation, settings)
        predictions = self.validate_model(Model(deepcopy(model.metadata), model.estimator))
        _require_both_classes(predictions)
        self._metrics = predictions.compute_metrics()
        if self._keeps_calibration:
            log.info("There are too few validation rows to set a threshold, so that of %s is kept.", self.metadata.name)

    def validate_model(self, model: Model) -> LabelledPredictions:
        """Set the calibration and threshold of `model`, and return its predictions on the validation data."""
        model.metadata.calibration = deepcopy(self.metadata.calibration)
        if not self._keeps_calibration:
            return get_task(model.metadata.task).calibrate(model, self._data)
        model.metadata.threshold = self.metadata.threshold
        return _predict_articles(model, self._data.validation)

    def compare_metrics(self, metrics: dict[str, float]) -> dict[str, Any]:
        """Return the record for `FINE_TUNING_KEY`, given the tuned model's validation `metrics`."""
        primary_name = next(iter(self._metrics))
        # Under an inherited threshold, scores may shift without changing their order.
        names = [primary_name, "unweighted_accuracy"] if self._keeps_calibration else [primary_name]
        lower_names = [name for name in names if not metrics[name] >= self._metrics[name]]
        name = lower_names[0] if lower_names else primary_name
        return {
            "metric": name,
            "initial": round(self._metrics[name], 4),
            "tuned": round(metrics[name], 4),
            "kept": "initial" if lower_names else "tuned",
        }

    def write_initial_model(self, destination: Path, name: str, comparison: dict[str, Any]) -> None:
        """Copy the initial model to `destination` as `name`, recording the `comparison` in which it was better."""
        message = "Fine-tuning lowered validation %(metric)s from %(initial).4f to %(tuned).4f, so it was discarded."
        log.warning(message, comparison)
        self.metadata.data |= {"started_from": self.metadata.name, FINE_TUNING_KEY: comparison}
        self.metadata.name = name
        copy_model(self.directory, destination, self.metadata)


def _has_too_few_negatives(articles: Sequence[Article], settings: Settings) -> bool:
    return sum(not article.label for article in articles) < round(MIN_FALSE_POSITIVES / settings.false_alarm_rate)


def _require_both_classes(predictions: LabelledPredictions) -> None:
    if not isinstance(predictions, BinaryPredictions):
        return
    for label in (0, 1):
        if (count := predictions.labels.count(label)) < MIN_VALIDATION_ROWS_PER_CLASS:
            raise IncongError(
                f"--init needs at least {MIN_VALIDATION_ROWS_PER_CLASS} validation rows of each class, and only "
                f"{count} have label {label}. Add more rows with that label."
            )


def _predict_articles(model: Model, articles: Sequence[Article]) -> BinaryPredictions:
    rows = ({"headline": article.headline, "paragraphs": article.paragraphs} for article in articles)
    predictions = BinaryPredictions()
    scorer = create_scorer("incongruence", model, fast=True)  # Tuning does not change the verifier.
    for article, result in zip(articles, scorer.score_many(rows, workers=1), strict=True):
        if not isinstance(result, Failure):
            predictions.add(article.label or 0, result.score, result.incongruent, article.kind)
        elif result.code == "non_finite_score":
            raise IncongError(f"{model.metadata.name}: {result.error}")
    return predictions
