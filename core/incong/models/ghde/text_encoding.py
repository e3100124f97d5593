"""Conversion of texts to word ids and token features."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched

import numpy as np

from incong.config import Settings
from incong.items import Article
from incong.models.ghde.packing import EncodedText
from incong.plugins.registry import get_registry
from incong.preprocessing.tokenization import TokenFeatures, create_tokenizer
from incong.preprocessing.vocabulary import UNKNOWN_ID, Vocabulary, count_words, create_key_function
from incong.utils.disk_list import DiskBackedList
from incong.utils.progress import track_progress

_MAX_CACHE_BYTES = 512 << 20
_CACHE_ENTRY_OVERHEAD_BYTES = 300

type TokenizedText = tuple[tuple[str, ...], np.ndarray]
"""A text's lookup keys and token features."""


class TextEncoder:
    """Encodes texts with the tokenizer and token features that `settings` names."""

    def __init__(self, settings: Settings) -> None:
        self._get_key = create_key_function(get_registry().get_language(settings.lang))
        self._tokenize = create_tokenizer(settings)
        self.token_features = TokenFeatures(settings)
        self.vocabulary = Vocabulary()
        self._cache: dict[int, TokenizedText] = {}
        self._free_cache_bytes = 0

    @contextmanager
    def enable_cache(self) -> Iterator[None]:
        """Cache tokenised texts within the context. In training, a paragraph recurs in many examples."""
        self._free_cache_bytes = _MAX_CACHE_BYTES
        try:
            yield
        finally:
            self._cache, self._free_cache_bytes = {}, 0

    def fit_vocabulary(self, articles: Iterable[Article], min_count: int) -> tuple[dict[str, int], Sequence[list[str]]]:
        """Keep the words that occur `min_count` times in `articles`. Return their counts and each article's words."""
        documents: DiskBackedList[list[str]] = DiskBackedList()
        for batch in batched(track_progress(articles, "Tokenising"), 64):
            texts = iter(self._tokenize_texts(collect_texts(batch)))
            documents.extend([[word for _ in collect_texts([article]) for word in next(texts)[0]] for article in batch])
        counts = count_words(documents, min_count)
        self.vocabulary = Vocabulary(counts)
        return counts, documents

    def encode_texts(self, texts: Sequence[str]) -> list[EncodedText]:
        """Encode each of `texts`. A text without tokens becomes one unknown word."""
        empty = EncodedText(np.array([UNKNOWN_ID], np.int32), np.zeros((1, self.token_features.width), np.float32))
        return [
            EncodedText(np.array(self.vocabulary.encode_words(words), np.int32), features) if words else empty
            for words, features in self._tokenize_texts(texts)
        ]

    def _tokenize_texts(self, texts: Sequence[str]) -> list[TokenizedText]:
        uncached_texts = [text for text in dict.fromkeys(texts) if hash(text) not in self._cache]
        token_lists = self._tokenize(uncached_texts)
        results = {}
        for text, tokens, features in zip(uncached_texts, token_lists, self.token_features(token_lists), strict=True):
            results[text] = tuple(map(self._get_key, tokens)), features
            if self._free_cache_bytes > 0:
                self._cache[hash(text)] = results[text]
                self._free_cache_bytes -= _CACHE_ENTRY_OVERHEAD_BYTES + 8 * len(tokens) + features.nbytes
        return [results.get(text) or self._cache[hash(text)] for text in texts]


def collect_texts(articles: Iterable[Article]) -> list[str]:
    """Return the headline and then the paragraphs of each of `articles`."""
    return [text for article in articles for text in (article.headline, *article.paragraphs)]
