"""Queries over the stored versions, worst first."""

import datetime
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import orjson

from incong.errors import IncongError
from incong.reports.json_lines import parse_result
from incong.results import CheckResult
from incong.review.store import Store

type Decision = Literal["misleading", "fine"]
REVIEW_COLUMNS = (
    "decision",
    "note",
    "decided_at",
    "outlet",
    "date",
    "url",
    "article_id",
    "version",
    "version_count",
    "is_current",
    "previous_headline",
)
"""The fields of `Version` that a listing adds to the check result."""

LATEST_DECISION_JOIN = """LEFT JOIN decisions
    ON decisions.id = (SELECT max(id) FROM decisions WHERE version_id = versions.id)"""
_SELECT_VERSIONS = f"""
    SELECT versions.id, result, versions.decision, note, decided_at, decisions.id AS decision_id, outlet, date, url,
        stored_at, article_id, is_current,
        (SELECT count(*) FROM versions AS v WHERE v.article_id = versions.article_id) AS version_count,
        (SELECT count(*) FROM versions AS v WHERE v.article_id = versions.article_id AND v.id <= versions.id)
            AS version,
        nullif(
            (SELECT c.headline FROM versions AS v JOIN contents AS c USING (id)
            WHERE v.article_id = versions.article_id AND v.id < versions.id ORDER BY v.id DESC),
            headline
        ) AS previous_headline
    FROM versions CROSS JOIN contents USING (id) {LATEST_DECISION_JOIN}"""


class UnknownVersionError(IncongError):
    """The store has no version with the id `version_id`."""

    def __init__(self, version_id: int) -> None:
        super().__init__(f"The store has no article with id {version_id}. `incong review list` shows the ids.")


@dataclass(frozen=True)
class Version:
    """One version of an article, with its check `result` and its latest decision."""

    id: int
    result: CheckResult
    decision: Decision | None
    note: str | None
    decided_at: str | None
    decision_id: int | None
    outlet: str
    date: str
    """The day of publication in UTC or, if the feed gives none, of storage."""
    url: str | None
    stored_at: str
    article_id: int
    version: int
    """The 1-based position among the article's versions."""
    version_count: int
    is_current: bool
    previous_headline: str | None
    """The preceding version's headline, if it differs."""

    def to_result(self) -> CheckResult:
        """Return the check result with `REVIEW_COLUMNS` as its extra columns."""
        return replace(self.result, extra={name: getattr(self, name) for name in REVIEW_COLUMNS})


@dataclass(frozen=True)
class QueueFilter:
    """Selects versions. A field that is None selects all; `since` and `until` are inclusive."""

    outlet: str | None = None
    lang: str | None = None
    since: datetime.date | None = None
    until: datetime.date | None = None
    decision: Literal["undecided", "misleading", "fine"] | None = None
    article_id: int | None = None
    all_versions: bool = False
    """Whether to include superseded versions that have no decision. Those with one are always included."""

    def build_condition(self) -> tuple[str, list[Any]]:
        """Return an SQL condition on the `versions` table, and its parameters."""
        comparisons = {
            "outlet = ?": self.outlet,
            "lang = ?": self.lang,
            "date >= ?": self.since and self.since.isoformat(),
            "date <= ?": self.until and self.until.isoformat(),
            "coalesce(versions.decision, 'undecided') = ?": self.decision,
            "article_id = ?": self.article_id,
        }
        parameters = {clause: value for clause, value in comparisons.items() if value is not None}
        visibility = "TRUE" if self.all_versions else "(is_current OR versions.decision IS NOT NULL)"
        return " AND ".join([visibility, *parameters]), list(parameters.values())


def iter_versions(
    store: Store, queue_filter: QueueFilter, limit: int | None = None, after_id: int | None = None
) -> Iterator[Version]:
    """Yield at most `limit` versions that match `queue_filter`, worst first.

    `after_id` is the last version of the preceding page. Unlike an offset, it skips nothing when rows are decided.
    """
    condition, parameters = queue_filter.build_condition()
    if after_id is not None:
        condition += " AND (priority, versions.id) < (SELECT priority, id FROM versions WHERE id = ?)"
        parameters.append(after_id)
    # The ids are selected first, so that sorting never reads an article's text.
    query = f"SELECT id FROM versions WHERE {condition} ORDER BY priority DESC, id DESC LIMIT ?"
    for (version_id,) in store.execute(query, [*parameters, limit or -1]).fetchall():
        yield get_version(store, version_id)


def get_version(store: Store, version_id: int) -> Version:
    """Return the version `version_id`, or raise `UnknownVersionError`."""
    if (row := store.execute(f"{_SELECT_VERSIONS} WHERE versions.id = ?", (version_id,)).fetchone()) is None:
        raise UnknownVersionError(version_id)
    return _parse_version(row)


def count_versions(store: Store, queue_filter: QueueFilter) -> tuple[int, int]:
    """Return the number of versions that match `queue_filter`, and the number of those that are flagged."""
    condition, parameters = queue_filter.build_condition()
    query = f"SELECT count(*), coalesce(sum(is_flagged), 0) FROM versions WHERE {condition}"
    return tuple(store.execute(query, parameters).fetchone())


def list_distinct_values(store: Store, column: Literal["outlet", "lang"]) -> list[str]:
    """Return the sorted values of `column` in `store`."""
    return [value for (value,) in store.execute(f"SELECT DISTINCT {column} FROM versions ORDER BY 1")]


def _parse_version(row: sqlite3.Row) -> Version:
    converted = {"result": parse_result(orjson.loads(row["result"])), "is_current": bool(row["is_current"])}
    return Version(**dict(row) | converted)
