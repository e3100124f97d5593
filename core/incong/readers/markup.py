"""Conversion of HTML fragments, as feeds and content management systems store them, to text."""

import re
from collections.abc import Mapping

_BREAK_TAG = re.compile(r"</(?:p|div)>|<br\s*/?>", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")  # WordPress separates paragraphs by blank lines, among its tags.
_BLOCK_TAGS = {"p", "div", "br", "li", "tr", "blockquote", "figure", "pre", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
# A caption describes its image, so it would be reported as an off-topic paragraph.
_SKIPPED_TAGS = {"script", "style", "figcaption"}
_CAPTION_CLASSES = {"caption", "wp-caption-text", "wp-element-caption", "image-caption"}
_ENCLOSING_SHORTCODE = re.compile(r"\[(caption|wp_caption|embed)\b(?:(?!\[\1\b).)*?\[/\1\]", re.DOTALL)
# Requires an attribute or a known name, so that editorial brackets such as [sic] remain.
_SHORTCODE_TAG = re.compile(
    r"""\[(?:[a-z][\w-]*+\s++[\w-]++=[^\[\]]*+|/[a-z][\w-]*+|(?:vc|et_pb|fusion)_\w++|gallery|playlist)\]"""
)


def is_markup(text: str) -> bool:
    """Return whether `text` is HTML, as opposed to prose that mentions a tag."""
    if "<" not in text:
        return False
    if not (first_tag := _BREAK_TAG.search(text)):
        return "[/caption]" in text
    return text.lstrip().startswith(("<", "[caption")) or _BREAK_TAG.search(text, first_tag.end()) is not None


def convert_markup_to_text(markup: str) -> str:
    """Return the text of the HTML `markup` without captions or shortcodes, with a blank line between paragraphs."""
    from lxml import etree

    parser = etree.HTMLParser(target=_ParagraphCollector(), huge_tree=True)
    parser.feed("<body>" + _SHORTCODE_TAG.sub("", _ENCLOSING_SHORTCODE.sub("\n\n", markup)))
    return parser.close()


class _ParagraphCollector:
    """An lxml parser target. It builds no tree, so the parser's depth limit cannot truncate the text."""

    def __init__(self) -> None:
        self.fragments: list[str] = []
        self.skipped_depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._append_separator(tag)
        if self.skipped_depth or tag in _SKIPPED_TAGS or _CAPTION_CLASSES & set(attributes.get("class", "").split()):
            self.skipped_depth += 1

    def end(self, tag: str) -> None:
        self.skipped_depth = max(0, self.skipped_depth - 1)
        self._append_separator(tag)

    def data(self, text: str) -> None:
        if not self.skipped_depth:
            self.fragments.append(text)

    def close(self) -> str:
        paragraphs = (" ".join(block.split()) for block in _BLANK_LINE.split("".join(self.fragments)))
        return "\n\n".join(filter(None, paragraphs))

    def _append_separator(self, tag: str) -> None:
        self.fragments.append("\n\n" if tag in _BLOCK_TAGS else " " if tag in ("td", "th") else "")
