"""Scoring of input rows into rendered report chunks, in this process or on its workers."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from incong.errors import IncongError
from incong.jobs.write_report import ChunkSource
from incong.readers.reader import read_batches, read_rows
from incong.readers.schema import ReadOptions, Row, Source
from incong.readers.sources import is_stored
from incong.reports.report import Report, ReportChunk
from incong.results import Failure
from incong.utils.progress import ProgressBar

if TYPE_CHECKING:
    from incong.tasks.scorer import BatchMap, Scorer

_BATCHES_COUNTED_PER_CHUNK = 20


@dataclass(frozen=True)
class ScoringJob:
    scorer: Scorer[Any, Any]
    read: ReadOptions
    report: Report

    def render_batch(self, batch: list[Row | Failure]) -> ReportChunk:
        """Score `batch` and render its results."""
        return self.report.render_chunk(self.scorer.score_batch(batch))

    def iter_chunks(self, inputs: Iterable[Source], skip: int = 0, workers: int | None = None) -> Iterator[ReportChunk]:
        """Yield the chunks for the rows of `inputs` after the first `skip`, using `workers` processes."""
        # Forking is safe on the command line, whose only other threads read input and hold no lock that scoring needs.
        map_batches = partial(self.scorer.map_batches, workers=workers, start_method="fork")
        if self.scorer.requires_whole_input:
            return self.iter_whole_input_chunks(inputs, skip, map_batches)
        batches = read_batches(inputs, self.scorer.schema, self.read, self.scorer.batch_size, pauses=True, skip=skip)
        return map_batches(self.render_batch, batches)

    def iter_whole_input_chunks(
        self, inputs: Iterable[Source], skip: int, map_batches: BatchMap
    ) -> Iterator[ReportChunk]:
        """Score every row of `inputs` through `map_batches`, and yield the chunks for those after the first `skip`."""
        batches = read_batches(inputs, self.scorer.schema, self.read, self.scorer.batch_size)
        for results in self.scorer.score_batches(batches, map_batches):
            if skip < len(results):
                yield self.report.render_chunk(results[skip:])
            skip = max(0, skip - len(results))

    def track_chunks(self, get_chunks: ChunkSource, inputs: Iterable[Source], skip: int) -> Iterator[ReportChunk]:
        """Yield `get_chunks(skip)` under a progress bar that starts at `skip` of the rows in `inputs`."""
        chunks: Any = get_chunks(skip)
        with closing(chunks), ProgressBar("Scoring", completed=skip) as bar:
            is_countable = bar.is_visible and all(isinstance(source, str) and is_stored(source) for source in inputs)
            totals = self._count_rows_incrementally(inputs) if is_countable else iter(())
            bar.advance(0, next(totals, None))
            for chunk in chunks:
                yield chunk
                bar.advance(chunk.summary.counts["rows"], next(totals, None))

    def _count_rows_incrementally(self, inputs: Iterable[Source]) -> Iterator[int | None]:
        """Yield None after each step and then the row count, so that counting a large archive delays no result."""
        rows = read_rows(inputs, self.scorer.schema, replace(self.read, allow_urls=False))
        row_count, step_size = 0, _BATCHES_COUNTED_PER_CHUNK * max(self.scorer.batch_size, 64)
        with suppress(IncongError):  # The scoring pass reports it.
            while (step_count := _count_silently(islice(rows, step_size))) == step_size:
                row_count += step_count
                yield None
            yield row_count + step_count


def _count_silently(rows: Iterable[object]) -> int:
    """Count `rows` with logging disabled, because the scoring pass logs the same warnings."""
    logging.disable(logging.WARNING)
    try:
        return sum(1 for _ in rows)
    finally:
        logging.disable(logging.NOTSET)
