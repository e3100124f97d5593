"""Learns the IDF and the vector of each term from posts and their comments.

Comments are short and loosely spelled, so sub-words have vectors too, unlike in the statistics of articles.
"""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from scipy.sparse import csr_array, vstack

from incong.features.embedding_training import train_contrastive_vectors
from incong.features.lexicon import SUBWORD_PREFIX, Lexicon
from incong.features.term_statistics import IDF, PROPERTIES, WordStatistics, l2_normalize
from incong.features.tokens import PUNCTUATION, STOP, lengths_to_offsets
from incong.text.language import Language
from incong.utils.progress import track_progress

_EPOCHS = 3
_LEARNING_RATE = 0.11
_INVERSE_TEMPERATURE = 5
"""Lower than for paragraphs: a comment shares its post's topic, but seldom its details."""


class TermCorpus:
    """The term sets of a list of documents. A document is a post's title, its paragraphs and its comments."""

    def __init__(
        self,
        language: Language,
        documents: Sequence[Sequence[str]],
        max_terms: int,
        max_vector_terms: int,
        subword_vectors: bool,
    ) -> None:
        """Keep the `max_terms` most frequent terms of `documents`, of which `max_vector_terms` get vectors."""
        terms = Lexicon(language).find_common_terms(track_progress(documents, "Counting words"), max_terms)
        vector_terms = [term for term in terms if subword_vectors or not term.startswith(SUBWORD_PREFIX)]
        self.vector_terms = vector_terms[:max_vector_terms]
        self.lexicon = Lexicon(language, list(dict.fromkeys([*self.vector_terms, *terms])))
        self._text_counts = np.array([len(document) for document in documents])
        batches = track_progress(list(batched(documents, 512)), "Counting terms")
        bags = [self._encode_texts([text for document in batch for text in document]) for batch in batches]
        self._bags = vstack(bags, "csr")

    def fit_statistics(
        self,
        document_mask: np.ndarray,
        comments: Sequence[str],
        dimensions: int,
        initial_vectors: np.ndarray | None,
        seed: int,
    ) -> WordStatistics:
        """Fit the documents in `document_mask`. `comments` is a sample of real comments, and may be empty."""
        text_counts, vector_count = self._text_counts[document_mask], len(self.vector_terms)
        bags = self._bags[np.flatnonzero(np.repeat(document_mask, self._text_counts))]
        text_count, document_count = text_counts.sum(), len(text_counts)
        membership = csr_array(
            (np.ones(text_count, np.float32), np.arange(text_count), lengths_to_offsets(text_counts))
        )
        frequencies = np.bincount((membership @ bags).indices, minlength=bags.shape[1] + 1)
        idf = np.log((document_count + 2) / (frequencies + 1)) / np.log(document_count + 2)
        weights = (idf * (frequencies > 0 if initial_vectors is None else 1))[:vector_count].astype(np.float32)
        vectors = train_contrastive_vectors(
            bags[:, :vector_count],
            text_counts,
            weights,
            dimensions,
            _EPOCHS,
            seed,
            start=initial_vectors,
            sharpness=_INVERSE_TEMPERATURE,
            rate=_LEARNING_RATE,
        )
        if comments:
            # The mean comment direction encodes only informal register, which would make any two comments similar.
            register = l2_normalize(l2_normalize(self._encode_texts(comments)[:, :vector_count] @ vectors).mean(0))
            vectors -= np.outer(vectors @ register, register)
        properties = np.zeros((len(idf), len(PROPERTIES)))
        properties[:, IDF] = idf
        return WordStatistics.pack(self.lexicon, properties, vectors)

    def _encode_texts(self, texts: Sequence[str]) -> csr_array:
        return self.lexicon.encode(texts).exclude_flags(PUNCTUATION | STOP).to_term_matrix(len(self.lexicon.vocabulary))
