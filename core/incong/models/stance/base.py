"""The base class and helpers of every stance architecture."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from incong.items import StancePair, StancePrediction
from incong.models.estimator import Estimator


class StanceEstimator(Estimator[StancePair, StancePrediction]):
    options: ClassVar[Mapping[str, Any]] = {"split": "topic", "validation_share": 0.15}


def deduplicate_texts(texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return the distinct `texts`, and the index among them of each of `texts`."""
    index_by_text: dict[str, int] = {}
    indices = np.array([index_by_text.setdefault(text, len(index_by_text)) for text in texts], int)
    return list(index_by_text), indices


def count_body_repeats(pairs: Sequence[StancePair]) -> np.ndarray:
    """Return, for each of `pairs`, the number of pairs with its body. Training weighs repeated bodies down."""
    counts = Counter(pair.body for pair in pairs)
    return np.array([counts[pair.body] for pair in pairs], float)
