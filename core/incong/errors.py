"""The exceptions whose messages are shown to users."""

from collections.abc import Iterable


class IncongError(Exception):
    """The job cannot run. The message names the cause and, where there is one, the fix."""


class RowError(IncongError):
    """One row cannot be scored, and the job continues. `code` identifies the cause in the error row."""

    def __init__(self, message: str, code: str = "bad_row") -> None:
        super().__init__(message)
        self.code = code


def create_unknown_name_error(what: str, name: str, known: Iterable[str]) -> IncongError:
    """Return the error for `name`, which is not among the `known` names of the category `what`."""
    return IncongError(f"There is no {what} named {name!r}. Known: {', '.join(sorted(known)) or 'none'}.")
