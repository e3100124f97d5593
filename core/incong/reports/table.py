"""The flat columns that CSV, xlsx and DataFrame output share."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, get_args

from incong.readers.columns import normalize_column_name
from incong.reports.verdicts import get_off_topic_indices, get_row_notes, get_verdict
from incong.results import CheckResult, Result, Stance, StanceResult, StyleResult

# The columns that replace each field that does not map to exactly one cell.
_FIELD_COLUMNS = {
    "extra": (),
    "origin": (),
    "score": ("verdict", "score"),
    "paragraphs": (),
    "findings": ("findings", "reasons", "flagged_paragraphs", "evidence"),
    "stance": ("verdict", "stance"),
    "probabilities": get_args(Stance),
}
_TRAILING_COLUMNS: dict[type[Result], tuple[str, ...]] = {CheckResult: ("relation", "terms")}
_JUDGEMENT_COLUMNS = ("score", "incongruent", "near_miss", "off_topic")


class ResultTable:
    """Flattens results of `result_type`, and failures, into rows that end with `kept_columns`."""

    def __init__(self, result_type: type[Result], kept_columns: Sequence[str] = ()) -> None:
        names = [name for field in fields(result_type) for name in _FIELD_COLUMNS.get(field.name, (field.name,))]
        self._columns = [*names, *_TRAILING_COLUMNS.get(result_type, ()), "error", "code", "file", "sheet", "row"]
        self._kept_columns = kept_columns
        self.header = self._columns.copy()
        for name in kept_columns:
            while name in self.header:
                name = f"input_{name}"
            self.header.append(name)

    def flatten_result(self, result: Result) -> list[Any]:
        """Return the cells of `result`, in the order of `header`."""
        cells = _build_cells(result)
        values = [" | ".join(value) if isinstance(value, list) else value for value in map(cells.get, self._columns)]
        return values + [_get_kept_value(result.extra, name) for name in self._kept_columns]


def _get_kept_value(extra: dict[str, Any], name: str) -> Any:
    if name in extra:
        return extra[name]
    normalized_name = normalize_column_name(name)  # --keep is case-insensitive.
    return next((value for key, value in extra.items() if normalize_column_name(key) == normalized_name), None)


def _build_cells(result: Result) -> dict[str, Any]:
    verdict, score = get_verdict(result)
    cells = result.origin | vars(result) | {"verdict": verdict.label, "notes": get_row_notes(result)}
    if score is None:  # An unjudged row must not sort or filter as congruent.
        cells |= dict.fromkeys(_JUDGEMENT_COLUMNS)
    if isinstance(result, CheckResult):
        cells |= _build_finding_cells(result)
    elif isinstance(result, StanceResult):
        cells |= result.probabilities
    elif isinstance(result, StyleResult):
        cells["words"] = [word.text for word in result.words]
    return cells


def _build_finding_cells(result: CheckResult) -> dict[str, list[str]]:
    findings, off_topic_indices = result.findings, get_off_topic_indices(result)
    return {
        "findings": [finding.kind for finding in findings],
        "reasons": [finding.message for finding in findings],
        # Excel would parse two numbers separated by a comma or a dash as a decimal or a date.
        "flagged_paragraphs": [str(index + 1) for index in off_topic_indices],
        "evidence": [result.paragraphs[index].text for index in off_topic_indices]
        + [finding.sentence for finding in findings if finding.sentence],
        "relation": [finding.relation for finding in findings if finding.relation],
        "terms": list(dict.fromkeys(term for finding in findings for term in finding.terms)),
    }
