"""XGB's features, after the winner of the Fake News Challenge: TF-IDF similarity, and SVD topics of both texts."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from incong.items import Article
from incong.plugins.specs import Tokenizer
from incong.preprocessing.vocabulary import Vocabulary

_TOPIC_COUNT, _MAX_WORDS = 50, 50_000
_MAX_ARTICLES = 100_000
"""IDF and SVD are fitted to an evenly spaced sample of this size, which bounds memory."""
_WEIGHTS_FILE = "topics.safetensors"


class TopicFeatures:
    """TF-IDF and SVD features of the texts that `tokenize` splits."""

    def __init__(self, tokenize: Tokenizer) -> None:
        self._tokenize = tokenize
        self.vocabulary = Vocabulary()
        self._weights: dict[str, np.ndarray] = {}

    def fit(self, articles: Sequence[Article], seed: int) -> None:
        """Fit the vocabulary, IDF and SVD to `articles`, with the random `seed`."""
        sample = (articles[index] for index in range(0, len(articles), -(-len(articles) // _MAX_ARTICLES)))
        texts = ("\n".join([article.headline, *article.paragraphs]) for article in sample)
        vectorizer = CountVectorizer(analyzer=_lowercase_tokens, max_features=_MAX_WORDS, dtype=np.float32)
        counts = vectorizer.fit_transform(tokens for batch in batched(texts, 256) for tokens in self._tokenize(batch))
        self.vocabulary = Vocabulary(vectorizer.get_feature_names_out().tolist())
        transformer = TfidfTransformer().fit(counts)
        topics = randomized_svd(transformer.transform(counts), min(_TOPIC_COUNT, *counts.shape), random_state=seed)[2]
        self._weights = {"idf": transformer.idf_.astype(np.float32), "topics": np.ascontiguousarray(topics.T)}

    def extract_features(self, articles: Sequence[Article]) -> np.ndarray:
        """Return a row for each of `articles`: the TF-IDF cosine, the topic cosine and both topic vectors."""
        headlines = self._compute_tfidf([article.headline for article in articles])
        bodies = self._compute_tfidf(["\n".join(article.paragraphs) for article in articles])
        topics = [matrix @ self._weights["topics"] for matrix in (headlines, bodies)]
        cosines = (headlines.multiply(bodies).sum(axis=1), (normalize(topics[0]) * normalize(topics[1])).sum(axis=1))
        return np.column_stack([*map(np.asarray, cosines), *topics])

    def save(self, directory: Path) -> None:
        self.vocabulary.save(directory)
        save_file(self._weights, directory / _WEIGHTS_FILE)

    def load(self, directory: Path) -> None:
        self.vocabulary = Vocabulary.load(directory)
        self._weights = load_file(directory / _WEIGHTS_FILE)

    def _compute_tfidf(self, texts: list[str]) -> sparse.csr_matrix:
        vectorizer = CountVectorizer(
            analyzer=_lowercase_tokens, vocabulary=list(self.vocabulary.word_ids), dtype=np.float32
        )
        return normalize(vectorizer.transform(self._tokenize(texts)) @ sparse.diags(self._weights["idf"]))


def _lowercase_tokens(tokens: list[str]) -> list[str]:
    return [token.lower() for token in tokens]
