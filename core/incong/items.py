"""The parsed inputs of the four tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from incong.results import FindingKind, RowId, Stance

CONTRADICTED_KINDS = frozenset(
    {"number", "role", "contradiction", "actor_swap", "misattribution", "name", "debunked", "outdated"}
)
ABSENT_KINDS = frozenset({"overstatement", "unconfirmed", "addition"})
"""With `CONTRADICTED_KINDS`, the kinds of labelled article whose headline makes an unsupported claim."""
_CLAIM_KINDS = CONTRADICTED_KINDS | ABSENT_KINDS | {"unsupported_claim"}


@dataclass
class Article:
    headline: str
    paragraphs: list[str]
    lang: str = ""
    id: RowId = ""
    date: str | None = None
    outlet: str | None = None
    label: int | None = None
    paragraph_labels: list[int] | None = None
    kind: str | None = None
    """How a labelled example was made, such as `intact` or `similar`."""
    fold: int | None = field(default=None, repr=False)
    """The part of the training corpus that all of its text came from."""


def get_finding_kinds(article: Article) -> tuple[str, ...]:
    """The kinds of finding that a labelled article may rightly get."""
    if not article.label:
        return ()
    if article.kind in _CLAIM_KINDS:
        return ("unsupported_claim",)
    if article.kind in ("headline", "unrelated_headline"):
        return ("unrelated_headline",)
    return ("off_topic_paragraph",) if any(article.paragraph_labels or ()) else get_args(FindingKind)


STANCES: tuple[Stance, ...] = get_args(Stance)

AGREE, DISAGREE, DISCUSS, UNRELATED = range(len(STANCES))


@dataclass(slots=True)
class StancePair:
    headline: str
    body: str
    lang: str = ""
    id: RowId = ""
    body_id: str | None = None
    label: int | None = None
    """A place in `STANCES`."""
    topic: int = 0
    """In training data, related pairs that share a headline or a body share a topic."""


@dataclass(slots=True)
class StancePrediction:
    probabilities: np.ndarray
    """One for each of `STANCES`."""
    sentences: list[str] = field(default_factory=list)


def get_stance_labels(pairs: Sequence[StancePair]) -> np.ndarray:
    return np.array([pair.label for pair in pairs], int)


@dataclass
class Headline:
    text: str
    lang: str = ""
    id: RowId = ""
    label: int | None = None
    outlet: str = ""


Post = tuple[str, str]
"""A title and a text. Either may be empty."""


@dataclass(slots=True)
class Comment:
    post_title: str
    post_body: str
    comment: str
    lang: str = ""
    label: int | None = None
    id: RowId = ""
    post_id: str | None = None
    parent: str = ""
    """The comment that this one answers. The task reads the two together, so an architecture need not."""
    notes: tuple[str, ...] = ()
    thread: tuple[str, ...] = ()
    """A bounded sample of the comments under the same post, which may include this one."""

    @property
    def post(self) -> Post:
        return self.post_title, self.post_body
