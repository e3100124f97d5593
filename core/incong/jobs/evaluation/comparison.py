"""Several models' metrics on the same rows, with bootstrap intervals and means over seeds."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from incong.metrics.classification import LabelledPredictions
from incong.models.storage import ModelMetadata
from incong.results import Failure
from incong.utils.progress import track_progress


@dataclass
class Metrics:
    name: str
    figures: dict[str, float]
    """The metrics by name, as in `model.json`. An undefined one, such as AUROC with a single class, is NaN."""
    intervals: dict[str, tuple[float, float]]
    """The 95% bootstrap percentile interval of each metric."""

    def to_dict(self) -> dict[str, Any]:
        metrics = {name: None if math.isnan(value) else value for name, value in self.figures.items()}
        return {"name": self.name, "figures": metrics, "intervals": self.intervals}


@dataclass
class ModelMetrics(Metrics):
    predictions: LabelledPredictions
    failures: list[Failure]
    """The rows that are excluded from the metrics."""
    metadata: ModelMetadata | None = None
    directory: Path | None = None
    bootstrap_samples: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)), repr=False)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "rows": len(self.predictions),
            "errors": dict(Counter(failure.code for failure in self.failures)),
            "error_rows": [failure.to_dict() for failure in self.failures],
            "tables": self.predictions.compute_tables(),
        }


@dataclass
class SeedMean(Metrics):
    models: list[str]
    deviations: dict[str, float]
    """Each metric's standard deviation over the seeds."""

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"models": self.models, "deviations": self.deviations}


@dataclass
class Evaluation:
    task: str
    rows: int
    models: list[ModelMetrics]
    means: list[SeedMean]

    @property
    def figures(self) -> dict[str, float]:
        """The metrics of the first model."""
        return self.models[0].figures

    def to_dict(self) -> dict[str, Any]:
        models, means = [model.to_dict() for model in self.models], [mean.to_dict() for mean in self.means]
        return {"task": self.task, "rows": self.rows, "models": models, "means": means}


def bootstrap_metrics(predictions: LabelledPredictions, names: Sequence[str], resamples: int, seed: int) -> np.ndarray:
    """Return the metrics `names` for each of `resamples` resamples, which depend only on `seed` and the row count."""
    rng, row_count = np.random.default_rng(seed), len(predictions)
    samples = (
        predictions.compute_metrics(rng.integers(row_count, size=row_count))
        for _ in track_progress(range(resamples), "Bootstrap")
    )
    return np.array([[metrics.get(name, math.nan) for name in names] for metrics in samples]).reshape(-1, len(names))


def compute_intervals(names: Sequence[str], samples: np.ndarray) -> dict[str, tuple[float, float]]:
    """Return the 95% percentile interval of each column of `samples`, keyed by `names`, ignoring NaN."""
    columns = ((name, column[~np.isnan(column)]) for name, column in zip(names, samples.T, strict=True))
    return {name: tuple(np.percentile(values, [2.5, 97.5]).tolist()) for name, values in columns if len(values)}


def compute_seed_means(models: Sequence[ModelMetrics]) -> list[SeedMean]:
    """Return a mean for each group of `models` that differ only in their seed."""
    groups: dict[str, dict[int, ModelMetrics]] = {}
    for model in models:
        if metadata := model.metadata:
            provenance = [metadata.data.get("sources"), metadata.data.get("started_from"), list(model.figures)]
            group_key = json.dumps([metadata.settings | {"seed": None}, provenance], sort_keys=True)
            groups.setdefault(group_key, {}).setdefault(metadata.settings.get("seed", 0), model)
    return [_average_metrics(list(group.values())) for group in groups.values() if len(group) > 1]


def _average_metrics(models: list[ModelMetrics]) -> SeedMean:
    names = list(models[0].figures)
    values = np.array([list(model.figures.values()) for model in models])
    deviations = zip(names, values.std(axis=0, ddof=1).tolist(), strict=True)
    return SeedMean(
        f"mean of {len(models)} seeds ({models[0].name}, ...)",
        dict(zip(names, values.mean(axis=0).tolist(), strict=True)),
        compute_intervals(names, np.mean([model.bootstrap_samples for model in models], axis=0)),
        [model.name for model in models],
        {name: value for name, value in deviations if not math.isnan(value)},
    )
