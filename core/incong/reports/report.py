"""A report is rendered in chunks, one per batch, so that workers can render rows and a killed job can resume."""

import gzip
import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any, BinaryIO, NamedTuple

from incong.reports.csv_file import render_csv_header, render_csv_rows
from incong.reports.json_lines import deserialize_results, render_json_lines, serialize_results
from incong.reports.summary import ResultSummary
from incong.reports.text import render_text
from incong.reports.verdicts import get_verdict
from incong.results import CommentResult, Result

type Writer = Callable[[Iterable[Result], BinaryIO], None]
FORMATS = ("text", "jsonl", "csv", "xlsx", "html")
_GZIP_LEVEL = 3


class ReportChunk(NamedTuple):
    content: bytes
    summary: ResultSummary


@dataclass(frozen=True)
class Report:
    task: str
    format: str = "text"
    top: int | None = None
    """The maximum number of rows to report, worst first."""
    keep: Sequence[str] = ()
    colour: bool = False
    gzipped: bool = False
    writers: Mapping[str, Writer] = field(default_factory=dict)
    """Additional formats, by name."""

    @property
    def is_streaming(self) -> bool:
        """Whether chunks hold final output. If not, they hold serialised results for `assemble`."""
        return not self.top and (self.format in ("text", "jsonl") or (self.format == "csv" and "*" not in self.keep))

    def render_header(self) -> bytes:
        """Return the bytes that precede the first chunk."""
        return self._compress(self._render_header(self.keep)) if self.is_streaming else b""

    def render_chunk(self, results: Sequence[Result]) -> ReportChunk:
        """Return the chunk for one batch of `results`."""
        if self.is_streaming:
            content = self._compress(self._render_rows(results, self.keep))
        else:
            content = serialize_results(self._select_top(results))
        return ReportChunk(content, ResultSummary.from_results(results))

    def render_footer(self, summary: ResultSummary) -> bytes:
        """Return the bytes that follow the last chunk, given the `summary` of all chunks."""
        return self._compress(self._render_footer(summary)) if self.is_streaming else b""

    def assemble_chunks(self, lines: Iterable[bytes], summary: ResultSummary, output: BinaryIO) -> None:
        """Write the report to `output`, from the `lines` of all serialised chunks and their `summary`."""
        results = self._select_top(deserialize_results(lines))
        if not self.gzipped:
            return self.write_results(results, summary, output)
        compressed_output: Any = gzip.GzipFile("", "wb", _GZIP_LEVEL, output, mtime=0)
        with compressed_output:
            return self.write_results(results, summary, compressed_output)

    def write_results(self, results: Iterable[Result], summary: ResultSummary, output: BinaryIO) -> None:
        """Write all of `results` and their `summary` to `output`, uncompressed."""
        if self.format in self.writers:
            self.writers[self.format](results, output)
        elif self.format == "html":  # Jinja and openpyxl are imported only when used, to keep start-up fast.
            from incong.reports.html import render_html

            output.writelines(fragment.encode() for fragment in render_html(self.task, results, summary))
        elif self.format == "xlsx":
            from incong.reports.xlsx_file import write_xlsx

            write_xlsx(self.task, results, summary, output)
        else:
            output.write(self._render_header(summary.kept_columns))
            for batch in batched(results, 64):
                output.write(self._render_rows(batch, summary.kept_columns))
            output.write(self._render_footer(summary))

    def _select_top(self, results: Iterable[Result]) -> Iterable[Result]:
        return heapq.nsmallest(self.top, results, key=_get_severity_key) if self.top else results

    def _render_header(self, kept_columns: Sequence[str]) -> bytes:
        return render_csv_header(self.task, kept_columns) if self.format == "csv" else b""

    def _render_rows(self, results: Iterable[Result], kept_columns: Sequence[str]) -> bytes:
        if self.format == "csv":
            return render_csv_rows(self.task, results, kept_columns)
        return render_json_lines(results) if self.format == "jsonl" else render_text(results, self.colour)

    def _render_footer(self, summary: ResultSummary) -> bytes:
        if self.format != "text":
            return b""
        lines = summary.format_notes() if summary.counts["rows"] == 1 else summary.format_lines(self.task)
        return "".join(f"{line}\n" for line in lines).encode()

    def _compress(self, content: bytes) -> bytes:
        # Concatenated gzip members are a valid gzip file.
        return gzip.compress(content, _GZIP_LEVEL, mtime=0) if self.gzipped else content


def _get_severity_key(result: Result) -> tuple[int, float]:
    verdict, score = get_verdict(result)
    # Spam and off-topic comments are equally severe, so only their scores order them.
    is_flagged_comment = isinstance(result, CommentResult) and result.off_topic and score is not None
    return 0 if is_flagged_comment else verdict.rank, -(score or 0)
