"""Parts of speech in the 11 groups of Chen et al. (2022), and the default segmenter as a tokeniser."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import rjieba

from incong.plugins.specs import Options, TokenFeature, Tokenizer
from incong.text.tags import OneHotTags
from incong_zh.language import Chinese

GROUPS = ("A", "C", "D", "I", "N", "OTHER", "P", "PUNCT", "T", "V", "WHITESPACE")
"""Adjective, conjunction, adverb, interjection, noun, other, preposition, punctuation, particle, verb, space."""

# rjieba's tags, grouped as by CKIP: adjectives are stative verbs, and numerals and pronouns are nouns.
_JIEBA_GROUPS = {
    **dict.fromkeys("nmqrstfjg", "N"),
    **dict.fromkeys("vazil", "V"),
    **{"b": "A", "c": "C", "d": "D", "e": "I", "o": "I", "p": "P", "y": "T"},
    **{"eng": "OTHER", "ad": "D", "vn": "N", "an": "N", "ul": "D", "uz": "D", "ug": "D"},
}


def map_ckip_tag(tag: str) -> str:
    """Return the member of `GROUPS` for the CKIP `tag`."""
    if tag.endswith("CATEGORY"):
        return "PUNCT"
    if tag == "WHITESPACE":
        return tag
    return tag[0] if tag[0] in "ACDINPTV" and tag != "DE" else "OTHER"


@lru_cache(maxsize=200_000)
def get_jieba_group(token: str) -> str:
    """Return the member of `GROUPS` for `token`. rjieba tags by dictionary lookup, so context is not needed."""
    if not token.strip():
        return "WHITESPACE"
    if not any(map(str.isalnum, token)):
        return "PUNCT"
    if token[0].isdigit():
        return "N"
    if token == "是" or token.isascii():
        return "OTHER"
    tag = rjieba.tag(Chinese().normalize(token))[-1][1]
    return _JIEBA_GROUPS.get(tag) or _JIEBA_GROUPS.get(tag[0], "N" if tag == "x" else "OTHER")


def wrap_segmenter(segment: Tokenizer, options: Options) -> Tokenizer:
    """Apply `segment` between whitespace. With `tokens.whitespace` in `options`, each inner run is a " " token."""
    separator = [" "] if options.get("tokens.whitespace") else []

    def tokenize(texts: Sequence[str]) -> list[list[str]]:
        parts = [text.split() for text in texts]
        words = iter(segment([part for segments in parts for part in segments]))
        return [[word for _ in segments for word in (*separator, *next(words))][len(separator) :] for segments in parts]

    return tokenize


def create_jieba_tokenizer(options: Options) -> Tokenizer:
    """Return the default segmenter as a tokeniser, configured by `options`."""
    language = Chinese()
    return wrap_segmenter(lambda texts: [language.tokens(text) for text in texts], options)


def create_pos(options: Options) -> TokenFeature:
    """Return a part-of-speech feature, from CKIP if `options` selects that tokeniser and otherwise from rjieba."""
    tag: Callable[[Sequence[Sequence[str]]], list[list[str]]] = _tag_with_jieba
    if options.get("tokenizer") == "ckip":
        from incong_zh.ckip import create_tagger

        tag = create_tagger(options)
    return OneHotTags(GROUPS, tag)


def _tag_with_jieba(texts: Sequence[Sequence[str]]) -> list[list[str]]:
    return [[get_jieba_group(token) for token in tokens] for tokens in texts]
