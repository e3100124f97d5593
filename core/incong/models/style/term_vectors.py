"""Embeddings for the n-gram model. Training folds them into the bucket weights, so scoring never loads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import regex
from sklearn.cluster import KMeans

from incong.errors import IncongError
from incong.features.embeddings import load_word_vectors
from incong.features.sentence_encoder import WORD_PREFIX, load_sentence_encoder
from incong.features.term_statistics import l2_normalize
from incong.models.style.hashing import TextBatch
from incong.preprocessing.vocabulary import count_words
from incong.text.language import Language
from incong.training.run import Run

NO_CLUSTERS = np.zeros((1, 0), np.int32)
_WORD = regex.compile(r"[\p{L}\p{M}]+|\p{N}+|\S")
_SINGLETON_CLUSTER_COUNT = 100
"""The number of most frequent terms that each form their own cluster."""
_CLUSTER_COUNTS = (150, 700)
_MAX_KMEANS_SAMPLES = 12_000
_VECTOR_NORM = 5
"""At this norm, a term's vector has about the same influence as its n-grams."""


@dataclass
class TermVectors:
    """One row of `vectors` for each of `buckets`."""

    buckets: np.ndarray
    vectors: np.ndarray

    @classmethod
    def from_terms(cls, terms: Sequence[str], vectors: np.ndarray, language: Language) -> Self:
        """Hash `terms` and normalise their `vectors`. The order is kept, and the first term of a bucket wins."""
        ngrams = TextBatch(terms, language).extract_whole_texts()
        order = np.argsort(ngrams.text_indices)
        indices = order[np.sort(np.unique(ngrams.buckets[order], return_index=True)[1])]
        centered = vectors[ngrams.text_indices[indices]] - vectors.mean(0)
        return cls(ngrams.buckets[indices], _VECTOR_NORM * l2_normalize(centered))

    def fit_clusters(self, seed: int) -> np.ndarray:
        """Return a coarse and a fine clustering for `TextBatch`. The terms must be in descending frequency."""
        rows = [self.buckets]
        vectors = self.vectors[_SINGLETON_CLUSTER_COUNT:]
        for count in (count for count in _CLUSTER_COUNTS if len(vectors) > 4 * count):
            kmeans = KMeans(count, init="random", n_init=1, max_iter=10, random_state=seed)
            cluster_ids = kmeans.fit(vectors[:_MAX_KMEANS_SAMPLES]).predict(vectors)
            rows.append(np.append(count + np.arange(_SINGLETON_CLUSTER_COUNT), cluster_ids))
        return np.ascontiguousarray(np.array(rows, np.int32)[:, np.argsort(self.buckets, kind="stable")])


def count_terms(texts: Sequence[str], language: Language) -> tuple[dict[str, int], list[list[str]]]:
    """Return the term counts of `texts` in descending order, and each text's terms."""
    text_terms = [_WORD.findall(text) if language.joiner else list(text.replace(" ", "")) for text in texts]
    return count_words(text_terms), text_terms


def load_embedding_vectors(texts: Sequence[str], language: Language, run: Run) -> TermVectors:
    """Return vectors for the terms of `texts`, from the `embeddings` setting of `run`."""
    counts, text_terms = count_terms(texts, language)
    word_vectors = load_word_vectors(counts, text_terms, run.settings, dimensions=100)
    run.extra_metadata["vectors"] = word_vectors.metadata
    return TermVectors.from_terms(list(counts), word_vectors.matrix, language)


def load_encoder_vectors(texts: Sequence[str], language: Language) -> TermVectors:
    """Return the sentence encoder's vectors for the terms of `texts`, and for its tokens in `language`'s script."""
    encoder = load_sentence_encoder()
    tokens = [token.removeprefix(WORD_PREFIX) for token in encoder.tokenizer.vocabulary]
    script_tokens = [token for token in tokens if token and language.script_share(token) == 1]
    if not script_tokens:
        raise IncongError(f"The setting encoder cannot be true: the sentence encoder has no {language.name} tokens.")
    terms = list(dict.fromkeys([*count_terms(texts, language)[0], *script_tokens]))
    vectors = encoder.encode_texts(terms)
    indices = np.flatnonzero(vectors.any(1))
    return TermVectors.from_terms([terms[index] for index in indices], vectors[indices], language)
