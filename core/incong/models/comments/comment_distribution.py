"""Statistics of comments in general, which separate a shared topic from a shared informal register."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from incong.features.sentence_encoder import load_sentence_encoder
from incong.features.term_statistics import l2_normalize
from incong.items import Comment

_FILE = "comment_distribution.safetensors"
_WHITENING_EXPONENT = 0.3
_SHRINKAGE = 0.1


@dataclass
class CommentDistribution:
    mean: np.ndarray
    """The mean of the encoder's unit vectors."""
    whitening: np.ndarray
    """A matrix that shrinks the directions in which comments vary the most."""
    token_rates: np.ndarray
    """For each encoder token, the fraction of comments that contain it."""

    @classmethod
    def fit(cls, comments: Sequence[Comment], texts: Sequence[str]) -> CommentDistribution:
        """Estimate the statistics from `comments`, whose normalised texts are `texts`."""
        encoder = load_sentence_encoder()
        token_ids = [encoder.tokenizer.tokenize_text(text) for text in texts]
        vectors = l2_normalize(encoder.sum_token_vectors(token_ids))
        centered = vectors - vectors.mean(0)
        variances, axes = np.linalg.eigh(centered.T @ centered)
        scales = (variances / (variances.mean() + 1e-9) + _SHRINKAGE) ** -_WHITENING_EXPONENT
        _, post_indices = np.unique([str(item.post_id) for item in comments], return_inverse=True)
        columns = np.repeat(post_indices, [len(ids) for ids in token_ids])
        shape = len(encoder.tokenizer.vocabulary), post_indices.max() + 1
        counts = csr_array((np.ones(len(columns)), (np.concatenate(token_ids), columns)), shape)
        # Excluding the thread that uses a token most keeps that thread's topic out of the general rate.
        rates = (counts.sum(1) - counts.max(1).toarray()) / len(texts)
        return cls(*(array.astype(np.float16).astype(np.float64) for array in (vectors.mean(0), axes * scales, rates)))

    def save(self, directory: Path) -> None:
        save_file(
            {name: np.ascontiguousarray(array, np.float16) for name, array in vars(self).items()}, directory / _FILE
        )

    @classmethod
    def load(cls, directory: Path) -> CommentDistribution:
        return cls(**{name: array.astype(np.float64) for name, array in load_file(directory / _FILE).items()})
