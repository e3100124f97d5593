"""Transliteration of text that is typed in Latin letters in a language that has its own script.

A plugin provides two lists. `romanised_words` has function words as people type them. Each line of `romanised_sounds`
is a sound, or `-` for none, followed by its spellings in both scripts; the first line lists the vowels.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache

from incong.items import Post
from incong.plugins.registry import get_registry
from incong.text.language import Language

LATIN_WORD = re.compile("[a-z]+")
MIN_FUNCTION_WORD_FRACTION = 0.2
"""Needed to identify a romanised language that the context does not suggest."""
_MIN_KEY_LENGTH = 3
_MAX_VOCABULARY_SIZE = 15_000


class Romanisation:
    """The phonetic rules and romanised function words of one language."""

    def __init__(self, language: Language) -> None:
        vowels, *rows = (language.normalize(line).split() for line in language.read_data_lines("romanised_sounds"))
        self.language, self.function_words = language, language.read_word_list("romanised_words")
        self._stopwords = frozenset().union(*(other.stopwords for other in get_registry().languages.values()))
        self._sounds = {spelling: sound.strip("-") for sound, *spellings in rows for spelling in spellings}
        self._spelling_pattern = re.compile("|".join(sorted(self._sounds, key=len, reverse=True)))
        self._vowel_deletions = str.maketrans(dict.fromkeys(vowels))

    def is_used_in(self, text: str, min_fraction: float = 0.0) -> bool:
        """Return whether function words outnumber stop words in `text` and exceed `min_fraction` of its words."""
        words = LATIN_WORD.findall(text.lower())
        if self.function_words.isdisjoint(words):
            return False
        match_count = sum(word in self.function_words for word in words)
        stopword_count = sum(word in self._stopwords for word in words)
        return match_count > max(stopword_count, min_fraction * len(words)) and self.language.script_share(text) < 0.5

    def compute_phonetic_keys(self, word: str) -> tuple[str, str]:
        """Return the sounds of `word`, and its consonants alone, since vowel spellings vary the most."""
        sounds = [self._sounds[spelling] for spelling in self._spelling_pattern.findall(word)]
        key = "".join(sound for sound, previous in zip(sounds, ["", *sounds], strict=False) if sound != previous)
        return key, "~" + key.translate(self._vowel_deletions)

    def build_phonetic_index(self, words: Iterable[str]) -> dict[str, str]:
        """Map each phonetic key to the first of `words` that has it."""
        index: dict[str, str] = {}
        for word in words:
            for key in self.compute_phonetic_keys(word):
                if len(key.lstrip("~")) >= _MIN_KEY_LENGTH:
                    index.setdefault(key, word)
        return index


@cache
def get_romanisation(language: Language) -> Romanisation | None:
    """Return the romanisation of `language`, or None if its plugin defines none."""
    return Romanisation(language) if language.read_data_lines("romanised_sounds") else None


def detect_romanisation(text: str) -> Romanisation | None:
    """Return the romanisation that `text` is written in, or None."""
    for language in get_registry().languages.values():
        romanisation = get_romanisation(language)
        if romanisation and romanisation.is_used_in(text):
            # Short function words also occur in other languages, whereas two long ones are decisive.
            words = romanisation.function_words.intersection(LATIN_WORD.findall(text.lower()))
            if sum(len(word) > 3 for word in words) > 1 or romanisation.is_used_in(text, MIN_FUNCTION_WORD_FRACTION):
                return romanisation
    return None


class Transliterator:
    """Replaces each romanised word with a word of the post that sounds like it, or else with a vocabulary word."""

    def __init__(self, romanisation: Romanisation, vocabulary: Sequence[str]) -> None:
        """`vocabulary` lists words in the language's own script, in descending order of frequency."""
        self.romanisation, self.vocabulary = romanisation, vocabulary
        self._get_post_index = lru_cache(256)(self._build_post_index)
        self._get_phonetic_keys = lru_cache(50_000)(romanisation.compute_phonetic_keys)

    def transliterate_text(self, text: str, post: Post) -> str:
        """Return `text` with its Latin words replaced. Function words and unmatched words are removed."""
        post_index = self._get_post_index(post)
        return LATIN_WORD.sub(lambda match: self._transliterate_word(match[0], post_index), text.lower())

    def find_post_words(self, text: str, post: Post) -> list[str]:
        """Return the words of `post` that sound like a word of `text` in the other script, such as loanwords."""
        language, post_index = self.romanisation.language, self._get_post_index(post)
        return [
            match
            for word in language.tokens(text.lower())
            for key in dict.fromkeys((*self._get_phonetic_keys(word), *self._get_phonetic_keys(language.stem(word))))
            if (match := post_index.get(key)) and match.isascii() != word.isascii()
        ]

    def _transliterate_word(self, word: str, post_index: dict[str, str]) -> str:
        if word in self.romanisation.function_words:
            return ""
        key, consonant_key = self._get_phonetic_keys(word)
        # A key without its last letters matches the word without its case suffix.
        prefixes = (key[:-length] for length in (1, 2, 3) if len(key) - length > _MIN_KEY_LENGTH)
        candidates = [
            *map(post_index.get, (key, *prefixes, consonant_key)),
            *map(self._vocabulary_index.get, (key, consonant_key)),
        ]
        return next(filter(None, candidates), "")

    def _build_post_index(self, post: Post) -> dict[str, str]:
        language = self.romanisation.language
        words = dict.fromkeys(language.tokens(" ".join(post)))
        return self.romanisation.build_phonetic_index([*words, *map(language.stem, words)])

    @cached_property
    def _vocabulary_index(self) -> dict[str, str]:
        words = self.vocabulary[:_MAX_VOCABULARY_SIZE]
        return self.romanisation.build_phonetic_index(word for word in words if word[0].isalpha())
