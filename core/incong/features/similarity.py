"""Batched lexical and embedding similarity features for pairs of texts."""

import numpy as np
from scipy.sparse import csr_array

from incong.features.term_statistics import WordStatistics, l2_normalize
from incong.features.tokens import SUBWORD, TERM_BITS, Tokens

_MEASURES = ("cosine", "left_coverage", "right_coverage", "shared_idf", "max_shared_idf")
PAIR_FEATURES = (*(f"{level}_{name}" for level in ("word", "subword") for name in _MEASURES), "vector_cosine")


class TextFeatures:
    """The IDF-weighted word and subword matrices and the unit embeddings of `tokens`, under `statistics`."""

    def __init__(self, statistics: WordStatistics, tokens: Tokens) -> None:
        self.statistics, self.tokens = statistics, tokens
        self.bags = [
            self._build_idf_matrix(tokens.content),
            self._build_idf_matrix(tokens.where(tokens.has_flags(SUBWORD))),
        ]
        self.vectors = l2_normalize(statistics.embed_texts(tokens))

    def _build_idf_matrix(self, tokens: Tokens) -> csr_array:
        shape = (len(tokens), 1 << TERM_BITS)
        matrix = csr_array((np.ones(len(tokens.codes), np.float32), tokens.terms.copy(), tokens.starts.copy()), shape)
        matrix.sum_duplicates()
        matrix.data = self.statistics.get_idf(matrix.indices) + 1e-3
        return matrix


def compute_pair_features(
    left: TextFeatures, left_rows: np.ndarray, right: TextFeatures, right_rows: np.ndarray
) -> np.ndarray:
    """Return one row of `PAIR_FEATURES` for each pair of `left_rows` in `left` and `right_rows` in `right`."""
    columns = []
    for left_matrix, right_matrix in zip(left.bags, right.bags, strict=True):
        products = csr_array(left_matrix[left_rows].multiply(right_matrix[right_rows]))
        shared_idf = products.sqrt()
        shared_total = shared_idf.sum(1)
        squared_norms = left_matrix.power(2).sum(1)[left_rows] * right_matrix.power(2).sum(1)[right_rows]
        columns += [
            products.sum(1) / np.sqrt(squared_norms + 1e-9),
            shared_total / (left_matrix.sum(1)[left_rows] + 1e-9),
            shared_total / (right_matrix.sum(1)[right_rows] + 1e-9),
            np.log1p(shared_total),
            shared_idf.max(1).toarray().ravel(),
        ]
    columns.append(np.einsum("pd,pd->p", left.vectors[left_rows], right.vectors[right_rows]))
    return np.stack(columns, 1).astype(np.float32)
