"""Headline edits that falsify, and others that do not, so that an edit alone does not predict the label."""

import re
import unicodedata
from collections.abc import Callable
from functools import cached_property
from random import Random

from incong.items import Article
from incong.text.language import Language
from incong.text.numbers import Number
from incong.text.relations import RelationTable
from incong.text.spans import Spans

FALSE_KINDS = ("number", "name", "contradiction", "overstatement")


class HeadlinePerturber:
    def __init__(self, article: Article, language: Language, rng: Random) -> None:
        self.article, self.language, self.rng = article, language, rng
        self.headline = Spans(article.headline, language)
        self.body = language.normalize(" ".join(article.paragraphs[:12]))

    def falsify_headline(self, donor: Article) -> tuple[str, str] | None:
        """Return one of `FALSE_KINDS` and a false headline, or None if no edit applies. `donor` supplies names."""
        edits: list[tuple[str, Callable[[], str | None]]] = [
            ("number", self._replace_number),
            ("contradiction", lambda: self._replace_by_related(self.language.relations.antonyms, in_story=True)),
            ("contradiction", self._toggle_negation),
            ("overstatement", lambda: self._drop_word(self.language.hedges) or self._strengthen_word()),
        ]
        self.rng.shuffle(edits)
        edits.insert(self.rng.randint(0, len(edits)), ("name", lambda: self._replace_name(donor)))
        return next(((kind, headline) for kind, edit in edits if (headline := edit())), None)

    def reword_headline(self) -> str | None:
        """Return an edited headline that is still true, or None if no edit applies."""
        edits = [
            self._round_number,
            lambda: self._replace_by_related(self.language.relations.synonyms, in_story=False),
            self._drop_edge_word,
        ]
        return next(filter(None, (edit() for edit in edits[self.rng.random() < 0.2 :])), None)

    @cached_property
    def _story_words(self) -> list[str]:
        return self.language.tokens(self.body)

    @cached_property
    def _story_stems(self) -> set[str]:
        return {self.language.stem(word.lower()) for word in set(self._story_words)}

    def _choose_word(self, predicate: Callable[[str], object]) -> int | None:
        indices = [index for index, word in enumerate(self.headline.words) if predicate(word)]
        return self.rng.choice(indices) if indices else None

    def _is_in_story(self, word: str) -> bool:
        return self.language.stem(word.lower()) in self._story_stems

    def _replace_by_related(self, table: RelationTable, in_story: bool) -> str | None:
        def get_related(word: str) -> list[str]:
            return table.get(self.language.stem(word.lower()), [])

        if (
            index := self._choose_word(lambda word: get_related(word) and (not in_story or self._is_in_story(word)))
        ) is None:
            return None
        return self.headline.replace_word(index, self.rng.choice(get_related(self.headline.words[index])))

    def _strengthen_word(self) -> str | None:
        return self._replace_by_related(self.language.relations.stronger, in_story=True)

    def _drop_word(self, word_list: frozenset[str]) -> str | None:
        index = self._choose_word(lambda word: word.lower() in word_list)
        return None if index is None else self.headline.replace_word(index, "")

    def _drop_edge_word(self) -> str | None:
        protected = self.language.negations | self.language.hedges
        ends = [
            index for index in (0, len(self.headline.words) - 1) if self.headline.words[index].lower() not in protected
        ]
        return self.headline.replace_word(self.rng.choice(ends), "") if ends and len(self.headline.words) > 5 else None

    def _toggle_negation(self) -> str | None:
        if any(word.lower() in self.language.negations for word in self.headline.words):
            return self._drop_word(self.language.negations)
        return self.language.negate(self.headline.normalized) if self.rng.random() < 0.4 else None

    def _replace_name(self, donor: Article) -> str | None:
        candidates = self._find_names(self.headline.words, self._story_words)
        candidates = [name for name in candidates if self._is_in_story(name)]
        replacements = self._find_names(
            self.language.tokens(donor.headline), self.language.tokens(" ".join(donor.paragraphs[:3]))
        )
        replacements = [
            name for name in replacements if not self._is_in_story(name) and name not in self.headline.words
        ]
        if not candidates or not replacements:
            return None
        return self.headline.replace_word(
            self.headline.words.index(self.rng.choice(candidates)), self.rng.choice(replacements)
        )

    def _find_names(self, headline: list[str], story: list[str]) -> list[str]:
        """Where spelling marks no names, a headline's first word stands in: it is usually a place or a person."""
        named = {word.lower() for word in story if self.language.is_name(word)}
        names = named - {word for word in story if not self.language.is_name(word)} - self.language.stopwords
        matches = [word for word in headline if word.lower() in names] if named else headline[:1]
        return [word for word in matches if word[0].isalpha()]

    def _find_supported_numbers(self) -> tuple[list[Number], list[Number]]:
        """Return the headline's numbers in digits that the story supports, and the story's numbers."""
        candidates = [
            number for number in self.language.find_numbers(self.headline.normalized) if not number.is_spelled
        ]
        story_numbers = self.language.find_numbers(self.body) if candidates else []
        return [
            number
            for number in candidates
            if any(number.equals(other) or number.is_rounding_of(other) for other in story_numbers)
        ], story_numbers

    def _replace_number(self) -> str | None:
        candidates, _ = self._find_supported_numbers()
        if not candidates:
            return None
        number = self.rng.choice(candidates)
        if number.is_year:
            return self._rewrite_digits(number, lambda value: value + self.rng.choice((-5, -3, -2, 2, 3)))
        factor = self.rng.choice((0.1, 0.3, 0.5, 0.7, 1.4, 1.7, 2, 3, 5, 10))
        return self._rewrite_digits(number, lambda value: value * factor if value > 4 else value * max(2, factor) + 1)

    def _round_number(self) -> str | None:
        candidates = [
            number
            for number in self._find_supported_numbers()[0]
            if not number.is_year and number.value >= 100 * number.precision
        ]
        return self._rewrite_digits(candidates[0], lambda value: float(f"{value:.2g}")) if candidates else None

    def _rewrite_digits(self, number: Number, change: Callable[[float], float]) -> str | None:
        digits = re.compile(r"\d[\d,]*(?:\.(\d+))?(?<!,)").search(self.headline.normalized, number.start, number.end)
        if not digits:
            return None
        text = f"{change(float(digits[0].replace(',', ''))):{',' * (',' in digits[0])}.{len(digits[1] or '')}f}"
        first = self.headline.get_original_text(digits.start(), digits.end())[0]
        zero = ord(first) - unicodedata.decimal(first, ord(first) - ord("0"))
        text = text.translate({ord("0") + value: zero + value for value in range(10)})
        edited = self.headline.replace_span(digits.start(), digits.end(), text)
        return edited if edited != self.article.headline else None
