"""Extraction of the article from an HTML page."""

import re
import warnings
from difflib import SequenceMatcher
from typing import Any
from urllib.parse import urlsplit

from incong.errors import RowError
from incong.readers.charsets import decode_markup, validate_decoded_text
from incong.readers.schema import Row

PAGE_CONTENT_TYPES = ("text/html", "application/xhtml+xml")
_DOCUMENT_START = re.compile(r"<!doctype html|<html[\s>]", re.IGNORECASE)
_TEASER_XPATH = "//a[.//h2 or .//h3 or .//h4] | //*[self::h2 or self::h3 or self::h4][.//a]"
_CAPTION_XPATH = "//figcaption | //*[contains(@class, 'wp-caption-text')]"


def parse_page(content: bytes, source_name: str, charset: str | None = None) -> Row:
    """Return the `headline`, `body`, `date`, `outlet` and `url` of a page, or raise `RowError` if it has no article.

    Args:
        content: The page's HTML.
        source_name: Its URL or path, for error messages.
        charset: The charset that its transport declares.
    """
    with warnings.catch_warnings(record=True):  # The import warns that SOCKS proxies require another package.
        import trafilatura

    html = decode_markup(content, charset)
    # Text before the document, such as a PHP notice, would make the parser move <head> into <body>.
    start = _DOCUMENT_START.search(html, 0, 5000)
    tree = trafilatura.load_html(html[start.start() :] if start and "<body" not in html[: start.start()] else html)
    document: Any = None
    if tree is not None:
        document = trafilatura.bare_extraction(
            tree, with_metadata=True, include_comments=False, prune_xpath=_CAPTION_XPATH
        )
    if document is None or not document.text or not document.title:
        raise RowError(f"{source_name} is not an article: it has no headline with a story under it.", "not_article")
    validate_decoded_text(document.title + document.text, source_name)
    heading = _find_heading(tree, document.title)
    if _is_index_page(tree, document, heading):
        raise RowError(f"{source_name} is not an article: it is a front page or a list of stories.", "not_article")
    return {
        "headline": heading or document.title,
        "body": document.text,
        "date": document.date,
        "outlet": document.sitename,
        "url": document.url,
    }


def _is_index_page(tree: Any, document: Any, heading: str | None) -> bool:
    if "article" in (document.pagetype or "").lower():
        return False
    if document.url and not (url := urlsplit(document.url)).path.strip("/") and not url.query:
        return True
    return not heading and len(tree.xpath(_TEASER_XPATH)) >= max(8, len(document.text) / 250)


def _find_heading(tree: Any, title: str) -> str | None:
    """Return the <h1> most similar to the metadata `title`. Readers see the <h1>, but a logo may be one too."""
    headings = [" ".join(element.text_content().split())[:500] for element in tree.xpath("//h1")[:20]]
    similarity = {text: SequenceMatcher(None, text.lower(), title[:500].lower()).ratio() for text in headings}
    candidates = [text for text in headings if len(text) > len(title) / 2 and similarity[text] > 0.3]
    return max(candidates, key=similarity.__getitem__, default=None)
