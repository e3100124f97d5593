"""Writing a report's chunks as they arrive: to a stream, or to a file that appears only when it is complete."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from typing import Any, BinaryIO

from incong.reports.report import Report, ReportChunk
from incong.reports.summary import ResultSummary
from incong.utils.progress import suspend_progress
from incong.utils.resumable_output import ResumableOutput

type ChunkSource = Callable[[int], Iterator[ReportChunk]]
"""Takes the number of rows already written, and yields the chunks for the rest."""


def write_stream(get_chunks: ChunkSource, report: Report, stream: BinaryIO) -> ResultSummary:
    """Write the `report` of the chunks from `get_chunks` to `stream`, and return their summary."""
    summary = ResultSummary()
    if report.is_streaming:
        _write_chunks(get_chunks, report, summary, stream, stream.flush)
    else:
        chunk_file: Any
        with tempfile.TemporaryFile() as chunk_file:
            _write_chunks(get_chunks, report, summary, chunk_file, lambda: None)
            chunk_file.seek(0)
            report.assemble_chunks(chunk_file, summary, stream)
    stream.flush()
    return summary


def write_file(get_chunks: ChunkSource, report: Report, output: ResumableOutput) -> ResultSummary:
    """Write the `report` of the chunks from `get_chunks` to the target of `output`, and return their summary."""
    with output:
        summary = ResultSummary()
        summary.add(ResultSummary(**output.state or {}))
        chunk_file = output.get_file("chunks")
        _write_chunks(get_chunks, report, summary, chunk_file, lambda: output.save_checkpoint(vars(summary)))
        if not report.is_streaming:
            chunk_file.seek(0)
            report.assemble_chunks(chunk_file, summary, output.get_file("report"))
        output.publish_file("chunks" if report.is_streaming else "report", output.target)
    return summary


def _write_chunks(
    get_chunks: ChunkSource, report: Report, summary: ResultSummary, stream: BinaryIO, on_write: Callable[[], None]
) -> None:
    written_row_count = summary.counts["rows"]
    # The header waits for the first chunk, so that a job which cannot start prints nothing.
    header = b"" if written_row_count else report.render_header()
    chunks: Any = get_chunks(written_row_count)
    with closing(chunks):
        for chunk in chunks:
            with suspend_progress() if stream.isatty() else nullcontext():
                stream.write(header + chunk.content)
                header = b""
                summary.add(chunk.summary)
                on_write()
    stream.write(header + report.render_footer(summary))
