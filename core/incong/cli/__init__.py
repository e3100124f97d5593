"""The command line: a thin layer over the Python API, with one module for each command."""

import logging
import os
import pkgutil
import sys
from contextlib import nullcontext
from importlib.util import find_spec
from typing import Any

import click

from incong import __version__
from incong.errors import IncongError
from incong.extras import explain_missing_modules
from incong.utils.escaping import escape_control_characters
from incong.utils.progress import show_progress, suspend_progress

COMMANDS = (
    "check",
    "stance",
    "style",
    "comments",
    "watch",
    "review",
    "serve",
    "generate",
    "train",
    "evaluate",
    "threshold",
    "info",
    "plugins",
    "install",
)


class JobError(click.ClickException):
    exit_code = 2


class _StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suspend_progress():
            click.echo(escape_control_characters(self.format(record)), err=True)


class Commands(click.Group):
    """Imports a command only when it is invoked. Commands keep their heavy imports inside their functions."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in COMMANDS if find_spec(f"incong.cli.{name}")]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return pkgutil.resolve_name(f"incong.cli.{name}:{name}") if name in self.list_commands(ctx) else None

    def invoke(self, ctx: click.Context) -> Any:
        log = logging.getLogger("incong")
        log.handlers, log.propagate = [_StandardErrorHandler()], False
        log.setLevel(logging.INFO)
        try:
            with show_progress() if sys.stderr.isatty() else nullcontext(), explain_missing_modules():
                return super().invoke(ctx)
        except IncongError as error:
            raise JobError(escape_control_characters(str(error))) from error
        except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
            sys.exit(128 + 13)
        except OSError as error:
            prefix = f"{error.filename}: " if error.filename else ""
            raise JobError(escape_control_characters(f"{prefix}{error.strerror or error}.")) from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(128 + 2)
        finally:
            _drop_unwritable_output()


def _drop_unwritable_output() -> None:
    """Redirect standard output to the null device if flushing fails, so that Python does not retry at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="incong")
def main() -> None:
    """Tell whether a news headline matches its story, and show where it does not."""
