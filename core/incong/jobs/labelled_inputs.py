"""The sources that `train`, `evaluate` and `generate` read."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from incong.errors import IncongError
from incong.readers.schema import ReadOptions
from incong.readers.sources import normalize_sources
from incong.tasks.stance.fnc import read_paired_rows


def resolve_labelled_sources(
    inputs: Any, task: str, bodies: str | Path | None, read: ReadOptions | None
) -> Iterable[Any]:
    """Return `inputs` as sources for `task`, joined with `bodies`, the second file of a Fake News Challenge pair."""
    if not bodies:
        return normalize_sources(inputs)
    if task != "stance":
        raise IncongError(f"--bodies is for the stance task's pair of files, not for {task}.")
    return read_paired_rows(normalize_sources(inputs), bodies, read)


def get_source_paths(sources: Iterable[Any]) -> list[str]:
    """Return the paths among `sources`. An iterable other than a list or tuple is not consumed, and has none."""
    if not isinstance(sources, list | tuple):
        return []
    return [str(source) for source in sources if isinstance(source, str | PathLike)]
