import tomllib
from typing import Any

import click

from incong.cli.options import add_read_options
from incong.config import SAMPLINGS, flatten_settings, read_settings
from incong.tasks import TASK_NAMES


def _parse_settings(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE.")
        try:
            settings[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = value
    return flatten_settings(settings)


@click.command()
@click.argument("inputs", nargs=-1)
@click.option("--lang", help="The language of the corpus.")
@click.option("-o", "--output", metavar="DIR", help="The model directory.  [default: models/LANG]")
@click.option("--task", type=click.Choice(TASK_NAMES), help="[default: incongruence]")
@click.option("--arch", help="An architecture or preset; `incong plugins` lists them.")
@click.option("--init", metavar="MODEL", help="Fine-tune this model.")
@click.option("--bodies", type=click.Path(exists=True, dir_okay=False), help="The bodies file of an FNC-1 pair.")
@click.option("--epochs", type=int)
@click.option("--batch-size", type=int)
@click.option("--learning-rate", type=float)
@click.option("--minutes", type=float, help="Stop the epochs after this long, keeping the best weights.")
@click.option("--seed", type=int)
@click.option("--device", help="cpu, cuda, cuda:1 and so on.  [default: a GPU if there is one]")
@click.option("--tokenizer", help="A plugin's tokeniser, in place of the language's own.")
@click.option("--chunker", help="A plugin's paragraph splitter, for bodies with no line breaks.")
@click.option("--features", metavar="A,B", help="Token features, such as pos.")
@click.option("--embeddings", metavar="NAME|FILE", help="Word vectors, for the architectures that take them.")
@click.option("--sampling", type=click.Choice(SAMPLINGS), help="Donors for an unlabelled corpus.")
@click.option(
    "--set", "values", multiple=True, metavar="KEY=VALUE", callback=_parse_settings, help="Any other setting."
)
@click.option("--config", type=click.Path(exists=True, dir_okay=False), help="A TOML file of settings.")
@click.option("--name", help="The name that results carry.  [default: the directory's]")
@click.option("--resume", is_flag=True, help="Continue an interrupted run.")
@click.option("--force", is_flag=True, help="Replace an existing model.")
@add_read_options
def train(inputs: tuple[str, ...], config: str | None, values: dict[str, Any], **options: Any) -> None:
    """Train a model on an unlabelled corpus or a labelled dataset.

    With no INPUTS it reads data/LANG/. Options override --set, which overrides --config.
    """
    from incong.jobs.fine_tuning import FINE_TUNING_KEY
    from incong.jobs.train import train as train_model
    from incong.models.storage import read_metadata
    from incong.training.ranks import is_leader

    directory = train_model(inputs, config=(read_settings(config) if config else {}) | values, **options)
    if not is_leader():
        return
    metadata = read_metadata(directory)
    comparison = metadata.data.get(FINE_TUNING_KEY)
    if comparison and comparison["kept"] == "initial":
        click.echo(f"Wrote {directory}, an unchanged copy of {options['init']}.")
        return
    metrics = ", ".join(f"{name} {value:.3f}" for name, value in list(metadata.figures.items())[:6])
    click.echo(f"Wrote {directory}. On validation data: {metrics or 'no metrics'}.")
    if comparison:
        click.echo(f"Before fine-tuning: {comparison['metric']} {comparison['initial']:.3f}.")
