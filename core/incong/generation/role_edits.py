"""False headlines that use only the story's own words: a number, actor or speaker in the wrong role."""

import re
from collections.abc import Callable
from random import Random

from incong.items import Article
from incong.text.language import Language
from incong.text.spans import Spans

ROLE_KINDS = ("role", "actor_swap", "misattribution")
_OPENING_PARAGRAPHS = 4
_MIN_WORDS_BETWEEN_ACTORS = 1


def perturb_roles(article: Article, language: Language, rng: Random) -> tuple[str, str] | None:
    """Return one of `ROLE_KINDS` and a false headline for `article`, or None if no edit applies."""
    headline = Spans(article.headline, language)
    opening = language.normalize(" ".join(article.paragraphs[:_OPENING_PARAGRAPHS]))
    edits: list[tuple[str, Callable[[Spans, str, Random], str | None]]] = list(
        zip(ROLE_KINDS, (_exchange_numbers, _swap_actors, _replace_actor), strict=True)
    )
    rng.shuffle(edits)
    return next(((kind, text) for kind, edit in edits if (text := edit(headline, opening, rng))), None)


def _exchange_numbers(headline: Spans, opening: str, rng: Random) -> str | None:
    """Replace a headline number by one that the story gives for something else."""
    story_numbers = [number for number in headline.language.find_numbers(opening) if not number.is_spelled]
    candidates = [
        (claimed, other)
        for claimed in headline.language.find_numbers(headline.normalized)
        if not claimed.is_spelled and not claimed.is_year and any(map(claimed.equals, story_numbers))
        for other in story_numbers
        if other.percent == claimed.percent and not other.is_year
        if 1.3 < max(claimed.value, other.value) / max(0.01, min(claimed.value, other.value)) < 50
    ]
    if not candidates:
        return None
    claimed, other = rng.choice(candidates)
    return headline.replace_span(claimed.start, claimed.end, opening[other.start : other.end])


def _swap_actors(headline: Spans, opening: str, rng: Random) -> str | None:
    """Exchange the headline's first word with a later name that a verb separates from it."""
    words, stopwords = headline.words, headline.language.stopwords
    names = {name for run in _find_name_runs(opening, headline.language) for name in run}
    is_name = [word in names for word in words] + [False]
    if not is_name[0] or is_name[1]:
        return None
    candidates = [
        index
        for index in range(1 + _MIN_WORDS_BETWEEN_ACTORS, len(words))
        if is_name[index] and not is_name[index - 1] and not is_name[index + 1] and words[index] != words[0]
        if all(word.isalpha() and word.lower() not in stopwords for word in (words[1], words[index - 1]))
    ]
    if not candidates:
        return None
    index = rng.choice(candidates)
    return Spans(headline.replace_word(index, words[0]), headline.language).replace_word(0, words[index])


def _replace_actor(headline: Spans, opening: str, rng: Random) -> str | None:
    """Give the act of the headline's subject to another person whom the story names in full."""
    full_names = [run for run in _find_name_runs(opening, headline.language) if len(run) > 1]
    if not headline.words or not any(headline.words[0] == run[-1] for run in full_names):
        return None
    others = sorted({run[-1] for run in full_names if set(run).isdisjoint(headline.words)})
    return headline.replace_word(0, rng.choice(others)) if others else None


def _find_name_runs(text: str, language: Language) -> list[list[str]]:
    """Return the runs of consecutive names in `text`. A language whose spelling marks no names has none."""
    words = language.tokens(text)
    common = {word for word in words if not language.is_name(word)} | language.stopwords
    mask = "".join(
        "n" if word[0].isalpha() and language.is_name(word) and word.lower() not in common else " " for word in words
    )
    return [words[run.start() : run.end()] for run in re.finditer("n+", mask)]
