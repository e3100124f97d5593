"""What `check`, `stance`, `style` and `comments` share: their options, and the run from input to report."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from incong.cli.options import Command, add_options, add_read_options
from incong.errors import IncongError
from incong.readers.schema import ReadOptions, Source
from incong.readers.sources import expand_paths, is_stored
from incong.reports.destination import infer_format, is_stream, validate_output_path
from incong.reports.report import FORMATS, Report, Writer
from incong.utils.resumable_output import ResumableOutput, compute_fingerprint

if TYPE_CHECKING:
    from incong.tasks.scorer import Scorer

_EXECUTION_PARAMETERS = ("output", "resume", "workers", "ray")
"""These do not affect the report's content, so they may differ when a job is resumed."""
_TEXT_PARAMETERS = ("lang", "output_format", "input_format", "encoding", "headline", "body")
"""These are never paths, even if a file has the same name."""


def add_scoring_options(command: Command, **writers: Writer) -> Command:
    """Add `inputs`, `lang` and `model`, which `command` uses, and the options that it passes to `run_scoring_job`.

    `writers` are additional output formats, as in `@partial(add_scoring_options, fnc=write_submission)`.
    """
    formats = click.Choice([*FORMATS, *writers])
    options = (
        click.argument("inputs", nargs=-1),
        click.option("--lang", help="The language of rows that declare none.  [default: detected from the text]"),
        click.option("--model", metavar="NAME|DIR", help="A bundled model or a model directory."),
        click.option("--format", "output_format", type=formats, help="[default: from the suffix of -o, or text]"),
        click.option("-o", "--output", metavar="FILE", help="Write the report here, not to standard output."),
        click.option("--top", type=click.IntRange(1), metavar="N", help="Report only the N worst rows, worst first."),
        click.option("--resume", is_flag=True, help="Continue an interrupted job; requires -o."),
        click.option("--workers", type=click.IntRange(1), metavar="N", help="Processes.  [default: one for each core]"),
        click.option("--ray", metavar="ADDRESS", help="Score the files on this Ray cluster (the ray extra)."),
    )
    return add_options(add_read_options(wraps(command)(partial(command, writers=writers))), options)


def run_scoring_job(
    scorer: Scorer[Any, Any],
    inputs: Iterable[Source],
    *,
    read: ReadOptions,
    output: str | None = None,
    output_format: str | None = None,
    top: int | None = None,
    resume: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    writers: Mapping[str, Writer] | None = None,
) -> None:
    """Score `inputs` with `scorer`, write the report, and exit with status 1 if it has error rows.

    The keyword arguments are the options from `add_scoring_options`.
    """
    from incong.jobs.score import ScoringJob
    from incong.jobs.write_report import ChunkSource, write_file, write_stream

    output_path = None if output is None or output == "-" else Path(output)
    output_format = output_format or infer_format(output_path)
    context = click.get_current_context()
    parameters = {name: value for name, value in context.params.items() if name not in _EXECUTION_PARAMETERS}
    validate_output_path(output_path, _iter_input_paths(parameters, read))
    is_terminal = not output_path and sys.stdout.buffer.isatty()
    if output_format == "xlsx":
        if is_terminal:
            raise click.UsageError("--format xlsx is binary. Name a file with -o.")
        if not parameters["keep"]:
            read = replace(read, keep=("*", *read.keep))
    use_colour = is_terminal and not os.environ.get("NO_COLOR")
    is_gzipped = output_path is not None and output_path.suffix.lower() == ".gz"
    report = Report(scorer.task, output_format, top, read.keep, use_colour, is_gzipped, writers or {})
    job = ScoringJob(scorer, read, report)
    get_chunks: ChunkSource = partial(job.iter_chunks, inputs, workers=workers)
    if ray:
        from incong.jobs.score_on_ray import score_on_ray

        get_chunks = partial(score_on_ray, job, inputs, ray)
    get_chunks = partial(job.track_chunks, get_chunks, inputs)

    report_file = output_path if output_path and not is_stream(output_path) else None
    fingerprint = _compute_job_fingerprint(parameters, read) if report_file else None
    if resume and not fingerprint:
        raise IncongError("--resume needs -o FILE, and inputs that are files or directories.")
    try:
        if report_file:
            summary = write_file(get_chunks, report, ResumableOutput(report_file, fingerprint, resume))
        else:
            with click.open_file(output or "-", "ab") as stream:
                summary = write_stream(get_chunks, report, stream)  # type: ignore[arg-type]
    except BrokenPipeError:
        raise
    except OSError as error:
        raise IncongError(f"{output or 'The report'} could not be written: {error.strerror or error}.") from error

    error_count = summary.counts["errors"]
    is_summary_printed = not output_path and output_format == "text"
    if not is_summary_printed and (output_path or sys.stderr.isatty() or error_count or not summary.counts["rows"]):
        click.echo("\n".join(summary.format_lines(scorer.task)), err=True)
    sys.exit(int(error_count > 0))


def _iter_input_paths(parameters: dict[str, Any], read: ReadOptions) -> Iterator[str]:
    """Yield the files that the job reads: its inputs, and those named by an option such as --model or --post."""
    values = [value for name, value in parameters.items() if name not in _TEXT_PARAMETERS]
    option_paths = [str(value) for value in values if isinstance(value, str | Path)]
    return expand_paths([*parameters["inputs"], *option_paths], read)


def _compute_job_fingerprint(parameters: dict[str, Any], read: ReadOptions) -> str | None:
    """Return None if an input cannot be read a second time."""
    if not all(map(is_stored, parameters["inputs"])):
        return None
    return compute_fingerprint(parameters, map(Path, filter(is_stored, _iter_input_paths(parameters, read))))
