"""The number rule: a headline quantity that the story plainly gives otherwise, or gives only as a sum."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, takewhile

from incong.text.language import Language, has_letters
from incong.verifier.evidence import Sentence, StoryIndex
from incong.verifier.quantities import Quantity, find_quantities

_MIN_COVERAGE = 0.5
"""The fraction of the headline's terms that the conflicting sentence must hold."""
_MAX_CLAIMED_QUANTITIES, _MAX_ADDENDS, _MAX_SENTENCES = 10, 12, 2000
_WORDS_BEFORE, _WORDS_AFTER = 1, 3
_MAX_RATIO = 2000
"""Quantities further apart than this measure different things."""


@dataclass(frozen=True)
class NumberConflict:
    claimed: Quantity
    stated: Quantity
    sentence: Sentence


@dataclass
class NumberCheck:
    conflict: NumberConflict | None = None
    sums: list[tuple[Quantity, tuple[Quantity, ...]]] = field(default_factory=list)
    """Each claimed quantity that the story gives as a sum or in another notation, with the story's parts."""


def check_numbers(claim: str, index: StoryIndex) -> NumberCheck:
    """Compare the quantities in the normalised `claim` with those of the story in `index`."""
    language, check = index.language, NumberCheck()
    claimed_quantities = find_quantities(claim, language)[:_MAX_CLAIMED_QUANTITIES]
    measurements = [quantity for quantity in claimed_quantities if quantity.is_measurement]
    if not claimed_quantities or len(index.sentences) > _MAX_SENTENCES:
        return check
    quantities = {text: find_quantities(language.normalize(text.text), language) for text in index.sentences}
    story = [quantity for group in quantities.values() for quantity in group]
    evidence = [(sentence, quantity) for sentence in index.select_evidence(claim) for quantity in quantities[sentence]]
    claim_terms = _find_terms(language.tokens(claim), language)
    for claimed in claimed_quantities:
        if restated := next((stated for stated in story if _is_other_notation(claimed, stated)), None):
            check.sums.append((claimed, (restated,)))
    for claimed in measurements:
        if any(_is_same_value(claimed, stated) for stated in story):
            continue
        peers = [(sentence, stated) for sentence, stated in evidence if stated.unit == claimed.unit]
        operands = [stated for _, stated in peers if stated.number and not stated.is_negative][:_MAX_ADDENDS]
        if addends := _find_addends(claimed, operands):
            check.sums.append((claimed, addends))
            continue
        if _is_difference(claimed, operands):
            continue
        for sentence, stated in peers:
            coverage = len(claim_terms & _find_terms(language.tokens(stated.text), language)) / max(1, len(claim_terms))
            is_unclaimed = not any(_is_same_value(other, stated) for other in claimed_quantities)
            if coverage >= _MIN_COVERAGE and is_unclaimed and _is_rival(claimed, stated, language):
                check.conflict = check.conflict or NumberConflict(claimed, stated, sentence)
    return check


def _is_same_value(claimed: Quantity, stated: Quantity) -> bool:
    """The sign of a percentage or an amount is often a verb, as in "fell 5%", so the verifier judges those."""
    return claimed.agrees_with(stated) and (claimed.is_negative == stated.is_negative or claimed.unit != "")


def _is_other_notation(claimed: Quantity, stated: Quantity) -> bool:
    """Return whether the two are equal only through an alternative value, as a year in two calendars is."""
    return bool(claimed.number and stated.number and claimed.low != stated.low and claimed.number.equals(stated.number))


def _find_addends(claimed: Quantity, operands: Sequence[Quantity]) -> tuple[Quantity, ...]:
    for size in (2, 3, 4):
        for addends in combinations(operands, size) if claimed.number else ():
            if math.isclose(sum(addend.low for addend in addends), claimed.low):
                return addends
    return ()


def _is_difference(claimed: Quantity, operands: Sequence[Quantity]) -> bool:
    return any(math.isclose(abs(first.low - second.low), claimed.low) for first, second in combinations(operands, 2))


def _is_rival(claimed: Quantity, stated: Quantity, language: Language) -> bool:
    """Return whether `stated` measures the same thing as `claimed` and excludes it."""
    if not stated.is_measurement or (claimed.bound > 0 and stated.low >= claimed.low):
        return False
    if max(claimed.low, stated.low) > _MAX_RATIO * max(1, min(claimed.low, stated.low)):
        return False
    if claimed.number is None and stated.low > claimed.high:  # "Hundreds" understates 5,000, but is not false.
        return False
    claimed_before, claimed_after = _find_neighbours(claimed, language)
    stated_before, stated_after = _find_neighbours(stated, language)
    # A verb precedes its object directly, as in "injured 5", but may follow its subject's noun: "5 workers injured".
    return bool(
        {*stated_before} & {*claimed_before, *claimed_after[:1]} or {*stated_after} & {*claimed_before, *claimed_after}
    )


def _find_neighbours(quantity: Quantity, language: Language) -> tuple[list[str], list[str]]:
    """Return the terms before and after `quantity` within its clause, the nearest first."""

    def take_terms(words: Iterable[str]) -> list[str]:
        clause = map(str.lower, takewhile(lambda word: has_letters(word) or word in "$£€-−°", words))
        return [language.stem(word) for word in clause if has_letters(word) and word not in language.stopwords]

    before = take_terms(reversed(language.tokens(quantity.text[: quantity.start])))
    return before[:_WORDS_BEFORE], take_terms(language.tokens(quantity.text[quantity.end :]))[:_WORDS_AFTER]


def _find_terms(words: Iterable[str], language: Language) -> set[str]:
    return {
        language.stem(word) for word in map(str.lower, words) if has_letters(word) and word not in language.stopwords
    }
