"""Removal of the headline from the body, where scrapers often leave it and it would count as its own evidence."""

import regex

from incong.text.language import Language
from incong.text.outlets import strip_outlet

_NON_ALPHANUMERIC = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_MAX_LENGTH_DIFFERENCE = 8
_MAX_OUTLET_SUFFIX_LENGTH = 45


class HeadlineDuplicateFilter:
    """Removes copies of `headline`, which is in `language` and from `outlet`, from paragraphs."""

    def __init__(self, headline: str, language: Language, outlet: str | None = None) -> None:
        self._language, self._outlet, self._length = language, outlet, len(headline)
        self._normalized = language.normalize(headline).lower()
        self._alphanumerics = _NON_ALPHANUMERIC.sub("", self._normalized)
        self._separators = f" \u3000.!?:{language.full_stops}"

    def remove_duplicate(self, paragraph: str, is_opening: bool) -> str:
        """Return "" if `paragraph` is the headline; if it `is_opening`, also remove a leading copy of the headline."""
        max_excess = _MAX_OUTLET_SUFFIX_LENGTH if is_opening else _MAX_LENGTH_DIFFERENCE
        if -_MAX_LENGTH_DIFFERENCE <= len(paragraph) - self._length <= max_excess:
            text = strip_outlet(paragraph.strip(), self._language, self._outlet)
            if _NON_ALPHANUMERIC.sub("", self._language.normalize(text).lower()) == self._alphanumerics:
                return ""
        if is_opening and len(paragraph) > self._length:
            prefix, rest = paragraph[: self._length], paragraph[self._length :]
            # A lead may start with the headline's words and continue; a duplicate is followed by a new sentence.
            starts_sentence = rest[0] in self._separators and not rest[:3].strip().islower()
            if starts_sentence and self._language.normalize(prefix).lower() == self._normalized:
                return rest.lstrip(self._separators)
        return paragraph
