"""Vectorised feature hashing of headlines: n-grams of characters, words, word shapes, punctuation and clusters.

Stored models index their weights by these hash buckets, so the hash is part of the model format.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from incong.features.tokens import find_run_starts, lengths_to_offsets
from incong.text.language import Language

BUCKET_BITS = 22
BUCKET_COUNT = 1 << BUCKET_BITS
_BOUNDARY, _SPACE, _PUNCTUATION, _DIGIT, _ASCII_LETTER, _OTHER_LETTER = range(1, 7)
_CATEGORY_CACHE = np.zeros(0x110000, np.uint8)
"""The category of each code point; 0 until it is first looked up."""
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def normalize_headline(headline: str, language: Language) -> str:
    """Normalise the case, script, spacing and quotes of `headline`, which identify an outlet and not a style."""
    text = " ".join(language.normalize(headline).upper().lower().split())
    return text.replace("“", '"').replace("”", '"')


class Ngrams(NamedTuple):
    """Parallel arrays with one entry per n-gram occurrence. `starts` and `ends` index the batch's characters."""

    buckets: np.ndarray
    text_indices: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @property
    def keys(self) -> np.ndarray:
        """One integer per occurrence that identifies its text and bucket."""
        return self.text_indices << BUCKET_BITS | self.buckets

    def compute_sparse_rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each text's distinct buckets, the CSR row offsets, and each row's L2 normalisation factor."""
        keys = np.sort(self.keys)
        keys = keys[find_run_starts(keys)]
        row_lengths = np.bincount(keys >> BUCKET_BITS)
        return (keys & (BUCKET_COUNT - 1)).astype(np.int32), lengths_to_offsets(row_lengths), row_lengths**-0.5


class TextBatch:
    """Normalised texts, concatenated into one array with a boundary character before and after each.

    A "term" is a word or, in a language without spaces, a character.
    """

    def __init__(self, texts: Sequence[str], language: Language, clusters: np.ndarray | None = None) -> None:
        """Row 0 of `clusters` holds sorted term buckets, and each further row holds a cluster id for every term."""
        self.has_spaces, self.clusters = bool(language.joiner), clusters
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + 2
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.text_indices = np.repeat(np.arange(len(texts)), self.lengths)
        code_points = np.frombuffer("".join(f"\n{text}\r" for text in texts).encode("utf-32-le", "replace"), "<u4")
        self.categories = _get_categories(code_points)
        self.code_points = np.where(self.categories == _DIGIT, ord("0"), code_points).astype(np.uint64)
        is_token_start = (self.categories < _DIGIT) | (self.categories != np.roll(self.categories, 1))
        self._token_starts = np.flatnonzero(is_token_start)
        self._token_ends = np.append(self._token_starts[1:], len(code_points))

    def extract_ngrams(self) -> Ngrams:
        """Return the n-grams of every feature type."""
        return _concatenate(
            [*self._hash_characters(), *self._hash_words(), *self._hash_shapes(), *self._hash_clusters()]
        )

    def extract_whole_texts(self) -> Ngrams:
        """Return the n-grams that span an entire text, which takes at most three terms."""
        ngrams = _concatenate(self._hash_terms())
        is_first = ngrams.starts == self.starts[ngrams.text_indices] + 1
        is_whole = is_first & (ngrams.ends - ngrams.starts == self.lengths[ngrams.text_indices] - 2)
        return Ngrams(*(array[is_whole] for array in ngrams))

    def _hash_terms(self) -> Iterator[Ngrams]:
        return self._hash_words() if self.has_spaces else self._hash_characters()

    def _hash_characters(self) -> Iterator[Ngrams]:
        positions = np.arange(len(self.code_points))
        return self._hash_ngrams(self.code_points, positions, positions + 1, 5 if self.has_spaces else 3, salt=1)

    def _hash_words(self) -> Iterator[Ngrams]:
        starts, ends = self._token_starts, self._token_ends
        offsets = np.arange(len(self.code_points)) - np.repeat(starts, ends - starts)
        hashes = np.add.reduceat(_mix_bits(self.code_points + (offsets.astype(np.uint64) << np.uint64(32))), starts)
        mask = self.categories[starts] != _SPACE
        return self._hash_ngrams(hashes[mask], starts[mask], ends[mask], 3 if self.has_spaces else 1, salt=2)

    def _hash_shapes(self) -> Iterator[Ngrams]:
        """Hash token shapes (category and binned length), then the punctuation alone, then the binned text length."""
        starts, ends = self._token_starts, self._token_ends
        categories = self.categories[starts].astype(np.uint64)
        token_length_bins = (np.minimum(ends - starts, 12) // 3).astype(np.uint64) * (categories >= _ASCII_LETTER)
        shapes = np.where(categories < _DIGIT, self.code_points[starts], (categories * 8 + token_length_bins) << 32)
        mask = (categories != _SPACE) | (not self.has_spaces)
        yield from self._hash_ngrams(shapes[mask], starts[mask], ends[mask], 4, salt=3)
        mask &= categories < _DIGIT
        yield from self._hash_ngrams(shapes[mask], starts[mask], ends[mask], 3, salt=4)
        text_length_bins = np.minimum(self.lengths // (6 if self.has_spaces else 2), 26).astype(np.uint64)
        yield from self._hash_ngrams(text_length_bins, self.starts, self.starts + 1, 1, salt=5)

    def _hash_clusters(self) -> Iterator[Ngrams]:
        """Hash terms by cluster id, so that "dogs who" generalises to "cats who"."""
        if self.clusters is None or len(self.clusters) < 2:
            return
        terms, (buckets, *clusterings) = next(self._hash_terms()), self.clusters
        indices = np.searchsorted(buckets, terms.buckets).clip(max=len(buckets) - 1)
        is_known = buckets[indices] == terms.buckets
        for level, cluster_ids in enumerate(clusterings):
            symbols = np.where(is_known, cluster_ids[indices] + 1, 0).astype(np.uint64)
            yield from self._hash_ngrams(symbols, terms.starts, terms.ends, 2 if level else 3, salt=6 + level)

    def _hash_ngrams(
        self, symbols: np.ndarray, starts: np.ndarray, ends: np.ndarray, max_order: int, salt: int
    ) -> Iterator[Ngrams]:
        """Yield the n-grams of `symbols` for each order up to `max_order`, except those that cross two texts."""
        text_indices = self.text_indices[starts]
        hashes = np.full(len(symbols), salt << 48, np.uint64)
        for offset in range(max_order):
            hashes = _mix_bits(hashes[: len(symbols[offset:])] + symbols[offset:])
            indices = np.flatnonzero(text_indices[: len(hashes)] == text_indices[offset:])
            buckets = (hashes[indices] >> np.uint64(64 - BUCKET_BITS)).astype(np.int32)
            yield Ngrams(buckets, text_indices[indices], starts[indices], ends[indices + offset])


def _concatenate(parts: Iterable[Ngrams]) -> Ngrams:
    return Ngrams(*map(np.concatenate, zip(*parts, strict=True)))


def _mix_bits(values: np.ndarray) -> np.ndarray:
    values = values * _HASH_MULTIPLIER
    return (values ^ (values >> np.uint64(29))) * _HASH_MULTIPLIER


def _get_categories(code_points: np.ndarray) -> np.ndarray:
    for code_point in set(code_points[_CATEGORY_CACHE[code_points] == 0].tolist()):
        character = chr(code_point)
        letter = _ASCII_LETTER if character.isascii() else _OTHER_LETTER
        categories = {"L": letter, "M": letter, "N": _DIGIT, "Z": _SPACE}
        category = categories.get(unicodedata.category(character)[0], _PUNCTUATION)
        _CATEGORY_CACHE[code_point] = _BOUNDARY if character in "\n\r" else category
    return _CATEGORY_CACHE[code_points]
