"""The task name, title and summary templates of each result type."""

from typing import NamedTuple

from incong.results import CheckResult, CommentResult, Result, StanceResult, StyleResult


class ReportLayout(NamedTuple):
    task: str
    title: str
    noun: str
    """The singular noun for one row."""
    judged_template: str
    """The summary of judged rows. Its fields are `rows`, `flagged`, `fraction` and `verdicts`."""
    unjudged_template: str = "{rows} could not be judged."
    """The summary of the other rows. Its fields are `rows` and `verdicts`."""


LAYOUTS: dict[type[Result], ReportLayout] = {
    CheckResult: ReportLayout(
        "incongruence", "Headline check", "article", "Flagged {flagged:,} of {rows} ({fraction:.1%})."
    ),
    StanceResult: ReportLayout("stance", "Stance of stories to their headlines", "article", "{rows}: {verdicts}."),
    StyleResult: ReportLayout(
        "style", "Headline style", "headline", "Sensational: {flagged:,} of {rows} ({fraction:.1%})."
    ),
    CommentResult: ReportLayout(
        "comments",
        "Comment relevance",
        "comment",
        "Off topic: {flagged:,} of {rows} judged ({fraction:.1%}). In all: {verdicts}.",
        "Not judged: {verdicts}.",
    ),
}
RESULT_TYPES = {layout.task: result_type for result_type, layout in LAYOUTS.items()}


def get_layout(task: str) -> ReportLayout:
    """Return the layout of the results of `task`."""
    return LAYOUTS[RESULT_TYPES[task]]
