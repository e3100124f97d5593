"""A batch of texts as one array of integer tokens, so that features are computed with array operations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

STOP, PUNCTUATION, BREAK, NUMBER, NEGATION, HEDGE, NAME, SUBWORD = (1 << bit for bit in range(8))
"""Token flags. BREAK ends a sentence, and NAME means that this occurrence is spelled like a proper noun."""
FLAG_BITS = 8
TERM_BITS = 24


def lengths_to_offsets(lengths: np.ndarray) -> np.ndarray:
    """Return the start offset of each of the consecutive runs with these `lengths`, followed by the total length."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    # Accumulating in place is several times faster than casting inside `cumsum`.
    offsets[1:] = lengths
    return offsets.cumsum(out=offsets)


def concatenate_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Concatenate `range(start, start + length)` for each pair of `starts` and `lengths`.

    >>> concatenate_ranges(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    offsets = lengths_to_offsets(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def find_run_starts(values: np.ndarray) -> np.ndarray:
    """Return a mask of the `values` that differ from their predecessor."""
    mask = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=mask[1:])
    return mask


def sum_row_groups(matrix: csr_array, group_sizes: np.ndarray) -> csr_array:
    """Return one row for each run of `group_sizes` consecutive rows of `matrix`, holding their sum."""
    offsets = lengths_to_offsets(group_sizes)
    return csr_array((np.ones(offsets[-1], np.float32), np.arange(offsets[-1]), offsets)) @ matrix


@dataclass(frozen=True)
class Tokens:
    """One token for each word or punctuation character, in order. A word's subwords follow it."""

    codes: np.ndarray
    """Each token's term id, shifted left by `FLAG_BITS`, with its flags in the low bits."""
    starts: np.ndarray
    """Text `i` is `codes[starts[i] : starts[i + 1]]`."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def terms(self) -> np.ndarray:
        """The term id of each token."""
        return (self.codes >> FLAG_BITS).astype(np.int64)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The token count of each text."""
        return np.diff(self.starts)

    @cached_property
    def text_indices(self) -> np.ndarray:
        """The text index of each token."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @cached_property
    def content(self) -> Tokens:
        """The content words: no stop words, punctuation or subwords."""
        return self.exclude_flags(STOP | PUNCTUATION | SUBWORD)

    def has_flags(self, flags: int) -> np.ndarray:
        """Return a mask of the tokens that have any of `flags`."""
        return (self.codes & flags) != 0

    def exclude_flags(self, flags: int) -> Tokens:
        """Return the same texts without the tokens that have any of `flags`."""
        return self.where((self.codes & flags) == 0)

    def where(self, mask: np.ndarray) -> Tokens:
        """Return the same texts with only the tokens in `mask`."""
        indices = np.flatnonzero(mask)
        return Tokens(self.codes[indices], np.searchsorted(indices, self.starts))

    def take(self, text_indices: np.ndarray) -> Tokens:
        """Return the texts at `text_indices`."""
        lengths = self.lengths[text_indices]
        return Tokens(self.codes[concatenate_ranges(self.starts[text_indices], lengths)], lengths_to_offsets(lengths))

    def to_term_matrix(self, term_count: int) -> csr_array:
        """Return the binary text-by-term matrix over the term ids below `term_count`."""
        known = self.where(self.terms < term_count)
        arrays = (np.ones(len(known.codes), np.float32), known.terms.astype(np.int32), known.starts.astype(np.int32))
        matrix = csr_array(arrays, (len(known), term_count))
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return matrix
