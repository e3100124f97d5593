from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click

from incong.cli.scoring import add_scoring_options, run_scoring_job
from incong.readers.reader import read_rows
from incong.readers.schema import ReadOptions
from incong.results import Result
from incong.tasks.stance.fnc import ROWS, get_headline_options, write_submission


def _write_submission(results: Iterable[Result], out: BinaryIO) -> None:
    write_submission(results, out, click.get_current_context().params["inputs"])


@click.command()
@partial(add_scoring_options, fnc=_write_submission)
@click.option("--bodies", type=click.Path(exists=True, dir_okay=False), help="The bodies file of an FNC-1 pair.")
@click.option("--fast", is_flag=True, help="Run the lexical model alone, without the verifier.")
@click.option("--deep", is_flag=True, help="Use an entailment model, downloaded on first use (the deep extra).")
def stance(
    inputs: tuple[str, ...],
    lang: str | None,
    model: str | None,
    bodies: str | None,
    fast: bool,
    deep: bool,
    read: ReadOptions,
    **job: Any,
) -> None:
    """Tell whether stories agree with their headlines, disagree, discuss them or are unrelated.

    INPUTS are files, directories, URLs, or - for standard input. --format fnc writes the Fake News Challenge's
    submission CSV.
    """
    if not inputs:
        raise click.UsageError("Give INPUTS, or - for standard input.")
    if not bodies and _has_body_ids_only(inputs[0], read):
        raise click.UsageError(f"{inputs[0]} has a Body ID and no body. Name the file of bodies with --bodies.")
    from incong.tasks.stance.scorer import StanceScorer

    scorer = StanceScorer(model, lang=lang, fast=fast, deep=deep, bodies=bodies, read=read)
    run_scoring_job(scorer, inputs, read=get_headline_options(read) if bodies else read, **job)


def _has_body_ids_only(source: str, read: ReadOptions) -> bool:
    if not (source.lower().endswith(".csv") and Path(source).is_file()):
        return False
    first = next(read_rows([source], ROWS, read), None)
    return isinstance(first, dict) and not first.keys() & {"body", "paragraphs"}
