"""Aggregate counts of a job's results. Workers summarise their own batches, and a resumed job reloads the total."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from incong.reports.layouts import ReportLayout, get_layout
from incong.reports.verdicts import get_report_notes, get_verdict
from incong.results import CheckResult, CommentResult, Failure, Result
from incong.utils.escaping import format_single_line

_MAX_WORST_COMMENTS = 5
_MAX_ERROR_EXAMPLES = 3
# Rates are summed as integers, because a floating-point sum depends on the batch boundaries.
_RATE_SCALE = 1_000_000


@dataclass
class ResultSummary:
    counts: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    """The number of judged rows by verdict label."""
    unjudged: Counter[str] = field(default_factory=Counter)
    worst_comments: list[tuple[float, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    kept_columns: list[str] = field(default_factory=list)
    """The keys of every `Result.extra`, in order of first occurrence."""
    notes: list[str] = field(default_factory=list)
    """The notes that apply to the whole report."""

    @classmethod
    def from_results(cls, results: Iterable[Result]) -> ResultSummary:
        """Return the summary of `results`."""
        summary = cls()
        flagged_comments = []
        kept_columns: dict[str, object] = {}
        for result in results:
            verdict, score = get_verdict(result)
            summary.counts["rows"] += 1
            kept_columns.update(result.extra)
            if isinstance(result, Failure):
                summary.counts["errors"] += 1
                summary.errors.append(format_single_line(f"{result.id}: {result.error}"))
                continue
            summary.notes += [note for note in get_report_notes(result) if note not in summary.notes]
            if score is None:
                summary.unjudged[verdict.label] += 1
                continue
            summary.verdicts[verdict.label] += 1
            summary.counts["flagged"] += verdict.tone == "bad"
            if isinstance(result, CheckResult):
                summary.counts["near_misses"] += verdict.tone == "warn"
                summary.counts["unknown_rates" if result.false_alarm_rate is None else "known_rates"] += 1
                summary.counts["false_positives"] += round((result.false_alarm_rate or 0) * _RATE_SCALE)
            elif isinstance(result, CommentResult) and result.category != "relevant":
                flagged_comments.append(result)
        flagged_comments.sort(key=lambda result: -result.score)
        summary.worst_comments = [
            (float(result.score), f"{format_single_line(result.comment, 200)}  (id {format_single_line(result.id)})")
            for result in flagged_comments[:_MAX_WORST_COMMENTS]
        ]
        summary.kept_columns = list(kept_columns)
        return summary

    def add(self, other: ResultSummary) -> None:
        """Merge `other`, the summary of subsequent rows, into this summary."""
        self.counts.update(other.counts)
        self.verdicts.update(other.verdicts)
        self.unjudged.update(other.unjudged)
        comments = sorted([*self.worst_comments, *other.worst_comments], key=lambda comment: -comment[0])
        self.worst_comments = comments[:_MAX_WORST_COMMENTS]
        self.errors = [*self.errors, *other.errors][:_MAX_ERROR_EXAMPLES]
        self.kept_columns = list(dict.fromkeys([*self.kept_columns, *other.kept_columns]))
        self.notes = list(dict.fromkeys([*self.notes, *other.notes]))

    def format_lines(self, task: str) -> list[str]:
        """Return the complete summary as lines of text, worded for `task`."""
        layout = get_layout(task)
        lines = self.format_judged_rows(layout)
        if self.unjudged:
            rows = _format_count(self.unjudged.total(), layout.noun)
            lines.append(layout.unjudged_template.format(rows=rows, verdicts=_format_verdicts(self.unjudged)))
        if self.worst_comments:
            lines += ["Worst comments:", *(f"  {score:.2f}  {text}" for score, text in self.worst_comments)]
        if error_count := self.counts["errors"]:
            suffix = ", such as" if error_count > _MAX_ERROR_EXAMPLES else ""
            lines.append(f"{_format_count(error_count, 'row')} could not be scored{suffix}:")
            lines += [f"  {error}" for error in self.errors]
        return lines + self.format_notes()

    def format_notes(self) -> list[str]:
        """Return one line for each note that applies to the whole report."""
        return [f"Note: {note}" for note in self.notes]

    def format_judged_rows(self, layout: ReportLayout) -> list[str]:
        """Return the lines about judged rows, from the templates of `layout`."""
        if not (judged_count := self.verdicts.total()):
            return [] if self.counts["rows"] else ["The input holds no rows."]
        lines = [
            layout.judged_template.format(
                rows=_format_count(judged_count, layout.noun),
                flagged=self.counts["flagged"],
                fraction=self.counts["flagged"] / judged_count,
                verdicts=_format_verdicts(self.verdicts),
            )
        ]
        if near_miss_count := self.counts["near_misses"]:
            lines.append(f"{near_miss_count:,} more scored just below the threshold.")
        if self.counts["unknown_rates"]:
            lines.append("The false positive rate at this threshold is not known.")
        elif self.counts["known_rates"]:
            expected = self.counts["false_positives"] / _RATE_SCALE
            lines.append(
                f"Expect about {expected:{',.0f' if expected >= 10 else '.2g'}} false positives: "
                f"this threshold flags {expected / judged_count:.1%} of congruent articles."
            )
        return lines


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _format_verdicts(counts: Counter[str]) -> str:
    return ", ".join(f"{label.lower()} {count:,}" for label, count in counts.most_common())
