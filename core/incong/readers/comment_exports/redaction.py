"""Replacement of commenters' names and handles in text."""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

import regex

from incong.plugins.registry import get_registry

REDACTED_NAME = "@…"
# Han text has no spaces, so each character is a token.
_WORD_CHARACTER = r"[[\p{L}\p{M}\p{N}\u200c\u200d]--\p{Han}]"
_TOKEN = regex.compile(rf"{_WORD_CHARACTER}+|\p{{Han}}", regex.V1)
_HAN = regex.compile(r"\p{Han}")
_AT_SIGNS = ("@", "\uff20")
_HANDLE_TAIL = rf"(?:[-_.\u00b7]*+{_WORD_CHARACTER}++)*+_*+"
_HANDLE_REMAINDER = regex.compile(_HANDLE_TAIL, regex.V1)
# Not an email address, time or price. An undelimited Han handle is assumed to be as long as a typical name.
_MENTION = regex.compile(
    rf"(?<![A-Za-z0-9@\uff20])[@\uff20]++(?!\d{{1,4}}(?:[.:]\d\d)?(?:[ap]m)?\b)"
    rf"(?:[\p{{Han}}\w-]{{1,12}}+(?=[\s:\uff1a]|$)|\p{{Han}}{{1,3}}+{_HANDLE_TAIL}|_*+{_WORD_CHARACTER}{_HANDLE_TAIL})",
    regex.V1,
)
_MAX_NAME_TOKENS = 24
_MAX_SUFFIX_CHARACTERS = 3
_FILTER_SIZE = 1 << 23
_PREFIX_FLAG, _NAME_FLAG = 1, 2


class _NameKind(IntEnum):
    """How certain it is that an occurrence of a name's tokens refers to the commenter."""

    HANDLE_ONLY = 0
    """Stop words, a number or very short: only after an at sign."""
    AMBIGUOUS = 1
    """Possibly an ordinary word."""
    DISTINCTIVE = 2


class Redaction(NamedTuple):
    scored_text: str
    """Without mentions and the distinctive names of its own thread, so that no other thread affects a score."""
    display_text: str
    """Also without its thread's ambiguous names, and the distinctive names of other threads."""


class NameIndex:
    """The commenters' names of each thread, in `database`. A fixed-size filter avoids most queries."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._is_empty = database, True
        database.execute(
            "CREATE TABLE names (key TEXT, thread INTEGER, name TEXT, PRIMARY KEY (key, thread, name)) WITHOUT ROWID"
        )

    @cached_property
    def _filter(self) -> bytearray:
        return bytearray(_FILTER_SIZE)

    def add_name(self, name: str, thread: int) -> None:
        """Record that `name` belongs to a commenter in `thread`."""
        key = ""
        for token in _tokenize_name(name):
            key += token + " "
            self._filter[hash(key) % _FILTER_SIZE] |= _PREFIX_FLAG
        if key:
            self._is_empty = False
            self._filter[hash(key) % _FILTER_SIZE] |= _NAME_FLAG
            self._database.execute("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", (key, thread, name))

    def redact_text(self, text: str, thread: int, post: Iterable[str] = (), addressee: str = "") -> Redaction:
        """Return `text` with `REDACTED_NAME` in place of each name.

        Args:
            text: A comment, or another value of its row.
            thread: The comment's thread.
            post: The post's title and text. An ambiguous name that occurs there is an ordinary word.
            addressee: For a reply, the name of the parent's author, whose first name alone is redacted too.
        """
        scored_spans: list[tuple[int, int]] = []
        display_spans = _find_first_name(text, addressee) if addressee else []
        for key, start, end in () if self._is_empty else self._iter_candidates(text):
            kind, is_mention = _classify_name(key), text.endswith(_AT_SIGNS, 0, start)
            if kind is _NameKind.HANDLE_ONLY and not is_mention:
                continue
            query = "SELECT name FROM names WHERE key = ? AND thread = ? LIMIT 50"
            thread_names = [name for (name,) in self._database.execute(query, (key, thread))]
            if is_mention and thread_names:
                scored_spans.append((start - 1, _HANDLE_REMAINDER.match(text, end).end()))
            elif kind is _NameKind.DISTINCTIVE and thread_names:
                scored_spans.append((start, end))
            elif kind is _NameKind.DISTINCTIVE:
                # Among all threads' commenters, some are named like a common phrase.
                is_phrase = text[start:end].islower() and text[start:end].replace(" ", "").isalpha()
                if not is_phrase and self._database.execute("SELECT 1 FROM names WHERE key = ?", (key,)).fetchone():
                    display_spans.append((start - is_mention, end))
            elif kind is _NameKind.AMBIGUOUS and _is_used_as_name(text[start:end], thread_names, post):
                display_spans.append((start, end))
        if "@" in text or "\uff20" in text:
            known_starts = {start + 1 for start, _ in scored_spans}
            for match in _MENTION.finditer(text):
                name_start = match.end() - len(match[0].lstrip("".join(_AT_SIGNS)))
                # A known name's length is exact.
                scored_spans.append((match.start(), name_start if name_start in known_starts else match.end()))
        return Redaction(_replace_spans(text, scored_spans), _replace_spans(text, scored_spans + display_spans))

    def _iter_candidates(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Yield the key and span of each token sequence of `text` that passes the filter."""
        flags, spans = self._filter, None
        token_forms = list(map(_get_token_forms, _TOKEN.findall(text)))
        for first, forms in enumerate(token_forms):
            if len(forms) == 1 and not flags[hash(forms[0]) % _FILTER_SIZE]:  # Nearly every token.
                continue
            prefix, last = "", first
            while True:
                for form in forms:
                    if flags[hash(key := prefix + form) % _FILTER_SIZE] & _NAME_FLAG:
                        spans = spans or [match.span() for match in _TOKEN.finditer(text)]
                        yield key, spans[first][0], spans[last][1]
                prefix, last = prefix + forms[0], last + 1
                if not flags[hash(prefix) % _FILTER_SIZE] or last in (len(token_forms), first + _MAX_NAME_TOKENS):
                    break
                forms = token_forms[last]


def _normalize_token(token: str) -> str:
    return unicodedata.normalize("NFKC", token).casefold().replace("\u200c", "").replace("\u200d", "")


def _tokenize_name(name: str) -> list[str]:
    return list(map(_normalize_token, _TOKEN.findall(name)[:_MAX_NAME_TOKENS]))


@lru_cache(50_000)
def _get_token_forms(token: str) -> tuple[str, ...]:
    """Return the key of `token` and, in a script without letter case, its keys without a possible case suffix."""
    token = _normalize_token(token)
    max_suffix_length = 0 if token.isascii() or token.islower() else min(_MAX_SUFFIX_CHARACTERS, len(token) - 3)
    return (token + " ", *(token[:-length] + " " for length in range(1, max_suffix_length + 1)))


@cache
def _load_stopwords() -> frozenset[str]:
    return frozenset(
        _normalize_token(word) for language in get_registry().languages.values() for word in language.stopwords
    )


@lru_cache(10_000)
def _classify_name(key: str) -> _NameKind:
    tokens = key.split()
    text, stopwords = "".join(tokens), _load_stopwords()
    if _HAN.search(text):
        return _NameKind.HANDLE_ONLY if text in stopwords else _NameKind(min(len(text) - 1, _NameKind.DISTINCTIVE))
    word_count = sum(token not in stopwords and not token.isdigit() for token in tokens)
    if len(text) < 3 or not word_count:
        return _NameKind.HANDLE_ONLY
    return _NameKind.DISTINCTIVE if word_count > 1 or any(map(str.isdigit, text)) else _NameKind.AMBIGUOUS


def _is_used_as_name(word: str, names: list[str], post: Iterable[str]) -> bool:
    """Return whether `word`, which matches `names`, is capitalised or spelled as one of them, and is not in `post`."""
    is_spelled_alike = any(not word.islower() or word == name.lstrip("@") for name in names)
    return is_spelled_alike and not any(
        regex.search(rf"(?i)(?<![a-z]){regex.escape(word)}(?![a-z])", part) for part in post
    )


def _find_first_name(text: str, full_name: str) -> list[tuple[int, int]]:
    """Return the spans of the first name of `full_name`, to which Facebook lets a reply shorten its tag."""
    tokens = [token + " " for token in _tokenize_name(full_name) if len(token) > 2]  # Not an initial or `Md`.
    if " " not in full_name or not tokens or _classify_name(tokens[0]) is _NameKind.HANDLE_ONLY:
        return []
    if tokens[0].isascii() and tokens[0].strip() not in text.lower():  # Faster than tokenising.
        return []
    matches = (match for match in _TOKEN.finditer(text) if tokens[0] in _get_token_forms(match[0]))
    return [match.span() for match in matches if not match[0].islower()]


def _replace_spans(text: str, spans: list[tuple[int, int]]) -> str:
    parts, position = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= position:
            parts += [text[position:start], REDACTED_NAME]
        position = max(position, end)
    return "".join(parts) + text[position:]
