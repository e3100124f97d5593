"""Boilerplate: the bylines, captions, teasers, links and footers that scrapers leave in a body."""

from incong.text.language import Language, has_letters
from incong.text.markup import is_embedded_post, is_source_code, remove_links

_END_CUE_WINDOW = 48


def is_boilerplate(paragraph: str, language: Language, at_edge: bool) -> bool:
    """Return whether `paragraph` is boilerplate in `language`.

    Footer phrases also occur in stories, so they count only if the paragraph is `at_edge` (near the start or end of
    the body) and reports nobody's speech. An advertisement is never boilerplate, since it must be scored.
    """
    if is_source_code(paragraph) or (is_embedded_post(paragraph) and language.script_share(paragraph) < 0.1):
        return True
    if len(paragraph) > 1.5 * language.paragraph_length:
        return False
    cues = language.cues.compiled
    text = language.normalize(paragraph).lower()
    is_marked = (
        cues["furniture_start"].match(text)
        or cues["furniture_end"].search(text, max(0, len(text) - _END_CUE_WINDOW))
        or cues["byline"].fullmatch(paragraph)
        or (at_edge and cues["footer"].search(text) and not cues["reported_speech"].search(text))
        or is_link(paragraph, language)
    )
    return bool(is_marked) and not cues["advert"].search(text)


def is_link(paragraph: str, language: Language) -> bool:
    """Return whether `paragraph` is a URL with at most a short label, rather than a sentence in `language`."""
    label = remove_links(paragraph)
    if len(label) == len(paragraph):
        return False
    label = label.strip()
    return not has_letters(label) or (len(label) < language.paragraph_length / 5 and not language.ends_sentence(label))
