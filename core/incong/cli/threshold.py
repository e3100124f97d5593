from typing import Any

import click

from incong.cli.options import add_read_options


def _parse_rate(ctx: click.Context, param: click.Parameter, text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError as error:
        raise click.BadParameter(f"{text!r} is not a rate such as 0.02 or 2%.") from error


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="ARCHIVE...")
@click.option("--false-alarm-rate", default="2%", show_default=True, callback=_parse_rate, help="The rate to flag.")
@click.option("-o", "--output", metavar="DIR", help="Write a copy of the model that uses the new threshold.")
@click.option("--model", metavar="NAME|DIR", help="A bundled model or a model directory.")
@click.option("--lang", help="The language of rows that declare none.  [default: detected from the text]")
@click.option("--fast", is_flag=True, help="As `check --fast`: no verifier.")
@click.option("--deep", is_flag=True, help="As `check --deep`.")
@click.option("--verifier", metavar="NAME|DIR", help="As `check --verifier`.")
@click.option("--force", is_flag=True, help="Replace an existing model in DIR.")
@add_read_options
def threshold(inputs: tuple[str, ...], false_alarm_rate: float, output: str | None, **options: Any) -> None:
    """Set the threshold from your own archive, with no labels."""
    from incong.jobs.threshold import set_threshold

    result = set_threshold(inputs, false_alarm_rate, output, **options)
    usage = f"--model {output}" if output else f"--threshold {result.value}"
    usage += "".join(f" --{name}" for name in ("fast", "deep") if options[name])
    usage += f" --verifier {options['verifier']}" if options["verifier"] else ""
    click.echo(f"A threshold of {result.value} flags {result.false_alarm_rate:.1%} of {result.articles:,} articles.")
    click.echo(f"To use it: incong check {usage}")
