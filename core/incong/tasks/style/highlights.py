"""Mapping of token attributions to spans of the original headline."""

from collections.abc import Sequence

from incong.models.style.base import TokenAttributions
from incong.models.style.hashing import normalize_headline
from incong.results import WordWeight
from incong.text.language import Language

_MAX_SPANS = 5
_MIN_FRACTION_OF_MAX_WEIGHT = 0.3


def select_highlights(headline: str, attributions: TokenAttributions, language: Language) -> list[WordWeight]:
    """Return the spans of `headline` with the highest positive `attributions`, in reading order."""
    top_weights = sorted((weight for _, weight in attributions if weight > 0), reverse=True)[:_MAX_SPANS]
    if not top_weights:
        return []
    min_weight = max(top_weights[-1], _MIN_FRACTION_OF_MAX_WEIGHT * top_weights[0])
    normalized, source_indices = _align_normalized_text(headline, language)
    spans: list[WordWeight] = []
    token_end = 0
    for token, weight in attributions:
        if (token_start := normalized.find(token, token_end)) < 0 or not token.strip():
            continue
        token_end = token_start + len(token)
        if weight >= min_weight:
            start, end = source_indices[token_start], max(source_indices[token_end], source_indices[token_end - 1] + 1)
            if spans and start < spans[-1].end:  # One character, such as …, can normalise to several tokens.
                start = spans.pop().start
            text = headline[start:end].rstrip() or headline[start]
            spans.append(WordWeight(text, start, start + len(text), round(weight, 3)))
    return spans


def _align_normalized_text(headline: str, language: Language) -> tuple[str, Sequence[int]]:
    """Return the normalised `headline`, and the index in `headline` of each of its characters and of its end."""
    normalized = normalize_headline(headline, language)
    if len(normalized) == len(headline) and (headline.isascii() or headline.isprintable()):
        return normalized, range(len(headline) + 1)
    from difflib import SequenceMatcher

    # Most characters normalise independently of their context. A diff aligns the others.
    parts = [normalize_headline(character, language) or " " for character in headline]
    part_indices = [index for index, part in enumerate(parts) for _ in part] + [len(headline)]
    if "".join(parts) == normalized:
        return normalized, part_indices
    opcodes = SequenceMatcher(None, "".join(parts), normalized, autojunk=False).get_opcodes()
    source_indices = [
        part_indices[min(start + offset, max(start, end - 1))]
        for _, start, end, target_start, target_end in opcodes
        for offset in range(target_end - target_start)
    ]
    return normalized, [*source_indices, len(headline)]
