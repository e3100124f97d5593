"""Scoring on Ray. Each worker reads its own files, so every node must have them at the same paths."""

import logging
import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, batched
from typing import NamedTuple

from incong.errors import IncongError
from incong.jobs.score import ScoringJob
from incong.readers.reader import read_batches, read_rows
from incong.readers.schema import ReadOptions, Schema, Source
from incong.readers.sources import is_directory, is_stored, list_directory_files, validate_source
from incong.reports.report import ReportChunk
from incong.utils.ray_cluster import connect_to_ray, flat_map_on_ray, map_on_ray

log = logging.getLogger(__name__)
MAX_SHARDS = 1000
"""More files than this are grouped, because each Ray task has a fixed cost."""


class Shard(NamedTuple):
    paths: list[str]
    rows_before: int
    skip: int


def score_on_ray(job: ScoringJob, inputs: Iterable[Source], address: str, skip: int = 0) -> Iterator[ReportChunk]:
    """Yield the chunks of `job.iter_chunks(inputs, skip)`, computed on the cluster at `address`."""
    paths = [path for source in inputs for path in _list_source_files(source, job.read)]
    if job.scorer.requires_whole_input:
        yield from job.iter_whole_input_chunks(inputs, skip, partial(map_on_ray, address=address))
        return
    if len(paths) == 1:
        log.warning("One file is one task on Ray. Split it into at least as many files as the cluster has cores.")
    groups = list(map(list, batched(paths, math.ceil(len(paths) / MAX_SHARDS))))
    with connect_to_ray(address):
        # A row with no id is identified by its index in the whole input, so the rows are counted first.
        row_counts = list(map_on_ray(partial(_count_rows, job.scorer.schema, job.read), groups, address, MAX_SHARDS))
        shards = [
            Shard(group, offset, max(0, skip - offset))
            for group, row_count, offset in zip(groups, row_counts, accumulate(row_counts, initial=0), strict=False)
            if offset + row_count > skip
        ]
        yield from flat_map_on_ray(partial(_score_shard, job), shards, address)


def _list_source_files(source: Source, read: ReadOptions) -> list[str]:
    if isinstance(source, str):
        validate_source(source, read)
    if not isinstance(source, str) or not is_stored(source):
        raise IncongError("--ray reads only files and directories, which every node must have at the same paths.")
    return list(list_directory_files(source, read)) if is_directory(source) else [source]


def _count_rows(schema: Schema, read: ReadOptions, paths: list[str]) -> int:
    return sum(1 for _ in read_rows(paths, schema, read))


def _score_shard(job: ScoringJob, shard: Shard) -> Iterator[ReportChunk]:
    batches = read_batches(
        shard.paths, job.scorer.schema, job.read, job.scorer.batch_size, skip=shard.skip, rows_before=shard.rows_before
    )
    return map(job.render_batch, batches)
