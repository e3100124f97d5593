"""Parsing of RSS and Atom feeds, and retrieval of each entry's full story."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from typing import Any
from urllib.parse import urljoin

from incong.errors import IncongError, RowError
from incong.readers.charsets import decode_markup, validate_decoded_text
from incong.readers.limits import MAX_FEED_ENTRIES
from incong.readers.markup import convert_markup_to_text
from incong.readers.pages import parse_page
from incong.readers.schema import Row
from incong.readers.web import download_url, is_url

MIN_STORY_WIDTH = 600
"""The text width (see `_measure_width`) from which a single paragraph is taken for a story and not a summary."""
# feedparser stores these elements, which describe an image or an episode, as the entry's title, summary or content.
_MEDIA_ELEMENT = r"<((?:{}):(?:description|title|text|summary))(?:\s[^<>]*+)?(?<!/)>.*?(?:</\1\s*>|\Z)"
_MEDIA_PREFIX = re.compile(r"""xmlns:([\w.-]+)\s*=\s*["']https?://search\.yahoo\.com/mrss""")
_ROOT_START = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF)[\s>]")
_ROOT_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>|<(?:rss|feed)\b[^<>]*/>")
_ENTRY_END = re.compile(r"</(?:\w+:)?(?:item|entry)\s*>")
_WORDPRESS_FOOTER = re.compile(r"\s*The post .{1,400} (?:appeared first|first appeared) on .{1,200}\Z")
_ELLIPSIS = r"(?:\.\.\.|…)"
_TRUNCATION_START = re.compile(_ELLIPSIS)
_TRUNCATION_END = re.compile(
    rf"(?:{_ELLIPSIS}[\])]?|\[\+\d+ chars\]|[»→]|>>|\b(?-i:[RS])(?:ead|ee) (?:more|the (?:full|rest)[\w ]*)\W*)\Z"
    rf"|(?:{_ELLIPSIS}|\n)\W*continue reading\b.*\Z|\bcontinue reading\W*\Z",
    re.IGNORECASE,
)
_FINAL_LINK = re.compile(r"""<a\s[^<>]*?href=["']([^"'#?]*)[^<>]*>[^<>]+</a>(?:\s|</\w+>|[\].])*+\Z""")


@dataclass(frozen=True)
class FeedEntry:
    """One item of a feed."""

    id: str
    """Stable across polls: the GUID, else the link, else a hash of the headline and date."""
    link: str | None
    headline: str
    body: str | None
    """The full story, if the feed holds it."""
    fallback_body: str | None
    """Untruncated text that may be the full story, for use when `link` cannot be read."""
    date: str | None
    """ISO 8601 in UTC, or the feed's own string if it cannot be parsed."""
    outlet: str | None
    revision: str = ""
    """A hash of the update time, summary and content, which changes when the publisher edits the entry."""


def iter_feed_entries(content: bytes, source_name: str, charset: str | None = None) -> Iterator[FeedEntry]:
    """Yield a feed's complete entries, then raise `IncongError` if it is truncated, damaged or not a feed.

    Args:
        content: The feed's XML.
        source_name: Its final URL, against which relative links are resolved, or its path.
        charset: The charset that its transport declares.
    """
    import feedparser

    xml = decode_markup(content, charset)
    if not _ROOT_START.search(xml):
        raise IncongError(f"{source_name} is not an RSS or Atom feed.")
    prefixes = "|".join(map(re.escape, {"media", "itunes", *_MEDIA_PREFIX.findall(xml)}))
    xml = re.sub(_MEDIA_ELEMENT.format(prefixes), "", xml, flags=re.DOTALL)
    entry_ends = [match.end() for match in _ENTRY_END.finditer(xml)]
    if len(entry_ends) > MAX_FEED_ENTRIES:
        raise IncongError(f"{source_name} has more than {MAX_FEED_ENTRIES:,} entries, which is the limit for a feed.")
    last_entry_end = max(entry_ends, default=0)
    is_truncated = not _ROOT_END.search(xml, last_entry_end)
    feed = feedparser.parse(
        BytesIO((xml[:last_entry_end] if is_truncated else xml).strip().encode()),
        response_headers={"content-type": "application/xml; charset=utf-8"},
        sanitize_html=False,  # Only the text is used.
        resolve_relative_uris=False,
    )
    for entry in feed.entries:
        yield _convert_entry(entry, source_name, _get_text(feed.feed.get("title_detail")))
    if is_truncated:
        raise RowError(f"{source_name} is truncated: its XML ends after {len(entry_ends)} complete entries.", "bad_xml")
    if feed.bozo and len(feed.entries) < len(entry_ends):
        raise RowError(
            f"{source_name} is not valid XML ({feed.bozo_exception}), so only {len(feed.entries)} of its "
            f"{len(entry_ends)} entries were read.",
            "bad_xml",
        )


def fetch_entry_article(entry: FeedEntry, trusted_url: str, *, allow_urls: bool = True) -> Row:
    """Return the `headline`, `body`, `date`, `outlet` and `url` of an entry, or raise `RowError` if it has no story.

    Args:
        entry: The entry. Its link is downloaded if the feed does not hold the full story.
        trusted_url: The feed's URL or path as the user named it; see `download_url`.
        allow_urls: Whether the link may be downloaded.
    """
    fields = {"headline": entry.headline, "date": entry.date, "outlet": entry.outlet, "url": entry.link}
    if not entry.body:
        try:
            page = _download_page(entry.link if allow_urls else None, trusted_url)
            return page | {name: value for name, value in fields.items() if value}
        except RowError:
            if not entry.fallback_body:
                raise
    body = entry.body or entry.fallback_body
    validate_decoded_text(f"{entry.headline}{body}", "The feed")
    return fields | {"body": body}


def _download_page(link: str | None, trusted_url: str) -> Row:
    if link is None or not is_url(link):
        raise RowError("The feed holds only a summary of this story, and its link was not downloaded.", "no_full_text")
    download = download_url(link, trusted_url=trusted_url)
    if download.content_type.startswith(("image/", "audio/", "video/", "application/pdf")):
        raise RowError(f"{link} is not an article: its content type is {download.content_type}.", "not_article")
    return parse_page(download.content, link, download.charset)


def _convert_entry(entry: Any, source_name: str, feed_title: str) -> FeedEntry:
    raw_link = entry.get("link") or None
    if raw_link == entry.get("id") and not is_url(raw_link) and not entry.get("links"):
        raw_link = None  # feedparser substitutes the id for a missing link.
    link = _resolve_link(raw_link, source_name)
    headline = " ".join(_get_text(entry.get("title_detail")).split())
    date = _get_date(entry)
    content = max((_get_untruncated_text(part, raw_link) for part in entry.get("content", ())), key=len, default="")
    summary = _get_untruncated_text(entry.get("summary_detail"), raw_link)
    if link:
        body = content if _is_story_length(content, min_paragraphs=2) else ""
        fallback_body = summary if _is_story_length(summary, min_paragraphs=3) else content
    else:
        body, fallback_body = content or summary, ""
    return FeedEntry(
        id=entry.get("id") or link or _compute_hash(headline, date),
        link=link,
        headline=headline,
        body=body or None,
        fallback_body=fallback_body or None,
        date=date,
        outlet=entry.get("source", {}).get("title") or feed_title or None,
        revision=_compute_hash(
            dict(entry).get("updated"), entry.get("summary"), [part.value for part in entry.get("content", ())]
        ),
    )


def _compute_hash(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def _resolve_link(link: str | None, source_name: str) -> str | None:
    try:
        return urljoin(source_name, link) if link and is_url(source_name) else link
    except ValueError:  # The download reports the malformed link.
        return link


def _get_date(entry: Any) -> str | None:
    key = "published" if "published" in entry else "updated"
    try:
        year, month, day, hour, minute, *_ = parsed = entry[f"{key}_parsed"]
        return datetime(year, month, day, hour, minute, parsed.tm_sec, tzinfo=UTC).isoformat()
    except KeyError, TypeError, ValueError:
        return entry.get(key) or None


def _get_text(detail: Any) -> str:
    """Return the text of the feedparser text construct `detail`, which may be None."""
    value = detail.value if detail else ""
    return convert_markup_to_text(value) if value and "html" in detail.type else value.strip()


def _get_untruncated_text(detail: Any, link: str | None) -> str:
    """Return the text of `detail`, or "" if an ellipsis or a final link to `link` marks it as a teaser."""
    text, footer_count = _WORDPRESS_FOOTER.subn("", _get_text(detail))
    if not text or _TRUNCATION_START.match(text):
        return ""
    # A long story may end in an ellipsis or a permalink; publishers cut teasers well below this width.
    if _measure_width(text) > 4 * MIN_STORY_WIDTH and not text.endswith(("[…]", "chars]")):
        return text
    final_link = None if footer_count else _FINAL_LINK.search(detail.value[-2000:])
    links_to_story = link and final_link and final_link[1] == link.partition("?")[0]
    return "" if links_to_story or _TRUNCATION_END.search(text[-400:]) else text


def _is_story_length(text: str, min_paragraphs: int) -> bool:
    return sum(map(bool, text.splitlines())) >= min_paragraphs or _measure_width(text) >= MIN_STORY_WIDTH


def _measure_width(text: str) -> int:
    """Return the length of `text`, counting an ideograph as three letters, up to a bound above every threshold."""
    return sum(3 if unicodedata.east_asian_width(character) == "W" else 1 for character in text[:3000])
