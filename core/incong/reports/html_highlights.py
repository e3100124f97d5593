"""HTML-escaped text with its evidence spans in `<mark>` elements."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import regex
from markupsafe import Markup, escape

from incong.results import CheckResult, StyleResult

type Span = tuple[int, int]
_WORD_INTERIOR = regex.compile(r"[\p{L}\p{M}\p{N}]{2}|\d[.,]\d")
_COMBINING_MARKS = regex.compile(r"\p{M}*")


def highlight_headline(result: CheckResult) -> Markup:
    """Return the headline of `result` with the terms of its findings highlighted."""
    terms = {term for finding in result.findings for term in finding.terms}
    return highlight_spans(result.headline, (span for term in terms for span in _find_term(result.headline, term)))


def highlight_paragraphs(result: CheckResult) -> list[Markup]:
    """Return the paragraphs of `result`. A finding's sentence is highlighted in its paragraphs, or else in all."""
    spans: defaultdict[int, list[Span]] = defaultdict(list)
    for finding in result.findings:
        if finding.sentence:
            for index in finding.paragraphs or range(len(result.paragraphs)):
                spans[index] += _find_substring(result.paragraphs[index].text, finding.sentence)
    return [highlight_spans(paragraph.text, spans[index]) for index, paragraph in enumerate(result.paragraphs)]


def highlight_style_words(result: StyleResult) -> Markup:
    """Return the headline of `result` with the words that raised its score highlighted."""
    return highlight_spans(result.headline, ((word.start, word.end) for word in result.words))


def highlight_spans(text: str, spans: Iterable[Span]) -> Markup:
    """Return `text` escaped, with the union of `spans` highlighted."""
    merged_spans: list[Span] = []
    for start, end in sorted(spans):
        # A tag between a letter and its vowel sign would render the sign on a dotted circle.
        end = match.end() if (match := _COMBINING_MARKS.match(text, end)) else end
        if merged_spans and start <= merged_spans[-1][1]:
            merged_spans[-1] = merged_spans[-1][0], max(end, merged_spans[-1][1])
        else:
            merged_spans.append((start, end))
    fragments, offset = [], 0
    for start, end in merged_spans:
        fragments.append(f"{escape(text[offset:start])}<mark>{escape(text[start:end])}</mark>")
        offset = end
    return Markup("".join([*fragments, escape(text[offset:])]))


def _find_substring(text: str, substring: str) -> Iterator[Span]:
    start = 0
    while substring and (start := text.find(substring, start)) >= 0:
        yield start, (start := start + len(substring))


def _find_term(text: str, term: str) -> list[Span]:
    """Prefer whole words, so that "5" does not match in "2025". Chinese has no word boundaries, so any span counts."""
    spans = list(_find_substring(text, term))
    return [span for span in spans if not any(_is_inside_word(text, offset) for offset in span)] or spans


def _is_inside_word(text: str, offset: int) -> bool:
    matches = (_WORD_INTERIOR.match(text, start) for start in range(max(0, offset - 2), offset))
    return any(match and match.end() > offset for match in matches)
