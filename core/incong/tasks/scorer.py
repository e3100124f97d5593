"""The base of every task's scorer: model selection, batching, worker processes and error rows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, Protocol

from threadpoolctl import ThreadpoolController

from incong.errors import IncongError, RowError
from incong.models.storage import Model, find_model, load_model
from incong.plugins.registry import get_registry
from incong.plugins.specs import BundledModel
from incong.readers.reader import read_batches
from incong.readers.schema import ReadOptions, Row, Schema
from incong.results import CheckResult, CommentResult, Failure, Result, StanceResult, StyleResult
from incong.utils.parallel import get_safe_start_method, map_in_processes
from incong.utils.process_pool import StartMethod

type BatchMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""An ordered map, such as the built-in `map`."""

_MAX_SLOW_BATCH_SIZE = 32
# Up to these input sizes, starting workers costs more time than it saves.
_MAX_SERIAL_BATCHES = 2
_MAX_SERIAL_SLOW_ROWS = 24
_SPAWN_COST_RATIO = 4


class HasLanguage(Protocol):
    @property
    def lang(self) -> str: ...


@cache
def load_bundled_model(task: str, lang: str) -> Model:
    """Return the default model for `task` and `lang`, loading it on the first call."""
    if not (models := get_registry().find_all(BundledModel, task=task, lang=lang, default=True)):
        raise RowError(
            f"No {task} model is shipped for {get_registry().get_language(lang).name}. Train one with "
            f"`incong train --task {task} --lang {lang} DATA -o DIR`, and pass --model DIR.",
            "no_model",
        )
    return load_model(models[-1].folder, "cpu")


_get_threadpool_controller = cache(ThreadpoolController)


class Scorer[Item: HasLanguage, Scored: Result](ABC):
    """Scores rows with `model` or, if that is None, with the bundled model for each row's language.

    `lang` is the language of rows that declare none. `threshold` replaces the model's. `device` is a torch device name.
    """

    task: ClassVar[str]
    schema: ClassVar[Schema]
    requires_whole_input: ClassVar[bool] = False
    """Whether a row's score depends on other rows, so that `score_batches` must receive every batch of the input."""
    batch_size: int = 256
    """Rows for each `score_batch` call. A slow scorer sets 32 or less, and then gets workers for a small input."""
    device: str = "auto"

    def __init__(
        self,
        model: str | Path | Model | None = None,
        *,
        lang: str | None = None,
        threshold: float | None = None,
        device: str = "auto",
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise IncongError(f"threshold must be between 0 and 1, not {threshold}.")
        self.model = load_model(find_model(model, self.task), device) if isinstance(model, str | Path) else model
        if self.model and self.model.metadata.task != self.task:
            raise IncongError(
                f"{self.model.metadata.name} is a model for {self.model.metadata.task}, not for {self.task}."
            )
        self.lang = get_registry().get_language(lang).code if lang else self.model.metadata.lang if self.model else None
        self.threshold, self.device = threshold, device

    @abstractmethod
    def parse(self, row: Row) -> Item:
        """Convert `row` to the task's item, or raise `RowError`."""

    @abstractmethod
    def score(self, model: Model, items: Sequence[Item]) -> Sequence[Scored]:
        """Return one result for each of `items`, which are all in the language of `model`."""

    def get_model(self, lang: str) -> Model:
        """Return the model for rows in `lang`, or raise `RowError`."""
        if self.model is None:
            return load_bundled_model(self.task, lang)
        if self.model.metadata.lang != lang:
            raise RowError(
                f"The model is for {self.model.metadata.lang!r}, and this row is in {lang!r}.", "wrong_language"
            )
        return self.model

    def get_threshold(self, model: Model) -> float:
        """Return the scorer's threshold if one was given, and otherwise that of `model`."""
        return model.metadata.threshold if self.threshold is None else self.threshold

    def score_one(self, row: Row) -> Scored:
        """Score `row`, raising `RowError` where `score_many` would yield a `Failure`."""
        (result,) = self.score_batch([{"id": 1, **row}])
        if isinstance(result, Failure):
            raise RowError(result.error, result.code)
        return result

    def score_many(
        self, sources: Any, options: ReadOptions | None = None, *, workers: int | None = None
    ) -> Iterator[Scored | Failure]:
        """Yield one result for each row of `sources`, in order.

        `sources` is a row (a mapping or dataclass), a path, a DataFrame, or an iterable of those; `options` says how to
        read them. A large input is scored by `workers` processes, by default one for each core.
        """
        batches = read_batches(sources, self.schema, options, self.batch_size)
        for results in self.score_batches(batches, partial(self.map_batches, workers=workers)):
            yield from results

    def score_batches(
        self, batches: Iterable[list[Row | Failure]], map_batches: BatchMap = map
    ) -> Iterator[list[Scored | Failure]]:
        """Yield a list of results for each of `batches`, calling `score_batch` through `map_batches`."""
        yield from map_batches(self.score_batch, batches)

    def score_batch(self, rows: Sequence[Row | Failure]) -> list[Scored | Failure]:
        """Return one result for each of `rows`, in this process."""
        results: dict[int, Scored | Failure] = {}
        items_by_language: dict[str, dict[int, Item]] = {}
        for index, row in enumerate(rows):
            if isinstance(row, Failure):
                results[index] = row
                continue
            try:
                item = self.parse(row)
                self.get_model(item.lang)
                items_by_language.setdefault(item.lang, {})[index] = item
            except RowError as error:
                results[index] = Failure(id=row.get("id", ""), error=str(error), code=error.code)
        # On matrices this small, BLAS threads spend more time synchronising than they save.
        with _get_threadpool_controller().limit(limits=1, user_api="blas"):
            for lang, items in items_by_language.items():
                scored = self.score(self.get_model(lang), list(items.values()))
                results.update(zip(items, map(_require_finite_scores, scored), strict=True))
        for index, row in enumerate(rows):
            if not isinstance(row, Failure):
                results[index].extra, results[index].origin = row.get("extra") or {}, row.get("origin") or {}
        return [results[index] for index in range(len(rows))]

    def map_batches[Batch, Output](
        self,
        function: Callable[[Batch], Output],
        batches: Iterable[Batch],
        workers: int | None = None,
        start_method: StartMethod | None = None,
    ) -> Iterator[Output]:
        """Map `function`, which calls this scorer, over `batches`, on `workers` processes if there are enough batches.

        `start_method` is by default the fastest that is safe in the calling program.
        """
        start_method = start_method or get_safe_start_method()
        is_slow = self.batch_size <= _MAX_SLOW_BATCH_SIZE
        max_serial_batches = max(1, _MAX_SERIAL_SLOW_ROWS // self.batch_size) if is_slow else _MAX_SERIAL_BATCHES
        return map_in_processes(
            function,
            batches,
            workers if self.device in ("auto", "cpu") else 1,
            max_serial_items=max_serial_batches * (_SPAWN_COST_RATIO if start_method == "spawn" else 1),
            # Forked workers share what the first batch loads. Spawned ones would only duplicate a large model.
            warm_up=start_method == "fork" or not is_slow,
            start_method=start_method,
        )


def _require_finite_scores[Scored: Result](result: Scored) -> Scored | Failure:
    """Replace `result` with a `Failure` if any of its scores is NaN or infinite."""
    if math.isfinite(sum(_get_scores(result))):
        return result
    message = "The model gave a score that is not finite. Its weights or calibration may be damaged."
    return Failure(id=result.id, error=message, code="non_finite_score")


def _get_scores(result: Result) -> list[float]:
    match result:
        case CheckResult():
            return [result.score, *(part.score for parts in (result.paragraphs, result.findings) for part in parts)]
        case StanceResult():
            return list(result.probabilities.values())
        case StyleResult():
            return [result.score, *(word.weight for word in result.words)]
        case CommentResult():
            return [result.score, result.spam_score]
    return []
