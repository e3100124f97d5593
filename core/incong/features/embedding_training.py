"""Contrastive training of word embeddings, under which the texts of one document are similar."""

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from incong.features.term_statistics import l2_normalize
from incong.features.tokens import lengths_to_offsets, sum_row_groups
from incong.utils.progress import track_progress

_BATCH_SIZE = 512
_MAX_SAMPLES_PER_DOCUMENT = 12
_HEADLINE_ANCHOR_PROBABILITY = 0.15


def train_contrastive_vectors(
    term_matrix: csr_array,
    text_counts: np.ndarray,
    term_weights: np.ndarray,
    dimensions: int,
    epochs: float,
    seed: int,
    *,
    start: np.ndarray | None = None,
    sharpness: float = 20,
    rate: float = 0.2,
) -> np.ndarray:
    """Train term vectors so that each text retrieves the other texts of its document among in-batch negatives.

    Args:
        term_matrix: The binary text-by-term matrix, with each document's texts in consecutive rows.
        text_counts: The number of texts in each document.
        term_weights: A weight for each term, by which the returned vectors are multiplied.
        dimensions: The length of each vector.
        epochs: The number of passes over the texts.
        seed: The random seed.
        start: The initial vectors. By default they come from latent semantic analysis.
        sharpness: The inverse temperature of the softmax.
        rate: The Adagrad learning rate.
    """
    rng = np.random.default_rng(seed)
    matrix = csr_array(term_matrix @ diags_array(term_weights))
    offsets = lengths_to_offsets(text_counts)
    vectors = _compute_lsa_vectors(matrix, text_counts, dimensions, seed) if start is None else start.copy()
    squared_gradients = np.full(len(vectors), 1e-6, np.float32)
    documents = np.flatnonzero(text_counts > 1)
    # The square root keeps long documents from dominating.
    probabilities = np.sqrt(text_counts[documents]) / np.sqrt(text_counts[documents]).sum()
    step_count = int(epochs * min(text_counts.sum(), _MAX_SAMPLES_PER_DOCUMENT * len(documents)) / _BATCH_SIZE)
    for _ in track_progress(range(step_count), "Training word vectors"):
        batch = documents[np.unique(rng.choice(len(documents), _BATCH_SIZE, p=probabilities))]
        sizes, first_rows = text_counts[batch], offsets[batch]
        anchor_indices = rng.integers(sizes) * (rng.random(len(batch)) > _HEADLINE_ANCHOR_PROBABILITY)
        anchors = matrix[first_rows + anchor_indices]
        positives = [matrix[first_rows + (anchor_indices + rng.integers(1, sizes)) % sizes] for _ in range(3)]
        pairs = vstack([anchors, positives[0] + positives[1] + positives[2]], format="csr")
        _apply_adagrad_step(pairs, vectors, squared_gradients, sharpness, rate)
    return vectors * term_weights[:, None]


def _compute_lsa_vectors(matrix: csr_array, text_counts: np.ndarray, dimensions: int, seed: int) -> np.ndarray:
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    vectors = np.zeros((matrix.shape[1], dimensions), np.float32)
    if rank := min(dimensions, len(text_counts), matrix.shape[1]):
        documents = normalize(sum_row_groups(matrix, text_counts).sqrt())
        _, _, components = randomized_svd(documents, rank, n_iter=1, random_state=seed)
        vectors[:, :rank] = components.T
    return l2_normalize(vectors)


def _apply_adagrad_step(
    pairs: csr_array,
    vectors: np.ndarray,
    squared_gradients: np.ndarray,
    inverse_temperature: float,
    learning_rate: float,
) -> None:
    """Update `vectors` in place on the symmetric InfoNCE loss. The two halves of `pairs` are aligned row by row."""
    term_ids, columns = np.unique(pairs.indices, return_inverse=True)
    pairs = csr_array((pairs.data, columns, pairs.indptr), (pairs.shape[0], len(term_ids)))
    term_vectors = vectors[term_ids]
    sums = pairs @ term_vectors
    norms = np.linalg.norm(sums, axis=1, keepdims=True) + 0.05
    embeddings = sums / norms
    anchors, positives = np.split(embeddings, 2)
    exponentials = np.exp(inverse_temperature * (anchors @ positives.T))
    logit_gradient = exponentials / exponentials.sum(0) + exponentials / exponentials.sum(1, keepdims=True)
    logit_gradient[np.diag_indices(len(logit_gradient))] -= 2
    embedding_gradient = np.concatenate([logit_gradient @ positives, logit_gradient.T @ anchors])
    radial_gradient = embeddings * (embedding_gradient * embeddings).sum(1, keepdims=True)
    gradient = pairs.T @ ((embedding_gradient - radial_gradient) / norms)
    squared_gradients[term_ids] += np.einsum("td,td->t", gradient, gradient)
    vectors[term_ids] = term_vectors - gradient * (learning_rate / np.sqrt(squared_gradients[term_ids]))[:, None]
