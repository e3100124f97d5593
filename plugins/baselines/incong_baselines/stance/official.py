"""`--arch fnc-baseline`: the challenge's own baseline, boosted trees over counts of shared words and n-grams."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from incong.config import Settings
from incong.items import StancePair, get_stance_labels
from incong.models.estimator import Dataset
from incong.training.run import Run
from incong.utils.progress import track_progress
from incong_baselines.stance import base

REFUTING_WORDS = (
    "bogus",
    "debunk",
    "deny",
    "despite",
    "doubt",
    "fake",
    "false",
    "fraud",
    "hoax",
    "nope",
    "not",
    "prank",
    "retract",
)
_LONG_PREFIX_LENGTH, _SHORT_PREFIX_LENGTH = 255, 100
"""Matches within these two prefixes of the body, in characters, are also counted separately."""


class AnalyzedText(NamedTuple):
    joined_words: str
    stems: frozenset[str]
    refuting_counts: list[int]


class OfficialEstimator(base.Baseline):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.reject_unsupported("embeddings")
        self.trees: Any = None
        self._stem = lru_cache(100_000)(self.language.stem)
        self._get_analysis, self._get_ngrams = (
            lru_cache(4096)(self._analyze_text),
            lru_cache(4096)(self._extract_ngrams),
        )

    def fit(self, data: Dataset[StancePair], run: Run) -> None:
        base.validate_trainable(self.trees, self.settings)
        self.trees = HistGradientBoostingClassifier(
            max_iter=200, max_depth=3, early_stopping=False, random_state=self.settings.seed
        )
        self.trees.fit(
            [self.extract_features(pair) for pair in track_progress(data.train, "Features")],
            get_stance_labels(data.train),
        )

    def predict_probabilities(self, pairs: Sequence[StancePair]) -> np.ndarray:
        probabilities = self.trees.predict_proba([self.extract_features(pair) for pair in pairs])
        return base.expand_to_all_stances(probabilities[:, : len(self.trees.classes_)], self.trees.classes_)

    def extract_features(self, pair: StancePair) -> list[float]:
        """Return the word overlap, refutation, polarity and n-gram match features of `pair`."""
        headline, body = self._get_analysis(pair.headline), self._get_analysis(pair.body)
        shared_count = len(headline.stems & body.stems)
        features: list[float] = [shared_count / max(1, len(headline.stems) + len(body.stems) - shared_count)]
        features += [count > 0 for count in headline.refuting_counts]
        features += [sum(text.refuting_counts) % 2 for text in (headline, body)]
        for ngrams in self._get_ngrams(pair.headline):
            ends = [start + len(ngram) for ngram in ngrams if (start := body.joined_words.find(ngram)) >= 0]
            features += [
                len(ends),
                sum(end <= _LONG_PREFIX_LENGTH for end in ends),
                sum(end <= _SHORT_PREFIX_LENGTH for end in ends),
            ]
        return features

    def _analyze_text(self, text: str) -> AnalyzedText:
        words = self.split_words(text)
        stems = list(map(self._stem, words))
        return AnalyzedText(
            " ".join(words), frozenset(stems), [stems.count(self._stem(word)) for word in REFUTING_WORDS]
        )

    def _extract_ngrams(self, headline: str) -> list[list[str]]:
        """Return the content words, the word n-grams and the character n-grams of `headline`, one list per kind."""
        words = self.get_words(headline)
        content_words = [word for word in words if word not in self.language.stopwords]
        content_text = " ".join(content_words)
        return [
            content_words,
            *(
                [" ".join(words[start : start + size]) for start in range(len(words) - size + 1)]
                for size in range(1, 7)
            ),
            *(
                [content_text[start : start + size] for start in range(len(content_text) - size + 1)]
                for size in (2, 4, 8, 16)
            ),
        ]

    def save(self, directory: Path) -> None:
        base.save_classifier(self.trees, directory)

    def load(self, directory: Path) -> None:
        self.trees = base.load_classifier(directory)

    @property
    def trainable_parameters(self) -> int:
        """The number of leaves."""
        return sum(tree.get_n_leaf_nodes() for trees in self.trees._predictors for tree in trees)
