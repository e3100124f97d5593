"""Result types of the Python API. A line of `--format jsonl` is one result's `to_dict()`."""

from dataclasses import dataclass, field
from typing import Any, Literal

RowId = str | int
Status = Literal["ok", "no_story", "too_short", "roundup"]
Relation = Literal["contradicted", "absent"]
FindingKind = Literal["off_topic_paragraph", "unrelated_headline", "unsupported_claim"]
Stance = Literal["agree", "disagree", "discuss", "unrelated"]
CommentCategory = Literal["relevant", "off_topic", "spam", "too_short", "other_language"]

FAST_NOTE = (
    "Fast mode compares words, not meaning. It did not check for swapped actors, misattributed quotes, "
    "opposite outcomes or overstatement."
)
"""The note on every result of `fast=True`. Reports show it once instead of once per row."""


@dataclass(kw_only=True)
class Result:
    """The fields that every result has."""

    id: RowId
    extra: dict[str, Any] = field(default_factory=dict)
    """The input columns selected by `ReadOptions.keep`."""
    origin: dict[str, Any] = field(default_factory=dict)
    """The row's source location: whichever of `file`, `sheet` and `row` the input has."""

    def to_dict(self) -> dict[str, Any]:
        """Return the fields, then the `extra` columns; a column named like a field gets the prefix `input_`."""
        fields = vars(self).copy()
        del fields["origin"]
        for name, value in fields.pop("extra").items():
            fields[f"input_{name}" if name in fields else name] = value
        return fields

    def _repr_html_(self) -> str:
        """Return the verdict and evidence as escaped HTML, for Jupyter."""
        from incong import to_html

        return to_html(self)


@dataclass(kw_only=True)
class Failure(Result):
    """A row that could not be read or scored."""

    error: str
    code: str


@dataclass
class ParagraphScore:
    text: str
    score: float


@dataclass
class Finding:
    kind: FindingKind
    score: float
    message: str
    """The human-readable explanation."""
    paragraphs: list[int] = field(default_factory=list)
    """Zero-based indices into `CheckResult.paragraphs`."""
    terms: list[str] = field(default_factory=list)
    """The headline terms that caused the finding, in their original spelling."""
    sentence: str | None = None
    """The body sentence that decides the finding, or else the most similar one."""
    relation: Relation | None = None
    """For an unsupported claim: whether the story contradicts the claim or only lacks it."""


@dataclass(kw_only=True)
class CheckResult(Result):
    lang: str
    model: str
    headline: str
    score: float
    incongruent: bool
    status: Status
    paragraphs: list[ParagraphScore]
    findings: list[Finding]
    checks: list[str]
    notes: list[str]
    threshold: float | None = None
    """The lowest score that is flagged."""
    near_miss: bool = False
    """Whether the article is unflagged, but scores close to `threshold`."""
    false_alarm_rate: float | None = None
    """The false positive rate of `threshold` on validation data."""


@dataclass(kw_only=True)
class StanceResult(Result):
    body_id: str | None = None
    """The row's `Body ID`, in the Fake News Challenge's pair of files."""
    lang: str
    model: str
    headline: str
    stance: Stance
    probabilities: dict[str, float]
    sentences: list[str] = field(default_factory=list)
    """The body sentences from which the stance was predicted."""
    checks: list[str] = field(default_factory=list)


@dataclass
class WordWeight:
    text: str
    start: int
    end: int
    weight: float


@dataclass(kw_only=True)
class StyleResult(Result):
    lang: str
    model: str
    headline: str
    score: float
    sensational: bool
    words: list[WordWeight] = field(default_factory=list)
    """The spans of the headline that raised its score."""


@dataclass(kw_only=True)
class CommentResult(Result):
    lang: str
    model: str
    post_id: str | None
    comment: str
    score: float
    off_topic: bool
    category: CommentCategory
    spam_score: float = 0.0
    """How likely the comment is to be spam, from 0 to 1."""
    reason: str | None = None
    """The reason that the comment was flagged or not scored."""
    notes: list[str] = field(default_factory=list)
    """Warnings about the whole export, such as missing pages; set on its first comment."""
