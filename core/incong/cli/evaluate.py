import json
import sys
from typing import Any

import click

from incong.cli.options import add_read_options
from incong.tasks import TASK_NAMES


@click.command()
@click.argument("inputs", nargs=-1, required=True)
@click.option("--task", type=click.Choice(TASK_NAMES), help="[default: the model's, or incongruence]")
@click.option("--model", multiple=True, metavar="NAME|DIR", help="A model; repeat it to compare several.")
@click.option("--lang", help="The language of rows that declare none.  [default: detected from the text]")
@click.option("--fast", is_flag=True, help="As `check --fast`: no verifier.")
@click.option("--deep", is_flag=True, help="As `check --deep`.")
@click.option("--verifier", metavar="NAME|DIR", help="As `check --verifier`.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="The lowest flagged score.  [default: the model's]")
@click.option("--bodies", type=click.Path(exists=True, dir_okay=False), help="The bodies file of an FNC-1 pair.")
@click.option("--resamples", type=click.IntRange(0), default=1000, show_default=True, help="Bootstrap resamples.")
@click.option("--seed", type=click.IntRange(0), default=0, help="The seed of the bootstrap.")
@click.option("--plots", metavar="DIR", help="Write learning curves, ROC and calibration here (the plots extra).")
@click.option("--device", default="auto", help="cpu, cuda, cuda:1 and so on.  [default: a GPU if there is one]")
@click.option("--workers", type=click.IntRange(1), metavar="N", help="Processes.  [default: one for each core]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@add_read_options
def evaluate(inputs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Measure models on labelled rows."""
    from incong.jobs.evaluation.job import evaluate as evaluate_models
    from incong.jobs.evaluation.table import describe_errors, render_table

    evaluation = evaluate_models(inputs, **options)
    click.echo(json.dumps(evaluation.to_dict(), indent=1, ensure_ascii=False) if as_json else render_table(evaluation))
    error_lines = [line for model in evaluation.models for line in describe_errors(model)]
    for line in error_lines:
        click.echo(line, err=True)
    sys.exit(int(bool(error_lines)))
