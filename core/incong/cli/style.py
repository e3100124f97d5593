"""The `incong style` command."""

from typing import Any

import click

from incong.cli.scoring import add_scoring_options, run_scoring_job


@click.command()
@add_scoring_options
@click.option("--headline", "headlines", multiple=True, help="Score this headline. May be repeated.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Override the model's decision threshold.")
def style(
    inputs: tuple[str, ...],
    lang: str | None,
    model: str | None,
    headlines: tuple[str, ...],
    threshold: float | None,
    **job_options: Any,
) -> None:
    """Classify headlines as sensational or sober.

    INPUTS are files, directories, URLs, or - for standard input. A text file holds one headline per line.
    """
    if bool(inputs) == bool(headlines):
        raise click.UsageError("Give either INPUTS or --headline.")
    from incong.tasks.style.scorer import StyleScorer

    run_scoring_job(
        StyleScorer(model, lang=lang, threshold=threshold),
        inputs or [{"headline": text} for text in headlines],
        **job_options,
    )
