"""A language's regular expressions for boilerplate, round-ups, outlet names and number bounds."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

_NO_MATCH = r"\A(?!)"


@dataclass(frozen=True)
class Cues:
    """Optional regular expressions, matched against normalised lower-case text unless stated otherwise."""

    furniture_start: str = _NO_MATCH
    """The start of a caption, teaser, credit or footer. It must not match the start of an ordinary sentence."""
    furniture_end: str = _NO_MATCH
    """The end of one, such as a photo credit."""
    footer: str = _NO_MATCH
    """A phrase in a short paragraph near the start or end of the body: "follow us", "all rights reserved"."""
    notice: str = _NO_MATCH
    """A phrase in a paywall or cookie notice."""
    advert: str = _NO_MATCH
    """A phrase in an advertisement. It overrides the boilerplate cues, since advertisements also say "click here"."""
    roundup: str = _NO_MATCH
    """The label of a round-up or live blog in a headline."""
    outlet: str = _NO_MATCH
    """A headline suffix that has the form of an outlet name."""
    over: str = _NO_MATCH
    """The context of a lower bound, with `#` for the number: "more than #"."""
    nearly: str = _NO_MATCH
    """The context of an upper bound."""
    dateline: str = _NO_MATCH
    """The location or agency that starts a story, in raw text."""
    sign_off: str = _NO_MATCH
    """The credit that ends a story's last paragraph, in raw text."""
    byline: str = _NO_MATCH
    """A whole byline paragraph, in raw text, so that capitalisation can distinguish names from a sentence."""
    teaser: str = _NO_MATCH
    """A whole paragraph that has the form of another story's headline, in raw text."""
    inline_boilerplate: str = _NO_MATCH
    """A teaser or page label inside a story paragraph, in raw text."""
    reported_speech: str = _NO_MATCH
    """A verb of attribution, such as "said". It overrides `footer` and `notice`."""
    truncation: str = _NO_MATCH
    """The end of an excerpt: "… read more"."""
    section: str = _NO_MATCH
    """A whole section name that page titles put before the outlet name: "sport"."""

    @cached_property
    def compiled(self) -> dict[str, re.Pattern[str]]:
        """The compiled patterns by field name."""
        patterns = {name: unicodedata.normalize("NFC", getattr(self, name)) for name in self.__dataclass_fields__}
        return {name: re.compile(pattern) for name, pattern in patterns.items()}

    def find_bound(self, context: str) -> int:
        """Return 1 if `context`, lower-case with `#` for a number, says "over" it, -1 for "nearly", and else 0."""
        return 1 if self.compiled["over"].search(context) else -1 if self.compiled["nearly"].search(context) else 0
