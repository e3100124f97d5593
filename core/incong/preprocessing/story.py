"""Extraction of the text that models read: the headline and the story, without the page's boilerplate."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from incong.items import Article
from incong.preprocessing.headline_duplicates import HeadlineDuplicateFilter
from incong.preprocessing.roundups import is_roundup
from incong.results import Status
from incong.text.boilerplate import is_boilerplate, is_link
from incong.text.language import Language, has_letters
from incong.text.markup import has_truncation_marker, remove_markup
from incong.text.outlets import strip_outlet

_EDGE_PARAGRAPH_COUNT = 3
_MIN_PROSE_FRACTION = 0.6
_MAX_LISTED_PARAGRAPHS = 12


@dataclass
class Story:
    article: Article
    """The headline and paragraphs that a model reads."""
    paragraph_indices: list[int]
    """The index of each of those paragraphs in the original article."""
    status: Status = "ok"
    roundup: bool = False
    notes: list[str] = field(default_factory=list)
    """Messages for the user, which name all text that is not checked."""


def find_story(article: Article, language: Language) -> Story:
    """Return the story in `article`, by the cues of `language`, with a status that says whether it can be checked."""
    full_headline = remove_markup(article.headline).strip()
    headline = strip_outlet(full_headline, language, article.outlet)
    body = _BodyFilter(headline, article, language)
    paragraphs = body.story_paragraphs
    labels = article.paragraph_labels and [article.paragraph_labels[index] for index in paragraphs]
    story = Story(
        replace(article, headline=headline, paragraphs=[*paragraphs.values()], paragraph_labels=labels), [*paragraphs]
    )
    if content := body.describe_non_story():
        story.status = "no_story"
        story.notes.append(f"The body holds no story, only {content}.")
    elif body.story_length < language.paragraph_length / 8 or not has_letters(headline):
        story.status = "too_short"
        story.notes.append(f"The {'story' if has_letters(headline) else 'headline'} is too short to check.")
    elif is_roundup(headline, article.paragraphs, language):
        story.roundup = True
        story.notes.append("This is a round-up or live blog. It covers several stories, so it was not checked.")
    else:
        if suffix := full_headline[len(headline) :].strip():
            story.notes.append(f"The end of the headline, “{suffix}”, names an outlet or section and was not checked.")
        story.notes += body.describe_unchecked_text()
    return story


class _BodyFilter:
    """Separates the story paragraphs of `article`, keyed by index, from its boilerplate and access notices."""

    def __init__(self, headline: str, article: Article, language: Language) -> None:
        self._headline, self._paragraphs, self._language = headline, article.paragraphs, language
        self.story_paragraphs: dict[int, str] = {}
        self._trimmed_indices: list[int] = []
        duplicates = HeadlineDuplicateFilter(headline, language, article.outlet)
        inline_boilerplate = language.cues.compiled["inline_boilerplate"]
        for index, paragraph in enumerate(article.paragraphs):
            text, removed_count = inline_boilerplate.subn("", remove_markup(paragraph))
            text = duplicates.remove_duplicate(text, is_opening=len(self.story_paragraphs) < 2)
            if has_letters(text) and not self._is_boilerplate(text, index):
                self.story_paragraphs[index] = text.strip() if removed_count else text
                self._trimmed_indices += [index] * bool(removed_count)
        self._has_notice = self._remove_notices()

    @property
    def story_length(self) -> int:
        return sum(map(len, self.story_paragraphs.values()))

    def describe_non_story(self) -> str | None:
        """Return a noun phrase for what the body holds in place of a story, or None if it holds a story."""
        paragraph_length = self._language.paragraph_length
        if self._is_truncated and self.story_length < 2 * paragraph_length:
            return "a truncated teaser"
        if self._has_notice and self.story_length < 3 * paragraph_length:
            story_stems = self._language.extract_content_stems(" ".join(self.story_paragraphs.values()))
            if not self._headline_stems & story_stems:
                return "a paywall or cookie notice"
        if self.story_paragraphs:
            return None
        if any(is_link(paragraph, self._language) for paragraph in self._paragraphs):
            return "a link"
        return "the headline again, a byline or other boilerplate"

    def describe_unchecked_text(self) -> list[str]:
        """Return notes that name the text which models do not read."""
        notes = []
        removed_indices = [
            index
            for index, paragraph in enumerate(self._paragraphs)
            if index not in self.story_paragraphs and has_letters(paragraph)
        ]
        if removed_indices:
            notes.append(f"Not checked, as boilerplate or a copy of the headline: {_format_indices(removed_indices)}.")
        if self._trimmed_indices:
            notes.append(f"Not checked: a teaser or page label inside {_format_indices(self._trimmed_indices)}.")
        if self._is_truncated:
            notes.append("The body is truncated, so the rest of the story was not checked.")
        elif self._paragraphs[-1].endswith(("…", "...")) and has_letters(self._paragraphs[-1]):
            notes.append("The body ends with an ellipsis. If it is an excerpt, the rest of the story was not checked.")
        return notes

    def _is_boilerplate(self, text: str, index: int) -> bool:
        at_edge = index < _EDGE_PARAGRAPH_COUNT or index >= len(self._paragraphs) - _EDGE_PARAGRAPH_COUNT
        if is_boilerplate(text, self._language, at_edge):
            # A footer phrase in a paragraph about the headline's subject is part of the story.
            return is_boilerplate(text, self._language, at_edge=False) or not self._overlaps_headline(text)
        # A teaser has the form of a headline, which is evidence only after the lead of a body of full sentences.
        return (
            bool(self.story_paragraphs)
            and self._language.cues.compiled["teaser"].fullmatch(text) is not None
            and self._is_prose
            and not self._language.has_cue("advert", text)
        )

    def _remove_notices(self) -> bool:
        """Remove paywall and cookie notices from `story_paragraphs`, and return whether there were any."""
        paragraphs, language = self.story_paragraphs, self._language
        # A notice may fill a short body. In a long one it can only be a short first or last paragraph.
        is_short = self.story_length < 4 * language.paragraph_length or len(paragraphs) < 3
        max_length = language.paragraph_length * (8 if is_short else 1)
        notice_indices = [
            index
            for index in (paragraphs if is_short else (min(paragraphs), max(paragraphs)))
            if len(paragraphs[index]) < max_length
            and language.has_cue("notice", paragraphs[index])
            and not language.has_cue("reported_speech", paragraphs[index])
            and not self._overlaps_headline(paragraphs[index])
        ]
        for index in notice_indices:
            del paragraphs[index]
        return bool(notice_indices)

    def _overlaps_headline(self, text: str) -> bool:
        shared_stems = self._headline_stems & self._language.extract_content_stems(text)
        return len(shared_stems) >= max(1, len(self._headline_stems) / 3)

    @cached_property
    def _headline_stems(self) -> set[str]:
        return self._language.extract_content_stems(self._headline)

    @cached_property
    def _is_prose(self) -> bool:
        return sum(map(self._language.ends_sentence, self._paragraphs)) >= _MIN_PROSE_FRACTION * len(self._paragraphs)

    @cached_property
    def _is_truncated(self) -> bool:
        """Whether the story's last paragraph, or the boilerplate after it, ends as an excerpt does."""
        last_index = max(self.story_paragraphs, default=0)
        ending = ""
        for paragraph in self._paragraphs[last_index : last_index + _EDGE_PARAGRAPH_COUNT]:
            ending = f"{ending} {remove_markup(paragraph)}"[-80:]
            if has_truncation_marker(ending) or self._language.has_cue("truncation", ending):
                return True
        return False


def _format_indices(indices: list[int]) -> str:
    numbers = ", ".join(str(index + 1) for index in indices[:_MAX_LISTED_PARAGRAPHS])
    remainder = f" and {len(indices) - _MAX_LISTED_PARAGRAPHS} more" if len(indices) > _MAX_LISTED_PARAGRAPHS else ""
    return f"paragraph{'s' * (len(indices) > 1)} {numbers}{remainder}"
