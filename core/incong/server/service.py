"""Scheduling of scoring work: small requests have one worker process, and large ones share a pool.

Reading or scoring a large request holds the GIL for seconds, which would delay a small one in the same process.
"""

import math
import operator
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import batched
from pathlib import Path
from typing import Any

from incong.errors import IncongError
from incong.models.storage import Model, find_model, load_model
from incong.plugins.registry import get_registry
from incong.plugins.specs import BundledModel
from incong.readers.reader import read_rows
from incong.readers.schema import Row, Schema
from incong.results import Failure, Result
from incong.server.limits import MAX_ROWS, collect_rows
from incong.tasks import TASK_NAMES, get_task
from incong.tasks.scorer import Scorer
from incong.utils.parallel import get_worker_count
from incong.utils.process_pool import ProcessPool

_MAX_SMALL_REQUEST_BYTES = 200_000
_MAX_SMALL_REQUEST_BATCHES = 2
_TARGET_BATCH_BYTES = 1_000_000
_BATCHES_PER_WORKER = 4


@dataclass(frozen=True)
class ScorerSpec:
    """The arguments from which any process can create a scorer."""

    task: str
    model_directory: Path | None
    options: tuple[tuple[str, Any], ...]


@dataclass
class ScoringRequest:
    """The rows of one request. Other threads read `scored_count` and set `cancelled` while it is scored."""

    spec: ScorerSpec
    rows: list[Row | Failure]
    byte_count: int
    scored_count: int = 0
    cancelled: bool = False

    @property
    def is_small(self) -> bool:
        max_rows = _MAX_SMALL_REQUEST_BATCHES * _get_scorer(self.spec).batch_size
        return self.byte_count <= _MAX_SMALL_REQUEST_BYTES and len(self.rows) <= max_rows


class Service:
    """Scores the server's requests. Every method blocks, so call them outside the event loop.

    Each of `models` replaces the bundled models of its task. `threshold`, `deep` and `fast` apply to `check`.
    `workers` is the number of processes for large requests; by default, one for each core.
    """

    def __init__(
        self,
        models: Iterable[str | Path] = (),
        threshold: float | None = None,
        deep: bool = False,
        *,
        fast: bool = False,
        workers: int | None = None,
    ) -> None:
        self._model_directories: dict[str, Path] = {}
        for directory in map(find_model, models):
            task = _load_model(directory).metadata.task
            if task in self._model_directories:
                raise IncongError(f"Two models were given for {task}; the server takes one for each task.")
            self._model_directories[task] = directory
        self.threshold, self.deep, self.fast = threshold, deep, fast
        self._small_request_pool: ProcessPool[Any, Any] = ProcessPool(operator.call, 1, "spawn")
        self._large_request_pool: ProcessPool[Any, Any] = ProcessPool(operator.call, get_worker_count(workers), "spawn")

    def warm_up(self) -> None:
        """Score one row with every model, so that no small request waits for a model to load."""
        for task in TASK_NAMES:
            for code in self.get_languages(task):
                language = get_registry().get_language(code)
                text = language.joiner.join(sorted(language.stopwords | language.hedges)[-40:]) or "warm up"
                row = {"headline": text[:40], "body": f"{text[::-1]} 12", "post_title": text, "comment": text}
                self.score_request(self.create_request(task, read_rows([row], get_schema(task)), code))

    def close(self) -> None:
        """Stop the worker processes."""
        self._small_request_pool.close()
        self._large_request_pool.close()

    def get_languages(self, task: str) -> list[str]:
        """Return the codes of the languages that have a model for `task`."""
        if directory := self._model_directories.get(task):
            return [_load_model(directory).metadata.lang]
        return list(
            dict.fromkeys(model.lang for model in get_registry().find_all(BundledModel, task=task, default=True))
        )

    def create_request(
        self, task: str, rows: Iterable[Row | Failure], lang: str = "", fast: bool = False
    ) -> ScoringRequest:
        """Read all of `rows` for `task`, or raise `RequestError` at a limit.

        `lang` is the language of rows that declare none. `fast` skips the verifier.
        """
        options: dict[str, Any] = {"lang": get_registry().get_language(lang).code if lang else None}
        if task == "incongruence":
            options |= {"threshold": self.threshold, "fast": fast or self.fast, "deep": self.deep and not fast}
        spec = ScorerSpec(task, self._model_directories.get(task), tuple(options.items()))
        return ScoringRequest(spec, *collect_rows(rows))

    def score_request(self, request: ScoringRequest) -> list[Result]:
        """Return one result for each row of `request`. Raises `CancelledError` once `request.cancelled` is set."""

        def map_batches(_: Any, batches: Iterable[list[Row | Failure]]) -> Iterator[list[Result]]:
            calls = (partial(_score_batch, request.spec, batch) for batch in batches)
            for results in self._map_calls(request, calls):
                if request.cancelled:
                    raise CancelledError
                request.scored_count += len(results)
                yield results

        batches = map(list, batched(request.rows, self._choose_batch_size(request)))
        return [
            result for results in _get_scorer(request.spec).score_batches(batches, map_batches) for result in results
        ]

    def run_call[Output](self, request: ScoringRequest, call: Callable[[], Output]) -> Output:
        """Return `call()`, run where `request` is scored. `call` must be picklable."""
        (output,) = self._map_calls(request, [call])
        return output

    def _map_calls[Output](self, request: ScoringRequest, calls: Iterable[Callable[[], Output]]) -> Iterator[Output]:
        return (self._small_request_pool if request.is_small else self._large_request_pool).map(calls)

    def _choose_batch_size(self, request: ScoringRequest) -> int:
        max_size, row_count = _get_scorer(request.spec).batch_size, len(request.rows)
        if request.is_small:  # Small batches let concurrent requests interleave.
            return max(1, max_size // 4)
        balanced_size = math.ceil(row_count / (_BATCHES_PER_WORKER * self._large_request_pool.worker_count))
        return max(1, min(max_size, balanced_size, row_count * _TARGET_BATCH_BYTES // max(1, request.byte_count)))


def get_schema(task: str) -> Schema:
    """Return the input schema of `task`. Reading stops one row past the limit, which `collect_rows` then reports."""
    return replace(get_task(task).scorer.schema, max_rows=MAX_ROWS + 1)


@cache
def _load_model(directory: Path) -> Model:
    return load_model(directory)


@cache
def _get_scorer(spec: ScorerSpec) -> Scorer[Any, Any]:
    model = _load_model(spec.model_directory) if spec.model_directory else None
    return get_task(spec.task).scorer(model, **dict(spec.options))


def _score_batch(spec: ScorerSpec, rows: list[Row | Failure]) -> list[Result]:
    return _get_scorer(spec).score_batch(rows)
