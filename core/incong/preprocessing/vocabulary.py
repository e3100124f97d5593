"""The word-to-id vocabulary of networks that look up word embeddings."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Self

from incong.text.language import Language

UNKNOWN_ID = 0
_VOCABULARY_FILE = "vocabulary.json"
_MAX_CACHED_KEYS = 200_000


class Vocabulary:
    """Maps `words` to consecutive ids from 1, and any other word to `UNKNOWN_ID`.

    >>> Vocabulary(["ferry", "fares"]).encode_words(["fares", "double"])
    [2, 0]
    """

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.word_ids = {word: word_id for word_id, word in enumerate(words, UNKNOWN_ID + 1)}

    def __len__(self) -> int:
        """Return the number of known words. An embedding matrix has one more row, for `UNKNOWN_ID`."""
        return len(self.word_ids)

    def encode_words(self, words: Iterable[str]) -> list[int]:
        """Return the id of each of `words`."""
        get_id = self.word_ids.get
        return [get_id(word, UNKNOWN_ID) for word in words]

    def save(self, directory: Path) -> None:
        """Write the words to `directory`, in id order."""
        (directory / _VOCABULARY_FILE).write_text(json.dumps([*self.word_ids], ensure_ascii=False), encoding="utf-8")

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read the vocabulary that `save` wrote to `directory`."""
        return cls(json.loads((directory / _VOCABULARY_FILE).read_text(encoding="utf-8")))


def count_words(texts: Iterable[Sequence[str]], min_count: int = 1) -> dict[str, int]:
    """Count the words that occur at least `min_count` times in the tokenised `texts`, most frequent first."""
    return {word: count for word, count in Counter(chain.from_iterable(texts)).most_common() if count >= min_count}


def get_lookup_key(language: Language, token: str) -> str:
    """Return the normalised lower-case form of `token` in `language`, which vocabularies and embeddings use as key."""
    return language.normalize(token).lower()


def create_key_function(language: Language) -> Callable[[str], str]:
    """Return a cached `get_lookup_key` for `language`. Keys are interned, so that tokenised corpora share them."""
    return lru_cache(_MAX_CACHED_KEYS)(lambda token: sys.intern(get_lookup_key(language, token)))
