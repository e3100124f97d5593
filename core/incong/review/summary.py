"""Flag rates and confirmed rates by outlet, with 95% Wilson intervals."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

from incong.review.queue import QueueFilter
from incong.review.store import Store

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    """`count` of `total`, as the fraction `value` with the interval from `low` to `high`."""

    count: int
    total: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class OutletSummary:
    """Each article counts once: as flagged, decided or confirmed if any of its versions is. An edit hides nothing."""

    outlet: str
    article_count: int
    flag_rate: Rate | None
    """Flagged articles among the checked ones."""
    confirmed_rate: Rate | None
    """Articles marked misleading among the flagged ones that have a decision."""
    missed_count: int
    """Unflagged articles that were marked misleading."""


def compute_rate(count: int, total: int) -> Rate | None:
    """Return `count / total` with its Wilson score interval, or None if `total` is 0."""
    if not total:
        return None
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    # Rounding error would otherwise exclude 0 and 1 from their own intervals.
    return Rate(
        count, total, count / total, centre - margin if count else 0.0, centre + margin if count < total else 1.0
    )


def summarize_outlets(store: Store, queue_filter: QueueFilter) -> list[OutletSummary]:
    """Summarise the outlets of the versions that match `queue_filter`, whatever their decision, by flag rate."""
    condition, parameters = replace(queue_filter, decision=None, all_versions=True).build_condition()
    rows = store.execute(
        f"""SELECT outlet, count(*), sum(checked), sum(flagged), sum(decided), sum(confirmed),
            sum(misleading AND NOT flagged)
        FROM (
            SELECT outlet, max(is_checked) AS checked, max(is_flagged) AS flagged,
                max(is_flagged AND decision IS NOT NULL) AS decided,
                max(is_flagged AND decision IS 'misleading') AS confirmed,
                max(decision IS 'misleading') AS misleading
            FROM versions WHERE {condition} GROUP BY outlet, article_id
        ) GROUP BY outlet""",
        parameters,
    )
    summaries = [
        OutletSummary(outlet, article_count, compute_rate(flagged, checked), compute_rate(confirmed, decided), missed)
        for outlet, article_count, checked, flagged, decided, confirmed, missed in rows
    ]
    return sorted(summaries, key=lambda summary: -summary.flag_rate.value if summary.flag_rate else 1)


def format_rate(rate: Rate | None) -> str:
    """Return `rate` and its interval as percentages."""
    return f"{rate.value:.1%} ({100 * rate.low:.1f}–{100 * rate.high:.1f})" if rate else "–"
