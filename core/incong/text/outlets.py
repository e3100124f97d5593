"""Removal of the outlet name that feeds and page titles append to a headline."""

import regex

from incong.text.language import Language

_SPACED_SUFFIX = regex.compile(r"(?r)(?<=\S\s+\S+)\s+(?:[-–—|]|::)\s+([\p{L}\d](?:(?!\s[-–—]\s)[^|:]){1,50}?)\s*$")
_UNSPACED_SUFFIX = regex.compile(r"(?<=.{7}\D)\s*[-–－|｜_]\s*(\p{L}[\p{L}\d. ]{1,19})\s*$")
_SEPARATOR = regex.compile(r"[-–—－|｜_]|::")
_DOMAIN_NAME = regex.compile(r"(?:[a-z\d-]+\.)+[a-z]{2,7}")
_NON_ALPHANUMERIC = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_STANDALONE_NUMBER = regex.compile(r"\b\d")
_MAX_NAME_WORDS = 5


def strip_outlet(headline: str, language: Language, outlet: str | None = None) -> str:
    """Return `headline` without a trailing outlet name and the section names before it.

    A separator alone is no evidence, since a claim can follow a dash. The suffix must also equal `outlet` (the row's
    outlet name or domain), be a domain name, be in the `outlets` list of `language`, match its `outlet` cue, or be a
    name in another script.
    """
    pattern = _SPACED_SUFFIX if language.joiner else _UNSPACED_SUFFIX
    has_outlet = False
    while _SEPARATOR.search(headline) and (match := pattern.search(headline)):
        name = language.normalize(match[1]).lower().strip()
        is_section = (has_outlet or "|" in match[0]) and language.cues.compiled["section"].fullmatch(name)
        if not (is_section or _is_named_outlet(name, language, outlet) or _resembles_outlet(match, language)):
            break
        headline, has_outlet = headline[: match.start()], True
    return headline


def _is_named_outlet(name: str, language: Language, outlet: str | None) -> bool:
    if name in language.outlets or _DOMAIN_NAME.fullmatch(name):
        return True
    if not outlet:
        return False
    outlet = language.normalize(outlet).lower()
    spellings = {_NON_ALPHANUMERIC.sub("", part) for part in (outlet, *outlet.split(".")[:-1])}
    return _NON_ALPHANUMERIC.sub("", name) in spellings


def _resembles_outlet(match: regex.Match[str], language: Language) -> bool:
    words = match[1].split()
    if len(words) > _MAX_NAME_WORDS or words[0].isdecimal():
        return False
    # Where the headline uses capitals, a name is capitalised throughout: "Harbour Post", but not "mayor quits post".
    if not match.string.islower() and any(word.islower() and word not in language.stopwords for word in words):
        return False
    if not language.script_share(match[1]):
        return len(words) <= 3 and not _STANDALONE_NUMBER.search(match[1])
    return language.has_cue("outlet", match[1].strip())
