"""Number parsing for digits, number words, scale words and suffixes."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import regex

if TYPE_CHECKING:
    from incong.text.language import Language

_DIGITS = r"\d{1,3}(?:,\d{2,3}){0,6},\d{3}(?!\d)(?:\.\d{1,12})?|\d{1,18}(?:\.\d{1,12})?"
_ALPHABETIC_BLOCKS_END = 0x2000


@dataclass
class Number:
    """A number and its offsets in normalised text."""

    value: float
    start: int
    end: int
    precision: float = 1.0
    """The place value of the last written digit: 100,000 for "3.2 million"."""
    percent: bool = False
    is_spelled: bool = False
    """Whether it is written without digits, and so may be idiomatic."""
    alternative_value: float | None = None
    """An alternative value: `100m` may be 100 metres, and a year may be in another calendar."""

    @property
    def is_year(self) -> bool:
        return self.end - self.start == 4 and not self.percent and self.precision == 1 and 1800 <= self.value <= 2100

    def equals(self, other: Number) -> bool:
        """Return whether this number or its alternative value equals `other`."""
        return math.isclose(self.value, other.value) or (
            self.alternative_value == other.value or other.alternative_value == self.value
        )

    def is_rounding_of(self, exact: Number, bound: int = 0) -> bool:
        """Return whether this number is a valid rounding of `exact`.

        `bound` is 1 for a lower bound ("over"), -1 for an upper bound ("nearly") and otherwise 0.
        """
        if self.percent != exact.percent or self.is_year or self.value <= 0:
            return False
        step = self.precision
        while step < self.value and math.isclose(self.value / (10 * step), round(self.value / (10 * step))):
            step *= 10
        difference = exact.value - self.value
        if bound:
            return (
                -0.02 * self.value
                <= difference * bound
                <= min(max(step, 0.1 * self.value), self.value * (0.5 + bound / 3))
            )
        return -step / 2 <= difference < step and abs(difference) <= 0.12 * self.value


def _build_alternation(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"


def _build_letter_pattern(scripts: Iterable[str]) -> str:
    """Return a pattern for one letter, or one combining mark of `scripts`, which `re` does not count as a letter."""
    script_class = "".join(rf"\p{{{script}}}" for script in scripts)
    marks = regex.findall(rf"\p{{M}}(?<=[{script_class}])", "".join(map(chr, range(_ALPHABETIC_BLOCKS_END))))
    return rf"[^\W\d_]|[{''.join(marks)}]" if marks else r"[^\W\d_]"


class NumberReader:
    """Parses runs of digits and the number and scale words of `language`: "6 crore 88 lakh", "twenty-five"."""

    def __init__(self, language: Language) -> None:
        self.values = {language.normalize(word): value for word, value in language.number_words.items()}
        self.scales = {language.normalize(word): value for word, value in language.scale_words.items()}
        self.short_scales = dict(language.short_scales)
        self.spaced = bool(language.joiner)
        suffixes = _build_alternation(map(language.normalize, language.number_suffixes))
        letter = _build_letter_pattern(language.scripts)
        before, after = (f"(?<!{letter})", f"(?=(?:{suffixes})?(?!{letter}))") if self.spaced else ("", "")
        self.atom = re.compile(
            rf"({_DIGITS})(?:({_build_alternation(self.short_scales)})(?![a-z]))?"
            rf"|{before}({_build_alternation([*self.values, *self.scales])}){after}"
        )
        self.percent = re.compile(rf"[ -]?(?:%|{_build_alternation(map(language.normalize, language.percent_words))})")

    def find_numbers(self, text: str) -> list[Number]:
        """Return the numbers in normalised `text`, in order."""
        # Lower-casing must not shift any offset, as it does for a dotted capital I.
        text = text.lower() if "İ" not in text else text.replace("İ", "I").lower()
        runs: list[list[re.Match[str]]] = []
        for atom in self.atom.finditer(text):
            if (
                runs
                and text[runs[-1][-1].end() : atom.start()] in ("", " ", "-")
                and self._continues_run(runs[-1], atom)
            ):
                runs[-1].append(atom)
            else:
                runs.append([atom])
        return [self._parse_run(run, text) for run in runs]

    def _get_atom_value(self, atom: re.Match[str]) -> float:
        return float(atom[1].replace(",", "")) if atom[1] else self.values[atom[3]]

    def _continues_run(self, run: list[re.Match[str]], atom: re.Match[str]) -> bool:
        last = run[-1]
        if last[2] or len(run) > 16 or (not self.spaced and last.end() != atom.start() and atom[3] not in self.scales):
            return False
        if atom[3] in self.scales:
            return self.scales.get(last[3], 0) < self.scales[atom[3]]
        if last[3] in self.scales:
            # "6 crore 88 lakh" and "two hundred five" continue; "3.2 million 5%" does not.
            is_integer = not any("." in (previous[1] or "") for previous in run)
            return (
                is_integer
                and self._get_atom_value(atom) < self.scales[last[3]]
                and not self.percent.match(atom.string, atom.end())
            )
        if last[3] and atom[3]:
            tens, units = self.values[last[3]], self.values[atom[3]]
            return (tens >= 20 and tens % 10 == 0 and units < 10) or (tens == 0 and len(run) > 1)
        return False

    def _parse_run(self, run: list[re.Match[str]], text: str) -> Number:
        parts: list[float] = []
        step, alternative_value = 1.0, None
        for atom in run:
            if scale := self.scales.get(atom[3]):
                smaller = [part for part in parts if part < scale]
                parts = [part for part in parts if part >= scale]
                if parts and not smaller and scale > 10:
                    smaller, parts = parts, []
                parts.append((sum(smaller) or 1) * scale)
                step = step * scale if smaller else scale
            else:
                parts.append(self._get_atom_value(atom))
                step = 10.0 ** -len(atom[1].partition(".")[2]) if atom[1] else 1.0
                if atom[2]:
                    alternative_value = parts[-1]
                    parts[-1] *= self.short_scales[atom[2]]
                    step *= self.short_scales[atom[2]]
        percent = self.percent.match(text, run[-1].end())
        end = percent.end() if percent else run[-1].end()
        spelled = not any(atom[1] for atom in run)
        return Number(sum(parts), run[0].start(), end, step, bool(percent), spelled, alternative_value)
