"""Streamed XML: WordPress exports (WXR), and flat item lists such as those of Scrapy and pandas."""

import html
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from incong.errors import IncongError
from incong.readers.charsets import list_markup_encodings
from incong.readers.columns import ColumnMapper
from incong.readers.markup import convert_markup_to_text
from incong.readers.schema import Record
from incong.readers.stream import Stream

log = logging.getLogger(__name__)
# XML forbids these, but WordPress and Scrapy copy them from the text.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_CONTENT_TAG = "{http://purl.org/rss/1.0/modules/content/}encoded"
# Listed by exclusion, since many sites store their stories under a custom post type.
_INTERNAL_POST_TYPE = re.compile(
    r"attachment|nav_menu_item|revision|custom_css|customize_changeset|oembed_cache|user_request|(?:wp|wpcf7|acf)[_-].*"
)


def read_wxr_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield the posts and pages of the WordPress export `stream`, and log the number of other items."""
    skipped_counts = Counter[str]()
    outlet, position = None, 0
    for element in _iter_elements(stream, depth=2):
        if element.tag == "title":
            outlet = element.text
        if element.tag != "item":
            continue
        position += 1
        post_type, status = element.findtext("{*}post_type", "post"), element.findtext("{*}status")
        if _INTERNAL_POST_TYPE.fullmatch(post_type) or status in ("trash", "auto-draft"):
            skipped_counts[status if status in ("trash", "auto-draft") else post_type] += 1
            continue
        article = {
            "id": element.findtext("{*}post_id"),
            "headline": html.unescape(element.findtext("title", "")).strip(),
            "body": convert_markup_to_text(element.findtext(_CONTENT_TAG, "")),
            "date": element.findtext("{*}post_date") or element.findtext("pubDate"),
            "outlet": outlet,
            "url": element.findtext("link"),
        }
        yield Record(mapper.rename_fields(article), position)
    if skipped_counts:
        counts = ", ".join(f"{count:,} {kind[:40]!r}" for kind, count in skipped_counts.most_common(10))
        log.warning("Skipped the items of %s that are not posts or pages: %s.", stream.name, counts)


def read_xml_records(stream: Stream, mapper: ColumnMapper) -> Iterator[Record]:
    """Yield each child of the root element of `stream`, with its attributes and child elements as columns."""
    for position, element in enumerate(_iter_elements(stream, depth=1), 1):
        values: dict[str, list[str]] = {}
        for child in element.iterchildren("{*}*"):
            # Scrapy writes a list as <value> elements.
            items = child.findall("{*}value") or child.findall("{*}p") or [child]
            values.setdefault(child.tag.rpartition("}")[2], []).extend("".join(item.itertext()) for item in items)
        cells = {name: texts[0].strip() if len(texts) == 1 else texts for name, texts in values.items()}
        yield Record({**element.attrib, **cells}, position)


def _iter_elements(stream: Stream, depth: int) -> Iterator[Any]:
    """Yield each complete element at `depth` below the root, and then free it."""
    from lxml import etree

    encoding = stream.encoding if stream.options.encoding else list_markup_encodings(stream.head)[0]
    text = io.TextIOWrapper(stream.binary, encoding)
    parser = etree.XMLPullParser(("start", "end"), encoding="utf-8", resolve_entities="internal", remove_comments=True)
    current_depth, is_finished = -1, False
    while not is_finished:
        error = None
        try:
            if chunk := text.read(1 << 16):
                parser.feed(_CONTROL_CHARACTERS.sub(" ", chunk).encode())
            else:
                is_finished = True
                parser.close()
        except etree.XMLSyntaxError as syntax_error:
            error = syntax_error
        for event, element in parser.read_events():
            if event == "end" and current_depth == depth:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
            current_depth += 1 if event == "start" else -1
        if error:
            problem = "truncated" if is_finished else "not valid XML"
            raise IncongError(f"{stream.name} is {problem} ({error.msg}).") from error
