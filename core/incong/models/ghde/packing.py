"""Packed sequences for a recurrent network: sorted by length, time-major, and with each distinct input stored once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from incong.features.tokens import lengths_to_offsets

_PADDING_MULTIPLE = 16
"""Each time step is padded to a multiple of this, because the CPU matrix library compiles a kernel for each shape."""


@dataclass
class EncodedText:
    word_ids: np.ndarray
    """At least one id."""
    features: np.ndarray
    """One row of token features for each word."""


@dataclass
class PackedTexts:
    word_ids: np.ndarray
    features: np.ndarray
    """With `word_ids`, the distinct inputs."""
    input_indices: np.ndarray
    """For each time step and text, an index into the distinct inputs."""
    batch_sizes: np.ndarray
    """For each time step, the number of texts that have not ended."""
    padded_batch_sizes: np.ndarray
    """For each time step, its length in `input_indices`. No output depends on the padding."""
    unsorted_indices: np.ndarray
    """The row of each text, in the original order."""


def pack_texts(texts: Sequence[EncodedText]) -> PackedTexts:
    """Return `texts` in the packed layout."""
    lengths = np.array([len(text.word_ids) for text in texts])
    unsorted_indices = np.argsort(np.argsort(-lengths, kind="stable"))
    batch_sizes = len(texts) - np.cumsum(np.bincount(lengths))[:-1]
    padded_sizes = -(-batch_sizes // _PADDING_MULTIPLE) * _PADDING_MULTIPLE
    word_ids = np.concatenate([text.word_ids for text in texts])
    features = np.concatenate([text.features for text in texts])
    inputs = np.column_stack([word_ids, features.view(np.int32)]) if features.shape[1] else word_ids[:, None]
    keys = word_ids if inputs.shape[1] == 1 else inputs.view(f"V{inputs.strides[0]}")[:, 0]
    _, first_indices, inverse_indices = np.unique(keys, return_index=True, return_inverse=True)
    time_steps = np.arange(len(word_ids)) - np.repeat(lengths_to_offsets(lengths)[:-1], lengths)
    input_indices = np.zeros(padded_sizes.sum(), np.int32)
    input_indices[lengths_to_offsets(padded_sizes)[time_steps] + np.repeat(unsorted_indices, lengths)] = inverse_indices
    return PackedTexts(
        word_ids[first_indices], features[first_indices], input_indices, batch_sizes, padded_sizes, unsorted_indices
    )
