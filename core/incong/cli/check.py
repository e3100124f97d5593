from typing import Any

import click

from incong.cli.scoring import add_scoring_options, run_scoring_job


@click.command()
@add_scoring_options
@click.option("--headline", help="Check one article given here, with --body.")
@click.option("--body", help="The text of that article.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="The lowest flagged score.  [default: the model's]")
@click.option("--fast", is_flag=True, help="Run the graph model alone, without the verifier.")
@click.option("--deep", is_flag=True, help="Add a larger model, downloaded on first use (the deep extra).")
@click.option("--deep-model", metavar="NAME|DIR", help="An entailment model to use in place of the verifier.")
@click.option("--verifier", metavar="NAME|DIR", help="A verifier, in place of the one that the model names.")
@click.option("--device", default="auto", help="cpu or cuda, for --deep and torch models.  [default: a GPU if any]")
def check(
    inputs: tuple[str, ...],
    lang: str | None,
    model: str | None,
    headline: str | None,
    body: str | None,
    threshold: float | None,
    fast: bool,
    deep: bool,
    deep_model: str | None,
    verifier: str | None,
    device: str,
    **job: Any,
) -> None:
    """Check whether headlines match their stories.

    INPUTS are files, directories, URLs, or - for standard input.
    """
    if (headline is None) != (body is None):
        raise click.UsageError("--headline and --body go together.")
    if bool(inputs) == (headline is not None):
        raise click.UsageError("Give either INPUTS, or --headline and --body.")
    from incong.tasks.incongruence.scorer import Checker

    checker = Checker(
        model, lang=lang, threshold=threshold, fast=fast, deep=deep_model or deep, verifier=verifier, device=device
    )
    run_scoring_job(checker, inputs or [{"headline": headline, "body": body}], **job)
