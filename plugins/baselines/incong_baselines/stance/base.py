"""The base class of the stance baselines, and storage for their classifiers."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from incong.config import Settings
from incong.errors import IncongError
from incong.extras import import_optional
from incong.items import STANCES, StancePair, StancePrediction
from incong.models.stance.base import StanceEstimator
from incong.preprocessing.tokenization import create_tokenizer
from incong.preprocessing.vocabulary import get_lookup_key

_CLASSIFIER_FILE = "classifier.skops"
_TRUSTED_TYPES = ["sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"]


class Baseline(StanceEstimator):
    """A subclass implements `predict_probabilities`. `get_words` is `split_words` with a cache."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.reject_unsupported("features")
        self._tokenize = create_tokenizer(settings)
        self.get_words = lru_cache(8192)(self.split_words)

    def split_words(self, text: str) -> list[str]:
        """Return the lower-case words of `text`, without punctuation."""
        return [get_lookup_key(self.language, token) for token in self._tokenize([text])[0] if token[0].isalnum()]

    @abstractmethod
    def predict_probabilities(self, pairs: Sequence[StancePair]) -> np.ndarray:
        """Return a row for each of `pairs`, with a column for each stance."""

    def predict(self, items: Sequence[StancePair]) -> list[StancePrediction]:
        return [StancePrediction(row) for chunk in batched(items, 512) for row in self.predict_probabilities(chunk)]


def expand_to_all_stances(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Add zero columns to `probabilities` for the stances that are missing from the classifier's `classes`."""
    return probabilities @ np.eye(len(STANCES))[classes]


def validate_trainable(classifier: Any, settings: Settings) -> None:
    """Raise before training if `classifier` is already fitted or could not be saved. `settings` names the system."""
    if classifier is not None:
        raise IncongError(f"{settings.arch} cannot be fine-tuned. Train it without --init.")
    import_optional("skops.io")


def save_classifier(classifier: Any, directory: Path) -> None:
    """Write `classifier` to `directory` in the skops format, which loads without running code."""
    import_optional("skops.io").dump(classifier, directory / _CLASSIFIER_FILE)


def load_classifier(directory: Path) -> Any:
    """Read the classifier that `save_classifier` wrote to `directory`."""
    return import_optional("skops.io").load(directory / _CLASSIFIER_FILE, trusted=_TRUSTED_TYPES)


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
