"""Chronological dataset splits, and the pools within which articles swap text."""

from collections.abc import Sequence

import numpy as np

from incong.generation.article_store import UNDATED

SPLITS = ("train", "validation", "test")
_MIN_POOL_SIZE = 12


def split_by_date(days: np.ndarray, fractions: Sequence[float], rng: np.random.Generator) -> np.ndarray:
    """Return each article's index in `fractions`: the earliest `days` first, and undated articles at random."""
    splits = np.zeros(len(days), np.int64)
    cumulative_fractions = np.cumsum(fractions)[:-1] / sum(fractions)
    for members in (np.flatnonzero(days == UNDATED), np.flatnonzero(days != UNDATED)):
        if not len(members):
            continue
        members = rng.permutation(members)
        members = members[np.argsort(days[members], kind="stable")]
        boundaries = np.rint(cumulative_fractions * len(members)).astype(int)
        sorted_days = days[members]
        day_boundaries = np.searchsorted(sorted_days, sorted_days[np.minimum(boundaries, len(members) - 1)])
        # A day is not divided, unless that would move a boundary by over half of the smallest split.
        max_shift = len(members) * min(filter(None, fractions)) / sum(fractions) / 2
        if np.abs(day_boundaries - boundaries).max(initial=0) <= max_shift:
            boundaries = np.where(boundaries < len(members), day_boundaries, boundaries)
        splits[members] = np.searchsorted(boundaries, np.arange(len(members)), "right")
    return splits


def split_by_outlet_and_date(
    days: np.ndarray, outlets: np.ndarray, fractions: Sequence[float], rng: np.random.Generator
) -> np.ndarray:
    """Apply `split_by_date` within each of `outlets`, so that every split has every outlet."""
    splits = np.zeros(len(days), np.int64)
    for members in group_into_pools(np.zeros_like(splits), outlets):
        splits[members] = split_by_date(days[members], fractions, rng)
    return splits


def group_into_pools(splits: np.ndarray, outlets: np.ndarray) -> list[np.ndarray]:
    """Group article indices by `splits` and `outlets`, so that a donor's house style cannot leak the label."""
    keys = splits * (outlets.max(initial=0) + 2) + outlets + 1
    _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
    keys = np.where(counts[inverse] < _MIN_POOL_SIZE, keys - outlets - 1, keys)
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(order) else []
