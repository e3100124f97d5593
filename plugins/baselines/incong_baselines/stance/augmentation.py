"""Godden et al.'s data augmentation: bodies split into segments, and headlines with substituted words."""

import random
from collections.abc import Callable
from functools import cache

import numpy as np

from incong.features.term_statistics import l2_normalize
from incong_baselines.stance.wordnet import WordNet

WINDOW_SIZE, WINDOW_STRIDE = 150, 75
_MAX_CANDIDATES, _MIN_SIMILARITY = 10, 0.34


def split_windows(words: list[str]) -> list[list[str]]:
    """Split `words` into overlapping windows. The last one is longer than `WINDOW_STRIDE` if `words` is."""
    return [words[start : start + WINDOW_SIZE] for start in range(0, max(1, len(words) - WINDOW_STRIDE), WINDOW_STRIDE)]


def split_halves(words: list[str]) -> list[list[str]]:
    """Return the non-empty halves of `words`."""
    return [half for half in (words[: len(words) // 2], words[len(words) // 2 :]) if half]


BODY_SPLITTERS: dict[str, Callable[[list[str]], list[list[str]]]] = {
    "whole": lambda words: [words],
    "halves": split_halves,
    "windows": split_windows,
}


class WordSubstituter:
    """Replaces words, except `stopwords`, with related ones from `wordnet` that have similar `vectors`."""

    def __init__(self, wordnet: WordNet, vectors: dict[str, np.ndarray], stopwords: frozenset[str]) -> None:
        self._wordnet, self._vectors, self._stopwords = wordnet, vectors, stopwords
        self._get_candidates = cache(self._find_candidates)

    def substitute_words(self, words: list[str], rng: random.Random) -> list[str]:
        """Replace half of the `words` that have a candidate, rounded up and drawn by `rng`. Compounds are kept."""
        starts = [index for index in range(len(words) - 1) if "_".join(words[index : index + 2]) in self._wordnet]
        compounds = {*starts, *(index + 1 for index in starts)}
        eligible = [index for index, word in enumerate(words) if index not in compounds and self._get_candidates(word)]
        selected = rng.sample(eligible, (len(eligible) + 1) // 2)
        return [
            rng.choice(self._get_candidates(word)) if index in selected else word for index, word in enumerate(words)
        ]

    def _find_candidates(self, word: str) -> list[str]:
        if word in self._stopwords or word not in self._vectors:
            return []
        vector = l2_normalize(self._vectors[word])
        related_words = (related for related in self._wordnet.get_related_words(word) if related in self._vectors)
        similarities = {related: vector @ l2_normalize(self._vectors[related]) for related in related_words}
        candidates = [related for related, similarity in similarities.items() if similarity > _MIN_SIMILARITY]
        return sorted(candidates, key=lambda related: -similarities[related])[:_MAX_CANDIDATES]
