"""`--arch overlap`: a comment is compared with its post alone. Scoring needs neither torch nor scikit-learn."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from zlib import crc32

import numpy as np
from safetensors.numpy import load_file, save_file

from incong.errors import IncongError
from incong.features.term_statistics import WordStatistics
from incong.items import Comment, Post
from incong.models.comments.network import compute_logits
from incong.models.comments.overlap_features import OVERLAP_FEATURE_COUNT, OverlapFeatureExtractor
from incong.models.estimator import Dataset, Estimator
from incong.preprocessing.transliteration import Transliterator, get_romanisation

if TYPE_CHECKING:
    from incong.models.comments.term_corpus import TermCorpus
    from incong.models.comments.training import Examples
    from incong.training.run import Run

_WEIGHTS_FILE = "weights.safetensors"
_MIN_COMMENT_SAMPLE_SIZE = 500
_MAX_COMMENT_SAMPLE_SIZE = 10_000


class OverlapEstimator(Estimator[Comment, float]):
    options: ClassVar[Mapping[str, Any]] = {"terms": 70_000, "vector_terms": 32_000, "dimensions": 96, "subwords": True}
    feature_count: ClassVar[int] = OVERLAP_FEATURE_COUNT
    extractor: OverlapFeatureExtractor
    weights: dict[str, np.ndarray]

    def fit(self, data: Dataset[Comment], run: Run) -> None:
        """Train on `data`. After `load`, as with --init, the term statistics are frozen."""
        from incong.models.comments.training import train_network

        for name in ("features", "tokenizer", "chunker"):
            if getattr(self.settings, name):
                raise IncongError(f"The {self.settings.arch} architecture does not support --{name}. Use --arch ghde.")
        if min(map(self.option, ("terms", "vector_terms", "dimensions"))) < 1:
            raise IncongError("terms, vector_terms and dimensions must be above 0.")
        initial_weights = getattr(self, "weights", {})
        features = self._extract_features(self.extractor, data.train) if initial_weights else self._fit_extractor(data)
        train = self._create_examples(features, data.train)
        validation = self._create_examples(self._extract_features(self.extractor, data.validation), data.validation)
        self.weights = train_network(initial_weights, train, validation, run)

    def predict(self, items: Sequence[Comment]) -> list[float]:
        return compute_logits(self.weights, self._extract_features(self.extractor, items)).tolist()

    def save(self, directory: Path) -> None:
        self.extractor.statistics.save(directory)
        save_file(self.weights, directory / _WEIGHTS_FILE)

    def load(self, directory: Path) -> None:
        self.extractor = OverlapFeatureExtractor(WordStatistics.load(directory, self.language))
        self.weights = load_file(directory / _WEIGHTS_FILE)
        # Arrays with inconsistent shapes fail here instead of on a row.
        compute_logits(self.weights, np.zeros((1, self.feature_count)))

    @property
    def trainable_parameters(self) -> int:
        return sum(array.size for array in self.weights.values())

    def _create_examples(self, features: np.ndarray, items: Sequence[Comment]) -> Examples:
        return features, np.array([item.label for item in items])

    def _extract_features(self, extractor: OverlapFeatureExtractor, items: Sequence[Comment]) -> np.ndarray:
        batches = (self._extract_batch_features(extractor, batch) for batch in batched(items, 1024))
        return np.concatenate([np.zeros((0, self.feature_count)), *batches])

    def _extract_batch_features(self, extractor: OverlapFeatureExtractor, items: Sequence[Comment]) -> np.ndarray:
        transliterator = self._transliterator
        comments = [
            transliterator.transliterate_text(item.comment, item.post)
            if transliterator and transliterator.romanisation.is_used_in(item.comment)
            else item.comment
            for item in items
        ]
        return extractor.extract_features([item.post for item in items], comments)

    @cached_property
    def _transliterator(self) -> Transliterator | None:
        romanisation = get_romanisation(self.language)
        return Transliterator(romanisation, self.extractor.statistics.lexicon.vocabulary) if romanisation else None

    def _create_initial_vectors(self, corpus: TermCorpus) -> np.ndarray | None:
        from incong.features.pretrained import load_initial_vectors

        settings, vector_count = self.settings, len(corpus.vector_terms)
        return load_initial_vectors(
            settings.embeddings, corpus.lexicon, vector_count, self.option("dimensions"), settings.seed
        )

    def _fit_extractor(self, data: Dataset[Comment]) -> np.ndarray:
        """Fit `self.extractor`, and return out-of-fold features for `data.train`.

        Term vectors match their training texts far better than other texts, so in-fold features would be overrated.
        """
        from incong.models.comments.term_corpus import TermCorpus
        from incong.text.paragraphs import split_paragraphs

        language = self.language
        documents: dict[Post, list[str]] = {}
        for item in data.corpus:
            if item.post not in documents:
                documents[item.post] = [item.post_title, *split_paragraphs(item.post_body, language, language.chunk)]
            documents[item.post] += [item.comment] * bool(item.comment)
        corpus = TermCorpus(language, [*documents.values()], *map(self.option, ("terms", "vector_terms", "subwords")))
        initial_vectors = self._create_initial_vectors(corpus)
        comments = [item.comment for item in sample_corpus_comments(data)]

        def fit_documents(document_mask: np.ndarray) -> OverlapFeatureExtractor:
            dimensions, seed = self.option("dimensions"), self.settings.seed
            statistics = corpus.fit_statistics(document_mask, comments, dimensions, initial_vectors, seed)
            return OverlapFeatureExtractor(statistics)

        self.extractor = fit_documents(np.ones(len(documents), bool))
        train_post_ids = {item.post_id for item in data.train}
        folds = {item.post: assign_fold(item.post_id) for item in data.corpus if item.post_id in train_post_ids}
        features = np.zeros((len(data.train), self.feature_count))
        for fold in (0, 1):
            document_mask = np.array([folds.get(post) != fold for post in documents])
            extractor = fit_documents(document_mask) if document_mask.any() else self.extractor
            indices = [index for index, item in enumerate(data.train) if assign_fold(item.post_id) == fold]
            features[indices] = self._extract_features(extractor, [data.train[index] for index in indices])
        return features


def sample_corpus_comments(data: Dataset[Comment]) -> list[Comment]:
    """Return a sample of the real comments in `data.corpus`, or none if they are too few to estimate a mean."""
    comments = [item for item in data.corpus if item.comment]
    step = 1 + len(comments) // _MAX_COMMENT_SAMPLE_SIZE
    return comments[::step] if len(comments) >= _MIN_COMMENT_SAMPLE_SIZE else []


def assign_fold(post_id: str | None) -> int:
    """Return the fold, 0 or 1, of `post_id`. A synthetic example uses posts of one fold only."""
    return crc32(f"half {post_id}".encode()) >> 8 & 1
