"""A pretrained static sentence encoder: a text's vector is the normalised sum of its tokens' vectors.

The shipped languages share one vector space. `scripts/build_sentence_encoder.py` builds the files.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import regex
from safetensors.numpy import load_file
from scipy.sparse import csr_array

from incong.features.term_statistics import l2_normalize
from incong.features.tokens import lengths_to_offsets

ENCODER_DIRECTORY = Path(__file__).parent / "sentence_encoder_v1"
"""Trained models depend on these vectors, so different vectors need a new directory."""
VOCABULARY_FILE = "vocabulary.txt"
LANGUAGES_FILE = "languages.txt"
VECTORS_FILE = "vectors.safetensors"
WORD_PREFIX = "▁"
_WORD = regex.compile(r"[a-z]{1,64}|[0-9]{1,64}|[[\p{L}\p{M}]--[a-z]]{1,64}", regex.VERSION1)
_ACCENT = regex.compile("[\u0300-\u036f]")
_MAX_TOKEN_LENGTH = 20


class LongestMatchTokenizer:
    """Splits each word into its longest tokens, from the left. Characters outside the vocabulary are skipped."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        """A token's id is its index in `vocabulary`. Tokens that start a word have `WORD_PREFIX`."""
        self.vocabulary = vocabulary
        self._token_ids = {token: index for index, token in enumerate(vocabulary)}
        self._split_cached_piece = lru_cache(100_000)(self._split_piece)

    def tokenize_text(self, text: str) -> np.ndarray:
        """Return the sorted, distinct token ids of `text`."""
        token_ids: set[int] = set()
        for piece in text.split():
            token_ids.update(self._split_cached_piece(piece) if len(piece) < 24 else self._split_piece(piece))
        return np.array(sorted(token_ids), np.int32)

    def has_word(self, word: str) -> bool:
        """Return whether the lower-case `word` is a single token."""
        return WORD_PREFIX + word in self._token_ids

    def _split_piece(self, piece: str) -> list[int]:
        piece = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", piece).lower()))
        token_ids = []
        for word in _WORD.findall(piece):
            word, start = WORD_PREFIX + word, 0
            while start < len(word):
                end = min(len(word), start + _MAX_TOKEN_LENGTH)
                while end > start and word[start:end] not in self._token_ids:
                    end -= 1
                if end > start:
                    token_ids.append(self._token_ids[word[start:end]])
                start = max(end, start + 1)
        return token_ids


class SentenceEncoder:
    """Encodes texts that have been through `Language.normalize`. Case, punctuation and word order are ignored.

    >>> ferry, boat, pasta = load_sentence_encoder().encode_texts(["ferry fares", "boat tickets", "pasta sauce"])
    >>> bool(ferry @ boat > ferry @ pasta)
    True
    """

    def __init__(self, directory: Path) -> None:
        """Load the vocabulary and the int8 token vectors from `directory`."""
        self.tokenizer = LongestMatchTokenizer((directory / VOCABULARY_FILE).read_text(encoding="utf-8").split())
        self.language_codes = (directory / LANGUAGES_FILE).read_text(encoding="utf-8").split()
        tensors = load_file(directory / VECTORS_FILE)
        self._vectors, self._scales = tensors["vectors"], tensors["scales"].astype(np.float32)
        self.dimensions: int = self._vectors.shape[1]

    def get_token_vectors(self, token_ids: np.ndarray) -> np.ndarray:
        """Return one float32 row for each of `token_ids`. A row's norm is the token's weight."""
        return self._vectors[token_ids] * self._scales[token_ids, None]

    def sum_token_vectors(self, token_ids: Iterable[np.ndarray]) -> np.ndarray:
        """Return the unnormalised sum of the token vectors for each array in `token_ids`."""
        arrays = list(token_ids)
        distinct_ids, columns = np.unique(np.concatenate([np.zeros(0, np.int32), *arrays]), return_inverse=True)
        offsets = lengths_to_offsets(np.array([len(array) for array in arrays], int))
        bags = csr_array((np.ones(len(columns), np.float32), columns, offsets), (len(arrays), len(distinct_ids)))
        return bags @ self.get_token_vectors(distinct_ids)

    def encode_texts(self, texts: Iterable[str]) -> np.ndarray:
        """Return one unit vector for each of `texts`, or zeros for a text with no known token."""
        return l2_normalize(self.sum_token_vectors(map(self.tokenizer.tokenize_text, texts)))


@cache
def load_sentence_encoder() -> SentenceEncoder:
    """Return the shipped encoder, which is loaded once."""
    return SentenceEncoder(ENCODER_DIRECTORY)
