"""Conversion of results to a pandas or Polars DataFrame."""

from collections.abc import Iterable
from typing import Any, Literal

from incong.errors import IncongError, create_unknown_name_error
from incong.extras import import_optional
from incong.reports.summary import ResultSummary
from incong.reports.table import ResultTable
from incong.results import CheckResult, Failure, Result

_CONSTRUCTOR_OPTIONS: dict[str, dict[str, Any]] = {"pandas": {}, "polars": {"strict": False}}


def to_dataframe(results: Result | Iterable[Result], library: Literal["pandas", "polars"] = "pandas") -> Any:
    """Return a `library` DataFrame with one row for each of `results`, in order, and the CSV report's columns.

    The score of a row that failed or was not judged is missing.

    >>> import incong
    >>> results = incong.load("style-en").score_many([{"headline": "Council approves sea wall"}])
    >>> incong.to_dataframe(results).loc[0, "verdict"]
    'Not sensational'
    """
    if library not in _CONSTRUCTOR_OPTIONS:
        raise create_unknown_name_error("DataFrame library", library, _CONSTRUCTOR_OPTIONS)
    module = import_optional(library)
    results = [results] if isinstance(results, Result) else list(results)
    kept_columns = ResultSummary.from_results(results).kept_columns
    result_types = {type(result) for result in results} - {Failure} or {CheckResult}
    if len(result_types) > 1:
        names = ", ".join(sorted(result_type.__name__ for result_type in result_types))
        raise IncongError(f"`results` mixes {names}. Convert each task's results separately.")
    table = ResultTable(result_types.pop(), kept_columns)
    rows = [table.flatten_result(result) for result in results]
    columns = {name: [row[index] for row in rows] for index, name in enumerate(table.header)}
    return module.DataFrame(columns, **_CONSTRUCTOR_OPTIONS[library])
