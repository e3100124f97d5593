"""Detection of round-ups and live blogs, whose headline describes no single story."""

import math
import re
from collections.abc import Sequence
from itertools import combinations, pairwise

from incong.text.language import Language

_TIMESTAMP = re.compile(r"[\[(]?([01]?\d|2[0-3])(?::|\.(?=\d\d ?(?:[ap]\.?m\b|[:–—-]|$)))([0-5]\d)(?!\d)")
_LIST_MARKER = re.compile(r"[-*•·●◆■★]|\d\d?[.)、](?!\d)")
_MIN_TIMESTAMPS = 3
_MIN_SECTIONS = 3
_MAX_STORY_PARAGRAPHS = 40
_MIN_LINK_SIMILARITY = 0.14
_MIN_MAIN_TOPIC_FRACTION = 0.7


def is_roundup(headline: str, paragraphs: Sequence[str], language: Language) -> bool:
    """Return whether `headline` and `paragraphs` in `language` form a round-up or live blog.

    Round-ups are not checked, so two independent signs are required: a `roundup` cue in the headline with a body of
    several entries or topics, or timestamped entries that run newest first. A headline that is only the cue and a date
    makes no claim, so it needs no second sign.
    """
    times = [60 * int(match[1]) + int(match[2]) for text in paragraphs if (match := _TIMESTAMP.match(text))]
    if not language.has_cue("roundup", headline):
        if len(times) <= max(_MIN_TIMESTAMPS, len(paragraphs) / 8):
            return False
        is_newest_first = sum(later > earlier for later, earlier in pairwise(times)) >= 0.75 * (len(times) - 1)
        return is_newest_first or (len(times) >= 0.75 * len(paragraphs) and _has_several_topics(paragraphs, language))
    section_count = sum(_starts_section(text, language) for text in paragraphs)
    return (
        len(times) >= _MIN_TIMESTAMPS
        or section_count >= _MIN_SECTIONS
        or len(paragraphs) > _MAX_STORY_PARAGRAPHS
        or _is_only_label(headline, language)
        or _has_several_topics(paragraphs, language)
    )


def _is_only_label(headline: str, language: Language) -> bool:
    remainder = language.cues.compiled["roundup"].sub(" ", language.normalize(headline).lower())
    months = tuple(language.normalize(spelling) for spellings in language.months for spelling in spellings)
    words = {word for word in language.tokens(remainder) if word[0].isalpha()} - language.stopwords
    return all(word.startswith(months) for word in words)


def _starts_section(paragraph: str, language: Language) -> bool:
    is_heading = len(paragraph) < language.paragraph_length / 5 and not language.ends_sentence(paragraph)
    return is_heading or _LIST_MARKER.match(paragraph) is not None


def _has_several_topics(paragraphs: Sequence[str], language: Language) -> bool:
    """Cluster the paragraphs by single linkage on shared stems, and test whether no cluster dominates."""
    if len(paragraphs) == 1:
        paragraphs = language.sentences(paragraphs[0])
    stems = [language.extract_content_stems(text) for text in paragraphs[:_MAX_STORY_PARAGRAPHS]]
    clusters = list(range(len(stems)))
    for first, second in combinations(range(len(stems)), 2):
        min_shared = _MIN_LINK_SIMILARITY * math.sqrt(len(stems[first]) * len(stems[second]))
        if len(stems[first] & stems[second]) > min_shared:
            clusters = [clusters[first] if cluster == clusters[second] else cluster for cluster in clusters]
    return len(stems) > 2 and max(map(clusters.count, clusters)) < _MIN_MAIN_TOPIC_FRACTION * len(stems)
