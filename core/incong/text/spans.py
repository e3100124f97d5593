"""Mapping of offsets in normalised text to the original text."""

from bisect import bisect_right
from functools import cached_property

from incong.text.language import Language


class Spans:
    """The raw `text`, its form normalised by `language`, and its `words` (by default, the language's tokens)."""

    def __init__(self, text: str, language: Language, words: list[str] | None = None) -> None:
        self.text, self.language = text, language
        self.normalized = language.normalize(text)
        self.words = language.tokens(text) if words is None else words

    @cached_property
    def word_spans(self) -> list[tuple[int, int]]:
        """The start and end offsets of each word in the normalised text."""
        spans, end = [], 0
        for word in self.words:
            start = self.normalized.find(word, end)
            spans.append((start, end := start + len(word)) if start >= 0 else (end, end))
        return spans

    def get_original_text(self, start: int, end: int) -> str:
        """Return the original text between the normalised offsets `start` and `end`."""
        return self.text[self._map_offset(start) : self._map_offset(end)]

    def replace_span(self, start: int, end: int, replacement: str) -> str:
        """Return the original text with `replacement` between the normalised offsets `start` and `end`."""
        before, after = self.text[: self._map_offset(start)], self.text[self._map_offset(end) :]
        return (before + replacement + (after if replacement else after.removeprefix(" "))).strip()

    def replace_word(self, index: int, replacement: str) -> str:
        """Return the original text with `replacement` for the word at `index`, in that word's letter case."""
        word = self.words[index]
        if replacement.islower() and word[0].isupper():
            replacement = replacement.upper() if self.text.isupper() else replacement.capitalize()
        return self.replace_span(*self.word_spans[index], replacement)

    def _map_offset(self, index: int) -> int:
        """Return the length of the longest prefix of the text that normalises to `index` characters."""
        if self.text == self.normalized:
            return index
        prefix_lengths = range(len(self.text) + 1)
        return bisect_right(prefix_lengths, index, key=lambda end: len(self.language.normalize(self.text[:end]))) - 1
