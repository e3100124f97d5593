"""`--arch thread`, the default for comments: a comment is compared with its post and with the rest of its thread."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from incong.features.lexicon import SUBWORD_PREFIX
from incong.features.sentence_encoder import load_sentence_encoder
from incong.features.term_statistics import l2_normalize
from incong.items import Comment, Post
from incong.models.comments.comment_distribution import CommentDistribution
from incong.models.comments.network import compute_logits
from incong.models.comments.overlap import OverlapEstimator, sample_corpus_comments
from incong.models.comments.overlap_features import OVERLAP_FEATURE_COUNT, OverlapFeatureExtractor
from incong.models.comments.text_normalization import TextNormalizer
from incong.models.comments.thread_features import (
    CONTEXT_FEATURE_COUNT,
    ENCODER_FEATURE_COUNT,
    THREAD_FEATURE_COUNT,
    Thread,
    ThreadFeatureExtractor,
)
from incong.models.estimator import Dataset

if TYPE_CHECKING:
    from incong.models.comments.term_corpus import TermCorpus
    from incong.models.comments.training import Examples

_ENCODER_COLUMNS = slice(CONTEXT_FEATURE_COUNT, CONTEXT_FEATURE_COUNT + ENCODER_FEATURE_COUNT)
_MIN_SCRIPT_FRACTION = 0.7
_CROSS_LANGUAGE_SCALES = (0.5, 0.9)
"""The encoder's cosines are lower across languages than within one, by about this factor."""


class ThreadEstimator(OverlapEstimator):
    """The feature columns are the thread features, the overlap features, and a flag for encoder-only rows."""

    feature_count: ClassVar[int] = THREAD_FEATURE_COUNT + OVERLAP_FEATURE_COUNT + 1
    distribution: CommentDistribution

    @property
    def language_codes(self) -> list[str]:
        """The languages of the comments that the model can compare with its posts."""
        encoder_codes = load_sentence_encoder().language_codes
        return encoder_codes if self.language.code in encoder_codes else [self.language.code]

    def predict(self, items: Sequence[Comment]) -> list[float]:
        features = self._extract_features(self.extractor, items)
        logits = compute_logits(self.weights, features)
        if len(self.language_codes) > 1:
            # Across scripts, a lack of shared terms is no evidence, so the encoder alone may lower the score.
            post_is_mixed = {post: self._is_mixed_script(" ".join(post)) for post in {item.post for item in items}}
            is_mixed = np.array(
                [post_is_mixed[item.post] or self._is_mixed_script(item.comment) for item in items], bool
            )
            encoder_logits = compute_logits(self.weights, _mask_term_features(features[is_mixed]))
            logits[is_mixed] = np.minimum(logits[is_mixed], encoder_logits)
        return logits.tolist()

    def save(self, directory: Path) -> None:
        super().save(directory)
        self.distribution.save(directory)

    def load(self, directory: Path) -> None:
        super().load(directory)
        self.distribution = CommentDistribution.load(directory)

    def _is_mixed_script(self, text: str) -> bool:
        sample = text[:400]
        return self.language.script_share(sample) < _MIN_SCRIPT_FRACTION or self._normalizer.is_romanised(sample)

    @cached_property
    def _normalizer(self) -> TextNormalizer:
        return TextNormalizer(self.language, self._transliterator)

    def _extract_batch_features(self, extractor: OverlapFeatureExtractor, items: Sequence[Comment]) -> np.ndarray:
        groups: dict[tuple[Post, tuple[str, ...]], list[int]] = {}
        for index, item in enumerate(items):
            groups.setdefault((item.post, item.thread), []).append(index)
        threads = []
        for (post, sample), indices in groups.items():
            post, comments = self._normalizer.normalize_post(post), [items[index].comment for index in indices]
            normalized = {text: self._normalizer.normalize_comment(text, post) for text in {*comments, *sample}}
            threads.append(Thread(post, [normalized[text] for text in comments], [normalized[text] for text in sample]))
        thread_extractor = ThreadFeatureExtractor(threads, extractor.statistics, self.distribution)
        order = [index for indices in groups.values() for index in indices]
        features = np.zeros((len(items), self.feature_count))
        features[order, :THREAD_FEATURE_COUNT] = np.concatenate([*map(thread_extractor.extract_features, threads)])
        features[order, THREAD_FEATURE_COUNT:-1] = extractor.extract_features(
            [thread.post for thread in threads for _ in thread.queries],
            [query for thread in threads for query in thread.queries],
        )
        return features

    def _create_examples(self, features: np.ndarray, items: Sequence[Comment]) -> Examples:
        """Add encoder-only copies of a third of the rows, which simulate comments in another language."""
        features, labels = super()._create_examples(features, items)
        rng = np.random.default_rng(self.settings.seed)
        indices = rng.permutation(len(labels))[: len(labels) // 3]
        masked = _mask_term_features(features[indices])
        masked[:, _ENCODER_COLUMNS] *= rng.uniform(*_CROSS_LANGUAGE_SCALES, (len(indices), 1))
        return np.concatenate([features, masked]), np.concatenate([labels, labels[indices]])

    def _create_initial_vectors(self, corpus: TermCorpus) -> np.ndarray | None:
        """Without --embeddings, use the principal components of the encoder's vectors, if it has the language."""
        encoder, dimensions = load_sentence_encoder(), self.option("dimensions")
        if self.settings.embeddings or self.language.code not in encoder.language_codes:
            return super()._create_initial_vectors(corpus)
        vectors = encoder.encode_texts(term.removeprefix(SUBWORD_PREFIX) for term in corpus.vector_terms)
        axes = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :dimensions]
        noise = np.random.default_rng(self.settings.seed).normal(0, 0.01, (len(vectors), dimensions))
        noise[:, : axes.shape[1]] += l2_normalize(vectors @ axes)
        return noise.astype(np.float32)

    def _fit_extractor(self, data: Dataset[Comment]) -> np.ndarray:
        comments = sample_corpus_comments(data) or [item for item in data.train if not item.label][:10_000]
        self.distribution = CommentDistribution.fit(
            comments, [self.language.normalize(item.comment) for item in comments]
        )
        return super()._fit_extractor(data)


def _mask_term_features(features: np.ndarray) -> np.ndarray:
    """Return `features` with only the context and encoder columns, and with the encoder-only flag set."""
    masked = features.copy()
    masked[:, _ENCODER_COLUMNS.stop :] = 0
    masked[:, -1] = 1
    return masked
