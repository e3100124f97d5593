"""Godden et al.'s SVMs and nearest neighbours, over eigenvectors, the most similar sentences, or mean vectors."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from incong.config import Settings
from incong.errors import IncongError, create_unknown_name_error
from incong.features.term_statistics import l2_normalize
from incong.items import StancePair, get_stance_labels
from incong.models.estimator import Dataset
from incong.training.run import Run
from incong.utils.progress import track_progress
from incong_baselines.stance import base
from incong_baselines.stance.embedding_baseline import EmbeddingBaseline

_SENTENCE_COUNT = 3
_CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "poly": lambda: SVC(C=10, kernel="poly", degree=2, cache_size=500),
    "rbf": lambda: SVC(C=10, cache_size=500),
    "knn": lambda: KNeighborsClassifier(5, weights="distance", algorithm="brute"),
}


class VectorEstimator(EmbeddingBaseline):
    options: ClassVar[Mapping[str, Any]] = {
        **EmbeddingBaseline.options,
        "representation": "sentences",
        "classifier": "poly",
        "select": False,
    }

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.pipeline: Any = None
        get_mean, get_eigenvector = lru_cache(16_384)(self._compute_mean), lru_cache(16_384)(self._compute_eigenvector)
        self._get_sentence_means = lru_cache(4096)(self._compute_sentence_means)
        representations: dict[str, Callable[[str, str], Sequence[np.ndarray]]] = {
            "eigenvector": lambda headline, body: (get_eigenvector(headline), get_eigenvector(body)),
            "difference": lambda headline, body: (get_eigenvector(headline) - get_eigenvector(body),),
            "sentences": lambda headline, body: (
                get_mean(headline),
                *self._select_similar_sentences(get_mean(headline), body),
            ),
            "mixed": lambda headline, body: (
                get_eigenvector(headline),
                get_mean(headline),
                get_eigenvector(body),
                get_mean(body),
            ),
        }
        for name, choices in (("representation", representations), ("classifier", _CLASSIFIERS)):
            if self.option(name) not in choices:
                raise create_unknown_name_error(name, self.option(name), choices)
        self._compute_representation = representations[self.option("representation")]

    def fit(self, data: Dataset[StancePair], run: Run) -> None:
        base.validate_trainable(self.pipeline, self.settings)
        self.fit_embeddings(data.train, run)
        pairs = self.augment_pairs(data.train)
        features, labels = self.extract_features(list(track_progress(pairs, "Features"))), get_stance_labels(pairs)
        if len(set(labels)) < 2:
            raise IncongError(f"{self.settings.arch} needs training pairs with at least 2 distinct stances.")
        columns = np.arange(features.shape[1])
        if self.option("select"):
            trees = ExtraTreesClassifier(30, random_state=self.settings.seed)
            columns = SelectFromModel(trees, threshold="median").fit(features, labels).get_support(indices=True)
        self.pipeline = {
            "kept": columns,
            "classifier": _CLASSIFIERS[self.option("classifier")]().fit(features[:, columns], labels),
        }

    def predict_probabilities(self, pairs: Sequence[StancePair]) -> np.ndarray:
        classifier, features = self.pipeline["classifier"], self.extract_features(pairs)[:, self.pipeline["kept"]]
        if not isinstance(classifier, SVC):
            return base.expand_to_all_stances(classifier.predict_proba(features), classifier.classes_)
        margins = classifier.decision_function(features)
        margins = margins if margins.ndim > 1 else np.column_stack([-margins, margins])
        return base.expand_to_all_stances(softmax(margins, axis=1), classifier.classes_)

    def extract_features(self, pairs: Sequence[StancePair]) -> np.ndarray:
        return np.array(
            [np.concatenate(self._compute_representation(pair.headline, pair.body)) for pair in pairs], np.float32
        )

    def _embed_content_words(self, words: list[str]) -> np.ndarray:
        return self.embed_words([word for word in words if word not in self.language.stopwords])

    def _compute_mean(self, text: str) -> np.ndarray:
        return l2_normalize(self._embed_content_words(self.split_words(text)).sum(0))

    def _compute_eigenvector(self, text: str) -> np.ndarray:
        """Return the top right singular vector of the word vectors of `text`, with its sign aligned to their mean."""
        matrix = self._embed_content_words(self.get_words(text))
        eigenvector = eigh(matrix.T @ matrix, subset_by_index=[self.dimensions - 1] * 2)[1][:, 0]
        return eigenvector * np.sign(eigenvector @ matrix.sum(0))

    def _compute_sentence_means(self, body: str) -> np.ndarray:
        return np.array([self._compute_mean(sentence) for sentence in self.language.sentences(body) or [body]])

    def _select_similar_sentences(self, headline: np.ndarray, body: str) -> np.ndarray:
        """Return the vectors of the sentences of `body` most similar to `headline`, repeated if there are too few."""
        sentences = self._get_sentence_means(body)
        return sentences[np.resize(np.argsort(-sentences @ headline, kind="stable"), _SENTENCE_COUNT)]

    def save(self, directory: Path) -> None:
        super().save(directory)
        base.save_classifier(self.pipeline, directory)

    def load(self, directory: Path) -> None:
        super().load(directory)
        self.pipeline = base.load_classifier(directory)

    @property
    def trainable_parameters(self) -> int:
        """The number of SVM dual coefficients, or 0 for nearest neighbours."""
        return np.size(getattr(self.pipeline["classifier"], "dual_coef_", ()))
