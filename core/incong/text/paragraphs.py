"""Paragraph splitting for bodies with single, double, hard-wrapped or missing line breaks."""

import re
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from unicodedata import east_asian_width

from incong.text.boilerplate import is_boilerplate
from incong.text.language import CLOSING_PUNCTUATION, Language

_MAX_WRAP_WIDTH = 135
_LIST_ITEM = re.compile(r"[-*•·]\s|\d+[.)]\s")


def split_paragraphs(body: str, language: Language, chunk: Callable[[list[str]], list[str]] | None = None) -> list[str]:
    """Split `body` into paragraphs by the rules of `language`, without dropping text.

    Each line is a paragraph unless the text is hard-wrapped. A body with no line breaks is split into sentences, which
    `chunk` groups; the default is `language.chunk`.
    """
    lines = [line.strip() for line in body.splitlines()]
    paragraphs = (
        _unwrap_lines(lines, language) if _is_hard_wrapped(lines, language) else [line for line in lines if line]
    )
    max_paragraph_length = max(2 * language.paragraph_length, 0.7 * len(body))
    if max(map(len, paragraphs), default=0) <= max_paragraph_length:
        return paragraphs
    return [
        part
        for paragraph in paragraphs
        for part in (
            _chunk_text(paragraph, language, chunk or language.chunk)
            if len(paragraph) > max_paragraph_length
            else [paragraph]
        )
    ]


def _ends_clause(line: str, language: Language) -> bool:
    return language.ends_sentence(line) or line.rstrip(CLOSING_PUNCTUATION).endswith(":")


def _get_display_width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + sum(east_asian_width(letter) in "WF" for letter in line)


def _is_hard_wrapped(lines: list[str], language: Language) -> bool:
    """Return whether `lines` have about the same width and most of them end in mid-sentence."""
    inner_lines = [line for line, following in pairwise(lines) if line and following]
    if not inner_lines or median(map(len, inner_lines)) > _MAX_WRAP_WIDTH:
        return False
    unterminated_widths = [_get_display_width(line) for line in inner_lines if not _ends_clause(line, language)]
    if len(unterminated_widths) < len(inner_lines) / 2:
        return False
    median_width = median(unterminated_widths)
    overlong_count = sum(len(line) > 1.5 * median_width for line in lines)
    return 28 <= median_width <= 2 * _MAX_WRAP_WIDTH and overlong_count <= len(inner_lines) / 10


def _unwrap_lines(lines: list[str], language: Language) -> list[str]:
    widths = sorted(_get_display_width(line) for line in lines if line)
    wrap_width = widths[int(0.9 * (len(widths) - 1))]
    has_blank_separators = sum(not line for line in lines[1:-1]) >= max(1, len(lines) / 25)
    groups: list[list[str]] = []
    for previous, line in zip(["", *lines], lines, strict=False):
        if not line:
            continue
        # Wrapping breaks a line only when the next word does not fit, so unused width marks a paragraph end.
        next_word_width = len(line.split()[0]) if language.joiner else 2
        unused_width = wrap_width - _get_display_width(previous) - next_word_width
        ends_paragraph = unused_width > wrap_width / 2 or (unused_width > 1 and _ends_clause(previous, language))
        if not previous or (ends_paragraph and (_LIST_ITEM.match(line) or not has_blank_separators)):
            groups.append([])
        groups[-1].append(line)
    return [language.joiner.join(group) for group in groups]


def _chunk_text(text: str, language: Language, chunk: Callable[[list[str]], list[str]]) -> list[str]:
    """Group the sentences of `text` with `chunk`, keeping trailing boilerplate out of the last paragraph."""
    sentences = language.sentences(text)
    end = len(sentences)
    while end > 1 and is_boilerplate(sentences[end - 1], language, at_edge=True):
        end -= 1
    return [*chunk(sentences[:end]), *sentences[end:]]
