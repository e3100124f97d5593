"""Training of the linear experts."""

import warnings
from collections.abc import Sequence
from itertools import batched
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from incong.errors import IncongError
from incong.models.style.expert_specs import ExpertSpec
from incong.models.style.hashing import BUCKET_COUNT, TextBatch, normalize_headline
from incong.models.style.mixture import LinearExperts
from incong.models.style.term_vectors import TermVectors
from incong.text.language import Language
from incong.utils.progress import track_progress

_FOLD_COUNT = 4
_CUE_WEIGHT = 14.0
"""After L2 normalisation of a typical headline, each cue adds about 1 to the logit."""


def load_cue_expert(path: Path, language: Language, clusters: np.ndarray) -> LinearExperts:
    """Return an untrained expert that counts the whitespace-separated cues in the file at `path`."""
    try:
        cues = [normalize_headline(cue, language) for cue in path.read_text(encoding="utf-8-sig").split()]
    except (OSError, UnicodeError) as error:
        raise IncongError(f"The setting cues must name a UTF-8 text file. Cannot read {path}: {error}") from error
    if not cues:
        raise IncongError(f"The setting cues names {path}, which is empty.")
    buckets = np.unique(TextBatch(cues, language).extract_whole_texts().buckets)
    return LinearExperts.quantize(buckets, np.full((len(buckets), 1), _CUE_WEIGHT), np.zeros(1), clusters)


class ExpertTrainer:
    """Fits experts on one design matrix. Its columns are the buckets that occur in two texts or have a vector."""

    def __init__(
        self, texts: Sequence[str], language: Language, vectors: list[TermVectors], clusters: np.ndarray, seed: int
    ) -> None:
        self.clusters, self.seed = clusters, seed
        blocks = []
        for group in batched(texts, 2048):
            buckets, offsets, row_scales = TextBatch(group, language, clusters).extract_ngrams().compute_sparse_rows()
            values = np.repeat(row_scales, np.diff(offsets))
            blocks.append(csr_array((values, buckets, offsets.astype(np.int32)), (len(group), BUCKET_COUNT)))
        matrix = vstack(blocks, format="csr")
        frequencies = np.bincount(matrix.indices, minlength=BUCKET_COUNT)
        vector_buckets = [term_vectors.buckets for term_vectors in vectors]
        self.buckets = np.unique(np.concatenate([np.flatnonzero(frequencies > 1), *vector_buckets]))
        self.matrix, self.document_frequencies = matrix[:, self.buckets], frequencies[self.buckets]

    def fit_experts(self, specs: Sequence[ExpertSpec], max_ngrams: int) -> tuple[LinearExperts, np.ndarray]:
        """Return the experts of `specs`, pruned to `max_ngrams` buckets, and their out-of-fold logits."""
        folds = np.random.default_rng(self.seed).permutation(self.matrix.shape[0]) % _FOLD_COUNT
        logits = np.zeros((len(folds), len(specs)))
        weights, biases = np.zeros((len(self.buckets), len(specs))), np.zeros(len(specs))
        for column, spec in enumerate(track_progress(specs, "Training experts")):
            is_included = spec.sample_weights > 0
            for fold in range(_FOLD_COUNT):
                fold_weights, fold_bias = self._fit_expert(spec, np.flatnonzero(is_included & (folds != fold)))
                logits[folds == fold, column] = (self.matrix @ fold_weights + fold_bias)[folds == fold]
            weights[:, column], biases[column] = self._fit_expert(spec, np.flatnonzero(is_included))
        importances = np.linalg.norm(weights, axis=1) * np.sqrt(self.document_frequencies + 1)
        indices = np.sort(np.argsort(-importances, kind="stable")[:max_ngrams])
        return LinearExperts.quantize(self.buckets[indices], weights[indices], biases, self.clusters), logits

    def _fit_expert(self, spec: ExpertSpec, row_indices: np.ndarray) -> tuple[np.ndarray, float]:
        matrix, targets = self.matrix[row_indices], spec.targets[row_indices]
        sample_weights, weights = spec.sample_weights[row_indices], np.zeros(len(self.buckets))
        if len(np.unique(targets)) < 2:
            return weights, 0.0
        # The iteration limits are deliberate: full convergence takes longer and is no more accurate.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if spec.term_vectors:
                columns, vectors = np.searchsorted(self.buckets, spec.term_vectors.buckets), spec.term_vectors.vectors
                regression = LogisticRegression(alpha=spec.regularization, max_iter=30)
                regression.fit(matrix[:, columns] @ vectors, targets, sample_weight=sample_weights)
                weights[columns] = vectors @ regression.coef_[0]
                return weights, regression.intercept_[0]
            feature_scales = _compute_feature_scales(matrix, targets)
            matrix.data = matrix.data * feature_scales[matrix.indices]
            regression = LogisticRegression(alpha=spec.regularization, solver="newton-cg", max_iter=10)
            regression.fit(matrix.astype(np.float32), targets, sample_weight=sample_weights)
        return regression.coef_[0] * feature_scales, regression.intercept_[0]


def _compute_feature_scales(matrix: csr_array, targets: np.ndarray) -> np.ndarray:
    """Return feature scales from the naive Bayes log-count ratio (Wang and Manning, 2012), as in NBSVM."""
    entry_targets = np.repeat(targets, np.diff(matrix.indptr))
    positive, negative = (
        1 + np.bincount(matrix.indices, mask, matrix.shape[1]) for mask in (entry_targets, 1 - entry_targets)
    )
    return np.sqrt(np.abs(np.log(positive / positive.sum() / (negative / negative.sum()))) + 0.25)
