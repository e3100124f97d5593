"""What `train` and `evaluate` need from a task."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from incong.config import Settings
from incong.metrics.classification import LabelledPredictions
from incong.models.estimator import Dataset
from incong.models.storage import Model
from incong.readers.schema import Row
from incong.tasks.scorer import Scorer


@dataclass(frozen=True)
class Task:
    scorer: type[Scorer[Any, Any]]
    default_arch: str
    prepare: Callable[[Iterable[Row], Settings], Dataset[Any]]
    """Turns the user's rows into training and validation items."""
    calibrate: Callable[[Model, Dataset[Any]], LabelledPredictions]
    """Sets the model's calibration and threshold from validation data, and returns the predictions on that data."""
    collect_predictions: Callable[[Iterable[tuple[Row, Any]]], LabelledPredictions]
    """Pairs each labelled row's label with its result."""
    corpus_help: str
    """What to train on and where to get it, for a user who gave no input."""
