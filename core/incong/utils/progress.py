"""Progress bars on standard error. They are drawn only inside `show_progress`, which the command line enters."""

import os
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_REFRESH_SECONDS = 0.2


@dataclass
class _Display:
    progress: Progress
    process_id: int
    refresh_time: float


_display: ContextVar[_Display | None] = ContextVar("display", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw the progress bars that are created inside the block."""
    from rich import progress as rich_progress
    from rich.console import Console

    progress = rich_progress.Progress(
        rich_progress.TextColumn("{task.description}", markup=False),
        rich_progress.BarColumn(),
        rich_progress.MofNCompleteColumn(),
        rich_progress.TimeElapsedColumn(),
        "elapsed,",
        rich_progress.TimeRemainingColumn(),
        "left",
        console=Console(stderr=True),
        auto_refresh=False,  # A refresh thread could hold the console's lock during a fork.
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    try:
        with _display.set(_Display(progress, os.getpid(), time.monotonic())):
            yield
    finally:
        progress.live.stop()


@contextmanager
def suspend_progress() -> Iterator[None]:
    """Erase the progress bars while the block writes to the terminal."""
    if (display := _get_display()) is None or not display.progress.live.is_started:
        yield
        return
    # Hidden first: when restarted, rich erases as many lines as it last drew.
    tasks = display.progress.task_ids
    for task in tasks:
        display.progress.update(task, visible=False)
    display.progress.live.stop()
    try:
        yield
    finally:
        for task in tasks:
            display.progress.update(task, visible=True)
    display.progress.start()


class ProgressBar:
    """A context manager for one bar, which starts at `completed` of `total` steps."""

    def __init__(self, description: str, total: int | None = None, completed: int = 0) -> None:
        self._display = _get_display()
        self._task: TaskID
        if self._display:
            self._task = self._display.progress.add_task(description, total=total, completed=completed)

    @property
    def is_visible(self) -> bool:
        return self._display is not None

    def advance(self, step_count: int, total: int | None = None) -> None:
        """Add `step_count` completed steps, and set `total` if it is given."""
        if not (display := self._display):
            return
        display.progress.update(self._task, advance=step_count, total=total)
        if time.monotonic() - display.refresh_time >= _REFRESH_SECONDS:
            display.progress.live.start()
            display.progress.refresh()
            display.refresh_time = time.monotonic()

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if display := self._display:
            display.progress.remove_task(self._task)
            if not display.progress.task_ids:
                display.progress.live.stop()


def track_progress[Item](items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """Yield `items` under a progress bar named `description`. `total` is for `items` that have no length."""
    with ProgressBar(description, len(items) if isinstance(items, Sized) else total) as bar:
        for item in items:
            yield item
            bar.advance(1)


def _get_display() -> _Display | None:
    display = _display.get()
    return display if display and display.process_id == os.getpid() else None
