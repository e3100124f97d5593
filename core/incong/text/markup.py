"""Language-independent residue of web pages in plain text: tags, code, links and truncation markers."""

import html
import re

_TAG_NAMES = (
    "a|b|i|u|p|br|hr|em|strong|mark|span|div|img|figure|figcaption|picture|source|video|audio|iframe|script|style|ins"
    "|blockquote|section|article|aside|ul|ol|li|h[1-6]|sup|sub|small|font|center|table|tbody|tr|td|th|noscript"
)
_SHORTCODE_NAMES = r"caption|embed|gallery|video|audio|youtube|tweet|ad_\d|vc_\w+|et_pb_\w+"
# Tag names are lower case, since wire stories write stock tickers as `<B>`.
_MARKUP = re.compile(
    rf"<(script|style|figcaption)\b[^<>]*+>[^<]*+</\1>|</?(?:{_TAG_NAMES})(?:\s[^<>]*+)?/?>|<!--[^<>]*-->"
    rf"|\[caption\b[^\[\]]*+\][^\[]*+\[/caption\]|\[/?(?:{_SHORTCODE_NAMES})(?:\s[\w-]+=[^\[\]]*+)?\]"
    r"|!\[[^\[\]]*+\]\([^()\s]*+\)|\{\{[^{}]*+\}\}"
    r"""|(?<![^\s"'])[a-z][\w-]{1,30}=(?:"[^"]*+"|'[^']*+')(?:\s?/?>)?"""
    r"|(?P<entity>&#?\w{1,8};)"
)
_LINK = re.compile(
    r"(?:https?://|www\.)[!-~]+|(?<![!-~])(?:[\w-]{1,40}\.){1,3}[a-z]{2,6}/[!-~]+|(?<![\w.+-])[\w.+-]++@[\w-]+\.[\w.]+",
    re.ASCII,
)
_DOMAIN_BEFORE_PATH = re.compile(r"\.[a-z]{2,6}/")
_CODE = re.compile(
    r"\bfunction ?\w* ?\(|\b(?:var|let|const) \w+ ?=|\b(?:window|document|googletag)\.[a-z]"
    r"|\{ ?[\w-]+ ?:[^{}]+[;}]|\{ ?\"\w+\" ?:"
)
_CODE_SYMBOLS = "{}()[]=;:"
_MIN_CODE_SYMBOL_FRACTION = 0.04
_POST_SIGNATURE = re.compile(r"pic\.twitter\.com/|\(@\w+\) [A-Z]\w+ \d\d?, \d{4}")
_TRUNCATION_MARKER = re.compile(r"\[(?:\+ ?)?[\d,]+ char(?:acter)?s\]\s*$|\[(?:…|\.\.\.)\]\s*$")
_MAX_MARKER_LENGTH = 40


def remove_markup(text: str) -> str:
    """Return `text` without HTML tags, attributes, shortcodes and template fields, and with entities decoded."""
    # Substring tests are many times faster than a search for a character class.
    if not ("<" in text or "[" in text or "{" in text or "=" in text or "&" in text):
        return text
    return _MARKUP.sub(lambda match: html.unescape(match["entity"] or ""), text).strip()


def remove_links(text: str) -> str:
    """Return `text` without URLs and email addresses."""
    may_have_link = (
        "@" in text or "www." in text or ("/" in text and ("://" in text or _DOMAIN_BEFORE_PATH.search(text)))
    )
    return _LINK.sub("", text) if may_have_link else text


def is_source_code(text: str) -> bool:
    """Return whether `text` has both the syntax and the symbol density of JavaScript, CSS or JSON."""
    if "{" not in text and ";" not in text:
        return False
    return sum(map(text.count, _CODE_SYMBOLS)) >= _MIN_CODE_SYMBOL_FRACTION * len(text) and bool(_CODE.search(text))


def is_embedded_post(text: str) -> bool:
    """Return whether `text` has the signature that an embedded social media post leaves."""
    return _POST_SIGNATURE.search(text) is not None


def has_truncation_marker(text: str) -> bool:
    """Return whether `text` ends as news APIs and blog feeds end an excerpt: `[+384 chars]` or `[…]`."""
    return _TRUNCATION_MARKER.search(text[-_MAX_MARKER_LENGTH:]) is not None
