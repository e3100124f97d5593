"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from incong.readers.formats import READERS
from incong.readers.schema import ReadOptions

Command = Callable[..., Any]


def _parse_columns(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if not pair.partition("=")[2]]:
        raise click.BadParameter(f"{malformed[0]!r} is not FIELD=NAME, as in headline=Titel.")
    return {field.strip().lower(): name for field, _, name in (pair.partition("=") for pair in pairs)}


_READ_OPTIONS = (
    click.option("--headline-column", metavar="NAME", help="The column that holds the headline."),
    click.option("--body-column", metavar="NAME", help="The column that holds the story."),
    click.option(
        "--column", multiple=True, metavar="FIELD=NAME", callback=_parse_columns, help="The column of any other field."
    ),
    click.option("--keep", multiple=True, metavar="A,B", help="Columns to carry into the output; '*' is all unused."),
    click.option("--encoding", help="For text that is not UTF-8, such as cp1252, gb18030 or big5."),
    click.option("--input-format", type=click.Choice(list(READERS)), help="[default: detected from the file]"),
)


def add_options(command: Command, options: tuple[Callable[[Command], Command], ...]) -> Command:
    """Decorate `command` with `options`, which --help lists in the same order."""
    for option in reversed(options):
        command = option(command)
    return command


def add_read_options(command: Command) -> Command:
    """Add the read options to `command`, and pass them on as one `read` argument."""

    @wraps(command)
    def call_with_read_options(**values: Any) -> Any:
        column_overrides = {field: name for field in ("headline", "body") if (name := values.pop(f"{field}_column"))}
        read = ReadOptions(
            columns=values.pop("column") | column_overrides,
            keep=tuple(name.strip() for names in values.pop("keep") for name in names.split(",") if name.strip()),
            encoding=values.pop("encoding"),
            input_format=values.pop("input_format"),
            allow_urls=True,
        )
        return command(read=read, **values)

    return add_options(call_with_read_options, _READ_OPTIONS)
