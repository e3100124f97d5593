from typing import Any

import click

from incong.cli.options import add_read_options


def _parse_split(ctx: click.Context, param: click.Parameter, text: str) -> list[float]:
    try:
        return [float(fraction) for fraction in text.replace("/", ",").split(",")]
    except ValueError as error:
        raise click.BadParameter(f"{text!r} is not three numbers, as in 80,10,10.") from error


@click.command(context_settings={"show_default": True})
@click.argument("inputs", nargs=-1, required=True, metavar="CORPUS...")
@click.option("--lang", required=True, help="The language of the corpus.")
@click.option(
    "-o", "--output", required=True, metavar="DIR", help="The directory for the train, validation and test files."
)
@click.option("--sampling", type=click.Choice(["similar", "random", "mixed"]), default="similar", help="The donors.")
@click.option("--types", default="CD", help="A inserts consecutive paragraphs, B scattered ones; C and D replace them.")
@click.option("--headline-swaps", default=0.2, help="The fraction of positives with another story's headline.")
@click.option("--edits", default=0.0, help="The fraction of positives with a falsified headline.")
@click.option(
    "--split", default="80,10,10", callback=_parse_split, help="The relative sizes of train, validation and test."
)
@click.option("--max-similarity", default=0.8, help="The highest cosine between donor and target headlines.")
@click.option("--window-days", default=2, help="A dated donor is more than this many days away.")
@click.option("--chunker", help="A plugin's paragraph splitter, for bodies with no line breaks.")
@click.option("--format", "output_format", type=click.Choice(["jsonl", "tsv"]), default="jsonl")
@click.option("--seed", default=0)
@click.option("--workers", type=click.IntRange(1), help="Processes to use.  [default: one for each core]")
@click.option("--ray", metavar="ADDRESS", help="Make the examples on this Ray cluster.")
@click.option("--resume", is_flag=True, help="Continue an interrupted run.")
@click.option("--force", is_flag=True, help="Replace an existing dataset in DIR.")
@add_read_options
def generate(inputs: tuple[str, ...], lang: str, output: str, **options: Any) -> None:
    """Make a labelled dataset by swapping text between articles."""
    from incong.jobs.generate import generate as generate_dataset

    summary = generate_dataset(inputs, lang, output, **options)
    click.echo(
        f"Wrote {summary['train']:,} train, {summary['validation']:,} validation and {summary['test']:,} test "
        f"examples to {output}. {summary['unused']:,} of {summary['articles']:,} articles had no pair or no donor."
    )
