"""The labels, tones and sort order that all report formats share."""

from typing import Literal, NamedTuple

from incong.results import (
    FAST_NOTE,
    CheckResult,
    CommentResult,
    Failure,
    Finding,
    Result,
    StanceResult,
    StyleResult,
)


class Verdict(NamedTuple):
    rank: int
    """The primary sort key of a row; the score is the secondary one."""
    label: str
    tone: Literal["bad", "warn", "neutral", "good", "unjudged", "error"]


_ERROR = Verdict(9, "Error", "error")
_CANNOT_JUDGE = Verdict(8, "Cannot judge", "unjudged")
_MISMATCH = Verdict(0, "Does not match", "bad")
_NEAR_MISS = Verdict(1, "Near miss", "warn")
_NO_MISMATCH = Verdict(2, "No mismatch found", "good")
_STYLE_VERDICTS = {True: Verdict(0, "Sensational", "bad"), False: Verdict(1, "Not sensational", "good")}
_STANCE_VERDICTS = {
    "disagree": Verdict(0, "Disagrees", "bad"),
    "unrelated": Verdict(1, "Unrelated", "warn"),
    "discuss": Verdict(2, "Discusses", "neutral"),
    "agree": Verdict(3, "Agrees", "good"),
}
_COMMENT_VERDICTS = {
    "off_topic": Verdict(0, "Off topic", "bad"),
    "spam": Verdict(1, "Spam", "warn"),
    "relevant": Verdict(2, "Relevant", "good"),
    "too_short": Verdict(7, "Too short to judge", "unjudged"),
    "other_language": Verdict(8, "In another language", "unjudged"),
}
_FINDING_TITLES = {
    "off_topic_paragraph": "Off-topic paragraph",
    "unrelated_headline": "Unrelated headline",
    "unsupported_claim": "Unsupported claim",
}
_RELATION_LABELS = {"contradicted": "contradicted by the story", "absent": "not in the story"}
STATUS_MESSAGES = {
    "no_story": "The body holds no story to compare the headline with.",
    "too_short": "There is too little text to judge.",
    "roundup": "The article is a round-up of several stories, so its headline was not checked.",
}


def get_verdict(result: Result) -> tuple[Verdict, float | None]:
    """Return the verdict of `result` and the score to display, which is None if the row was not judged."""
    match result:
        case CheckResult(status="ok"):
            return _MISMATCH if result.incongruent else _NEAR_MISS if result.near_miss else _NO_MISMATCH, result.score
        case CheckResult():
            return _CANNOT_JUDGE, None
        case StanceResult():
            return _STANCE_VERDICTS[result.stance], result.probabilities[result.stance]
        case StyleResult():
            return _STYLE_VERDICTS[result.sensational], result.score
        case CommentResult():
            verdict = _COMMENT_VERDICTS[result.category]
            return verdict, None if verdict.tone == "unjudged" else result.score
        case Failure():
            return _ERROR, None
    raise TypeError(f"Expected a result, not {type(result).__name__}.")


def format_score(result: Result) -> tuple[str | None, str | None]:
    """Return the score and threshold of `result` as text; each is None if there is none to display."""
    _, score = get_verdict(result)
    threshold = getattr(result, "threshold", None)
    if score is None or threshold is None:
        return None if score is None else f"{score:.2f}", None
    # An unflagged score must not round to its threshold.
    distinct = (digits for digits in (2, 3) if score >= threshold or round(score, digits) < round(threshold, digits))
    precision = next(distinct, 4)
    return f"{score:.{precision}f}", f"{threshold:.{precision}f}"


def get_finding_title(finding: Finding) -> str:
    """Return the kind of `finding`, and its relation to the story if it has one."""
    title = _FINDING_TITLES[finding.kind]
    return f"{title} ({_RELATION_LABELS[finding.relation]})" if finding.relation else title


def get_sentence_label(finding: Finding) -> str:
    """Return the label of `finding.sentence`."""
    return "Deciding sentence" if finding.relation == "contradicted" else "Closest sentence"


def get_off_topic_indices(result: CheckResult) -> list[int]:
    """Return the sorted indices of the paragraphs that the findings of `result` report as off topic."""
    findings = (finding for finding in result.findings if finding.kind == "off_topic_paragraph")
    return sorted({index for finding in findings for index in finding.paragraphs})


def get_row_notes(result: Result) -> list[str]:
    """Return the notes of `result`, excluding those that a report shows once for all rows."""
    return [note for note in getattr(result, "notes", ()) if note != FAST_NOTE]


def get_report_notes(result: Result) -> list[str]:
    """Return the notes of `result` that a report shows once for all rows."""
    return [note for note in getattr(result, "notes", ()) if note == FAST_NOTE]
