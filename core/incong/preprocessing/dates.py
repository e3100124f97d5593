"""Parsing of publication dates in the formats of feeds, spreadsheets and news sites."""

import re
from datetime import UTC, date, datetime, timedelta

from incong.plugins.registry import get_registry
from incong.text.language import Language

_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\D{1,3}(\d{1,2})\D{1,3}(\d{1,2})(?!\d)|^(\d{4})(\d\d)(\d\d)$")
_YEAR_LAST = re.compile(r"(?<!\d)(\d{1,2})[./-](\d{1,2})[./-](\d{4})(?!\d)")
_TIME = re.compile(r"\d{1,2}:\d\d(?::\d\d)?|[+-]\d{4}$")
_SPREADSHEET_DAY = re.compile(r"([2-6]\d{4})(?:\.\d+)?")
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3})?")


def parse_date(text: str, language: Language) -> date | None:
    """Return the date in `text` from a row in `language`, or None if there is none or it is ambiguous (01/02/2024)."""
    text = language.normalize(text).lower().strip()
    if timestamp := _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(int(timestamp[1]), UTC).date()
    if serial := _SPREADSHEET_DAY.fullmatch(text):
        return date(1899, 12, 30) + timedelta(int(serial[1]))
    text = _TIME.sub(" ", text)
    try:
        if match := _YEAR_FIRST.search(text):
            return date(*(int(part) for part in match.groups() if part))
        if match := _YEAR_LAST.search(text):
            first, second, year = map(int, match.groups())
            return (
                date(year, min(first, second), max(first, second))
                if first == second or max(first, second) > 12
                else None
            )
        return _parse_date_with_month_name(text, language)
    except ValueError:
        return None


def _parse_date_with_month_name(text: str, language: Language) -> date | None:
    numbers = re.findall(r"\d+", text)
    years, days = [number for number in numbers if len(number) == 4], [number for number in numbers if len(number) <= 2]
    # A feed's dates need not be in the language of its stories.
    for candidate in (language, *get_registry().languages.values()):
        for month, spellings in enumerate(candidate.months, 1):
            if years and days and any(candidate.normalize(spelling) in text for spelling in spellings):
                return date(int(years[0]), month, int(days[0]))
    return None
