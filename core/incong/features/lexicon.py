"""Conversion of text to tokens. Each distinct piece of text is analysed once, and then costs one dictionary lookup."""

import struct
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from zlib import crc32

import numpy as np

from incong.features.tokens import (
    BREAK,
    FLAG_BITS,
    HEDGE,
    NAME,
    NEGATION,
    NUMBER,
    PUNCTUATION,
    STOP,
    SUBWORD,
    TERM_BITS,
    Tokens,
    lengths_to_offsets,
)
from incong.plugins.specs import Tokenizer
from incong.text.language import Language

SUBWORD_PREFIX = "#"
_MAX_CACHE_ENTRIES = 300_000
"""About 45 MB. News text reaches this after some 10,000 articles, so refilling the cache costs little."""
_MAX_CACHED_KEY_LENGTH = 64


class _TokenCache(dict[str, bytes]):
    """Caches the results of `encode`, and is emptied when it is full."""

    def __init__(self, encode: Callable[[str], bytes]) -> None:
        self._encode = encode

    def __missing__(self, key: str) -> bytes:
        if len(self) >= _MAX_CACHE_ENTRIES:
            self.clear()
        codes = self._encode(key)
        if len(key) <= _MAX_CACHED_KEY_LENGTH:
            self[key] = codes
        return codes


class Lexicon:
    """Encodes texts in `language` as terms, which are stems and subwords.

    A term's id is its index in `vocabulary`, or otherwise a hash above those indices. `tokenizer` replaces the
    language's own splitting into pieces.
    """

    def __init__(self, language: Language, vocabulary: Sequence[str] = (), tokenizer: Tokenizer | None = None) -> None:
        self.language, self.vocabulary, self.tokenizer = language, vocabulary, tokenizer
        self._term_ids = dict(zip(vocabulary, range(len(vocabulary)), strict=True))
        self._piece_cache = _TokenCache(self._encode_piece)
        self._word_cache = _TokenCache(self._encode_word)
        word_lists = ((language.stopwords, STOP), (language.negations, NEGATION), (language.hedges, HEDGE))
        self._word_flags = {word: flag for words, flag in word_lists for word in words}
        reader = language.number_reader
        self._numerals = {word: f"{value:g}" for word, value in (reader.values | reader.scales).items()}

    def encode(self, texts: Sequence[str]) -> Tokens:
        """Return the tokens of `texts`."""
        return self.encode_pieces(self.split_pieces(texts))

    def split_pieces(self, texts: Sequence[str]) -> Iterable[list[str]]:
        """Split each of `texts` into pieces, the unit of caching."""
        return self.tokenizer(texts) if self.tokenizer else map(self.language.pieces, texts)

    def encode_pieces(self, texts: Iterable[list[str]]) -> Tokens:
        """Return the tokens of `texts`, which `split_pieces` has split."""
        get_codes, join = self._piece_cache.__getitem__, b"".join
        encoded = [join(map(get_codes, pieces)) for pieces in texts]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded)) // 4
        return Tokens(np.frombuffer(join(encoded), "<u4"), lengths_to_offsets(lengths))

    def split_words(self, text: str) -> list[str]:
        """Return the normalised string of each token of `text`, except subwords."""
        (pieces,) = self.split_pieces([text])
        return [word for piece in pieces for word in self.language.words(piece)]

    def get_term_id(self, term: str) -> int:
        """Return the id of `term`, whether or not it is in the vocabulary."""
        if (term_id := self._term_ids.get(term)) is not None:
            return term_id
        return len(self._term_ids) + crc32(term.encode(errors="replace")) % ((1 << TERM_BITS) - len(self._term_ids))

    def analyze_word(self, word: str) -> list[tuple[str, int]]:
        """Return the term and flags of the normalised `word`, followed by those of its subwords."""
        language, lowercase = self.language, word.lower()
        if not word[0].isalnum():
            return [(word, PUNCTUATION | BREAK * (word in language.full_stops or word in ".!?"))]
        if word[0].isdigit():
            return [(lowercase.replace(",", ""), NUMBER)]
        flags = self._word_flags.get(lowercase, 0)
        if flags == STOP:
            return [(lowercase, flags)]
        if not flags and language.number_reader.atom.match(lowercase) and language.find_numbers(lowercase):
            return [(self._numerals.get(lowercase, lowercase), NUMBER)]
        stem = language.stem(lowercase)
        subwords = [(SUBWORD_PREFIX + subword, SUBWORD) for subword in language.subwords(stem)]
        return [(stem, flags | NAME * language.is_name(word)), *subwords]

    def count_words(self, documents: Iterable[Sequence[str]]) -> Counter[str]:
        """Count the words of `documents`, which are lists of texts. A piece counts once for each document."""
        piece_counts: Counter[str] = Counter()
        for document in documents:
            piece_counts.update({piece for pieces in self.split_pieces(document) for piece in pieces})
        word_counts: Counter[str] = Counter()
        for piece, count in piece_counts.items():
            for word in self.language.words(piece):
                word_counts[word] += count
        return word_counts

    def count_terms(self, documents: Iterable[Sequence[str]]) -> Counter[str]:
        """Count the terms of `documents` as `count_words` counts their words, without punctuation."""
        term_counts: Counter[str] = Counter()
        for word, count in self.count_words(documents).items():
            for term, flags in self.analyze_word(word):
                if not flags & PUNCTUATION:
                    term_counts[term] += count
        return term_counts

    def find_common_terms(self, documents: Iterable[Sequence[str]], max_terms: int) -> list[str]:
        """Return up to `max_terms` terms that occur at least twice in `documents`, most frequent first."""
        counts = self.count_terms(documents)
        return sorted((term for term in counts if counts[term] > 1), key=lambda term: (-counts[term], term))[:max_terms]

    def _encode_word(self, word: str) -> bytes:
        codes = [self.get_term_id(term) << FLAG_BITS | flags for term, flags in self.analyze_word(word)]
        return struct.pack(f"<{len(codes)}I", *codes)

    def _encode_piece(self, piece: str) -> bytes:
        words = self.language.words(piece)
        if len(words) == 1:
            return self._word_cache[words[0]]
        if words and words[-1] == "." and self.language.is_abbreviation(words[-2]):
            words = [*words[:-1], "'"]  # Any punctuation without the BREAK flag.
        return b"".join(map(self._word_cache.__getitem__, words))
