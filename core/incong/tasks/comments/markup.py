"""Links, mentions and HTML markup in comments."""

import html
import re

_DOMAIN = r"(?<![a-z0-9-])[a-z0-9-]{1,63}\."
_GENERIC_TLDS = "com|net|org|ly|me|io|co|tv|cc|xyz|info|biz|vip|club|site|shop|store|online|example|invalid"
_LINK = re.compile(
    rf"(?:https?://|\bwww\.)[!-~]+|{_DOMAIN}(?:(?:{_GENERIC_TLDS})(?:\.[a-z]{{2}})?\b(?:/[!-~]*)?|[a-z]{{2,10}}/[!-~]+)",
    re.IGNORECASE | re.ASCII,
)
_TAG = re.compile(r"</?(?:br|a|b|i)\b[^<>]{0,500}>")
_MENTION = re.compile(r"(?<!\w)@[\w.…-]+")


def strip_markup(text: str) -> str:
    """Return `text` without links, mentions, HTML entities and the tags that YouTube adds."""
    if "<" in text or "@" in text:
        text = _MENTION.sub(" ", _TAG.sub(" ", text))
    return html.unescape(_LINK.sub(" ", text) if "." in text else text)


def find_links(text: str) -> list[str]:
    """Return the visible links of `text`. Tags are skipped, since YouTube wraps each timestamp in one."""
    return _LINK.findall(_TAG.sub(" ", text)) if "." in text else []
