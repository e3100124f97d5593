"""The embedding matrix of a vocabulary: pretrained, or word2vec trained on the corpus."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from incong.config import Settings
from incong.features.pretrained import CORPUS, load_pretrained_vectors
from incong.plugins.registry import get_registry
from incong.preprocessing.vocabulary import get_lookup_key

log = logging.getLogger(__name__)
_MAX_TEXT_WORDS = 10_000
"""gensim ignores the words of a text past this count."""
_TARGET_TRAINING_TOKENS = 30_000_000


@dataclass
class WordVectors:
    matrix: np.ndarray
    """One row for each requested word. A word that the source lacks gets seeded noise."""
    metadata: dict[str, Any]
    """The source, dimensions and coverage, for the model metadata."""


def load_word_vectors(
    counts: Mapping[str, int], texts: Iterable[Sequence[str]], settings: Settings, dimensions: int = 300
) -> WordVectors:
    """Return vectors for the words in `counts`, in its order, from the source that `settings.embeddings` names.

    Without a source, word2vec with `dimensions` is trained on the tokenised `texts`, which must be re-iterable.
    """
    source = settings.embeddings or CORPUS
    if source == CORPUS:
        vectors = train_word2vec(counts, texts, dimensions, settings.seed)
    else:
        language = get_registry().get_language(settings.lang)
        vectors = load_pretrained_vectors(source, language, counts, partial(get_lookup_key, language))
    known_vectors = np.stack(list(vectors.values())) if vectors else np.full((1, dimensions), 0.1)
    matrix = np.random.default_rng(settings.seed).standard_normal((len(counts), known_vectors.shape[1]), np.float32)
    matrix *= np.sqrt(np.mean(known_vectors**2)) / 2
    for row, word in enumerate(counts):
        if word in vectors:
            matrix[row] = vectors[word]
    coverage = len(vectors) / max(1, len(counts))
    token_coverage = sum(counts[word] for word in vectors) / max(1, sum(counts.values()))
    name = Path(source).name
    log.info(f"Vectors from {name} cover {coverage:.1%} of {len(counts):,} words, and {token_coverage:.1%} of tokens.")
    metadata = {"source": name, "dimensions": matrix.shape[1], "vocabulary": len(counts)}
    return WordVectors(matrix, metadata | {"coverage": round(coverage, 4), "token_coverage": round(token_coverage, 4)})


def train_word2vec(
    counts: Mapping[str, int], texts: Iterable[Sequence[str]], dimensions: int = 300, seed: int = 0
) -> dict[str, np.ndarray]:
    """Train word2vec with `dimensions` and `seed` on the tokenised `texts`, for the words in `counts`."""
    from gensim.models import Word2Vec

    if len(counts) < 2:
        return {}
    token_count = sum(counts.values())
    log.info(f"Training word2vec on {token_count:,} words.")
    # A wide window makes the vectors topical. More than one worker would make them depend on thread timing.
    model = Word2Vec(vector_size=dimensions, window=15, min_count=1, sample=1e-4, alpha=0.05, seed=seed, workers=1)
    if token_count < 1_000_000:
        model.sample = 1e-3
    model.build_vocab_from_freq(dict(counts))
    epochs = int(np.clip(_TARGET_TRAINING_TOKENS // max(1, token_count), 3, 10))
    model.train(_ChunkedTexts(texts), total_words=token_count, epochs=epochs)
    # Adding the input and output vectors, as GloVe does, also makes co-occurring words similar.
    vectors = model.wv.vectors / model.wv.vectors.std() + model.syn1neg / (model.syn1neg.std() or 1)
    return dict(zip(model.wv.index_to_key, 0.25 * (vectors - vectors.mean(axis=0)), strict=True))


@dataclass
class _ChunkedTexts:
    texts: Iterable[Sequence[str]]

    def __iter__(self) -> Iterator[Sequence[str]]:
        for text in self.texts:
            yield from (text[start : start + _MAX_TEXT_WORDS] for start in range(0, len(text), _MAX_TEXT_WORDS))
