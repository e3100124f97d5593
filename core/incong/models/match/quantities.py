"""Comparison of the numbers in a headline with those in its story."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from incong.text.language import Language
from incong.text.numbers import Number

NUMBER_FEATURE_COUNT = 9
_MAX_ENUMERABLE_COUNT, _MAX_SMALL_COUNT = 4, 12
_MAX_HEADLINE_NUMBERS, _MAX_PARAGRAPH_NUMBERS = 10, 200
"""Any further numbers are matched as words are, by their digits."""
_CONTEXT_CHARACTERS = 8
_CURRENCY_SYMBOLS = ("$", "£", "€")


@dataclass
class NumberMention:
    """A `number` in the normalised `text`."""

    number: Number
    text: str
    paragraph_index: int = 0
    coverage: float = 0.0
    """The fraction of the headline that its paragraph contains."""

    def compare_units(self, other: NumberMention, language: Language) -> float:
        """Return 1 if `other` has the same suffix, 0.5 if the same prefix, -1 if it is another kind of number, or 0."""
        if self.number.percent != other.number.percent or self.number.is_year != other.number.is_year:
            return -1
        width = 3 if language.joiner else 1
        suffix, prefix, other_prefix = self._get_suffix(width), self._get_prefix(width), other._get_prefix(width)
        if self.number.percent or self.number.is_year or (suffix and suffix == other._get_suffix(width)):
            return 1
        return 0.5 * (bool(prefix) and (prefix == other_prefix or prefix[-1] == other_prefix[-1:] in _CURRENCY_SYMBOLS))

    def _get_suffix(self, width: int) -> str:
        return self.text[self.number.end : self.number.end + _CONTEXT_CHARACTERS].lstrip(" -")[:width].lower()

    def _get_prefix(self, width: int) -> str:
        start = self.number.start
        return self.text[max(0, start - _CONTEXT_CHARACTERS) : start].rstrip()[-width - 1 :].lower()


@dataclass
class NumberComparison:
    """How the story's numbers relate to the headline's number `claim`."""

    claim: NumberMention
    equal_score: float = 0.0
    rounded_score: float = 0.0
    conflict: NumberMention | None = None
    """A different number in the story that appears to measure the same quantity."""
    conflict_score: float = 0.0
    has_count_conflict: bool = False

    @property
    def is_matched(self) -> bool:
        """Whether the story has the number, exactly or up to rounding."""
        return bool(self.equal_score or self.rounded_score)

    @property
    def is_implicit_count(self) -> bool:
        """Whether the claim is a small count that the story may express by enumeration, such as by two names."""
        number = self.claim.number
        is_small = number.value <= _MAX_ENUMERABLE_COUNT and not number.percent
        return is_small and not (self.is_matched or self.has_count_conflict)

    def compute_features(self) -> list[float]:
        """Return `NUMBER_FEATURE_COUNT` values for the network."""
        number = self.claim.number
        log_ratio = abs(math.log((self.conflict.number.value + 1) / (number.value + 1))) if self.conflict else 0
        scores = [self.equal_score, self.rounded_score, not self.is_matched, self.conflict_score, min(log_ratio, 3) / 2]
        return [*scores, number.value <= _MAX_ENUMERABLE_COUNT, number.is_spelled, number.is_year, number.percent]


def compare_numbers(
    headline: str, paragraphs: Iterable[tuple[int, str, float]], language: Language
) -> list[NumberComparison]:
    """Compare each number in the normalised `headline` with `paragraphs`, given as (index, text, coverage)."""
    claims = language.find_numbers(headline)[:_MAX_HEADLINE_NUMBERS]
    if not claims:
        return []
    story_mentions = [
        NumberMention(number, text, index, coverage)
        for index, paragraph, coverage in paragraphs
        for text in [language.normalize(paragraph)]
        for number in language.find_numbers(text)[:_MAX_PARAGRAPH_NUMBERS]
    ]
    comparisons = [NumberComparison(NumberMention(claim, headline)) for claim in claims]
    for claim, comparison in zip(claims, comparisons, strict=True):
        bound = _find_bound(comparison.claim, language)
        for mention in story_mentions:
            number, unit_score = mention.number, comparison.claim.compare_units(mention, language)
            if claim.equals(number):
                comparison.equal_score = max(comparison.equal_score, 0.6 + 0.4 * unit_score)
            elif claim.is_rounding_of(number, bound) or (claim.value > 20 and number.is_rounding_of(claim)):
                comparison.rounded_score = max(comparison.rounded_score, 0.6 + 0.4 * unit_score)
            elif unit_score >= 0 and not any(other_claim.equals(number) for other_claim in claims):
                score = (unit_score + mention.coverage) * (0.5 if number.is_spelled and number.value < 3 else 1)
                comparison.has_count_conflict |= unit_score == 1 or (number.value <= _MAX_SMALL_COUNT and score >= 0.4)
                if score > comparison.conflict_score:
                    comparison.conflict, comparison.conflict_score = mention, score
    return comparisons


def _find_bound(claim: NumberMention, language: Language) -> int:
    """Return 1 if `claim` is a lower bound ("over 50"), -1 if it is an upper bound ("nearly 50"), and otherwise 0."""
    template = f"{claim.text[: claim.number.start]}#{claim.text[claim.number.end :]}".lower()
    return language.cues.find_bound(template)
