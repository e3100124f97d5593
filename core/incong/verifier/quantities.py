"""Quantities as intervals: exact and signed numbers, and vague ones such as "dozens"."""

import math
import re
from dataclasses import dataclass
from functools import cache

from incong.text.language import Language
from incong.text.numbers import Number

_PATTERNS = {
    "negative_numbers": r"(?:^|[\s(])[-−][$£€]?#|(?<!\d)[-−]# ?[°%]",
    "number_labels": r"[a-z]#|[^\s(][-–]#(?! ?[°%])|\d[:/]#|#[-–:/]\d|#(?:st|nd|rd|th)\b",
}
"""What holds in any language, with `#` for the number. A plugin's data file of the same name adds to each."""
_SIGN_PREFIX = re.compile(r"(?:[-−]\W?|[^\s\d,.]+ |[^\s\d,.]{1,2})$")
_CURRENCIES = "$£€¥₹৳"
_CONTEXT_CHARACTERS = 30


@dataclass(frozen=True)
class Quantity:
    text: str
    """The normalised sentence that holds it."""
    start: int
    end: int
    low: float
    high: float
    number: Number | None = None
    """None for a vague quantity."""
    is_negative: bool = False
    bound: int = 0
    """1 after a phrase such as "more than", and -1 after one such as "nearly"."""
    is_measurement: bool = True
    """False for part of a name, date, time, score or idiom."""

    @property
    def unit(self) -> str:
        """`%`, a currency sign, `year`, or "" for any other quantity."""
        if self.number and self.number.percent:
            return "%"
        if self.start and (sign := self.text[self.start - 1]) in _CURRENCIES:
            return sign
        return "year" if self.number and self.number.is_year else ""

    @property
    def signed_start(self) -> int:
        """`start`, or the index of the minus sign or word before it."""
        prefix = _SIGN_PREFIX.search(self.text, 0, self.start) if self.is_negative else None
        return prefix.start() if prefix else self.start

    def agrees_with(self, other: Quantity) -> bool:
        """Return whether either magnitude is a fair way to state the other."""
        if not (self.number and other.number):
            return self.low <= other.high and other.low <= self.high
        return (
            self.number.equals(other.number)
            or self.number.is_rounding_of(other.number, self.bound)
            or (self.low > 20 and other.number.is_rounding_of(self.number, other.bound))
            or (self.low > 20 and self.unit != "year" and math.isclose(self.low, other.low, rel_tol=0.04))
        )


@cache
def _load_vague_quantities(language: Language) -> tuple[re.Pattern[str], dict[str, tuple[float, float]]]:
    lines = (language.normalize(line).split("|") for line in language.read_data_lines("vague_quantities"))
    intervals = {phrase: (float(low), float(high)) for phrase, low, high in lines}
    phrases = "|".join(map(re.escape, sorted(intervals, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![^\s(\"'“])(?:{phrases})" if language.joiner else phrases, re.IGNORECASE), intervals


@cache
def _compile_pattern(language: Language, name: str) -> re.Pattern[str]:
    return re.compile("|".join([_PATTERNS[name], *map(language.normalize, language.read_data_lines(name))]))


def find_quantities(text: str, language: Language) -> list[Quantity]:
    """Return the quantities in the normalised sentence `text`."""
    pattern, intervals = _load_vague_quantities(language)
    vague = [Quantity(text, *match.span(), *intervals[match[0].lower()]) for match in pattern.finditer(text)]
    exact = []
    for number in language.find_numbers(text):
        if any(number.start < quantity.end and quantity.start <= number.end for quantity in vague):
            continue
        before = text[max(0, number.start - _CONTEXT_CHARACTERS) : number.start]
        context = f"{before}#{text[number.end : number.end + _CONTEXT_CHARACTERS]}".lower()
        bound = language.cues.find_bound(context)
        is_negative, is_label = (bool(_compile_pattern(language, name).search(context)) for name in _PATTERNS)
        # "One" and a bare scale word are often an article or an idiom.
        is_idiom = number.is_spelled and (number.value < 2 or text[number.start : number.end] in language.scale_words)
        is_measurement = is_negative or not (is_label or is_idiom or number.is_year)
        span = (number.start, number.end)
        exact.append(Quantity(text, *span, number.value, number.value, number, is_negative, bound, is_measurement))
    return [*exact, *vague]
