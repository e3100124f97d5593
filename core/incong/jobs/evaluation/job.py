"""`incong.evaluate`: models' metrics on labelled rows, for any task."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched, chain, zip_longest
from pathlib import Path
from typing import Any

from incong.errors import IncongError, RowError
from incong.extras import explain_missing_modules
from incong.jobs.evaluation.comparison import (
    Evaluation,
    ModelMetrics,
    bootstrap_metrics,
    compute_intervals,
    compute_seed_means,
)
from incong.jobs.evaluation.plots import prepare_plots, write_plots
from incong.jobs.labelled_inputs import resolve_labelled_sources
from incong.models.storage import find_model, read_metadata
from incong.plugins.registry import get_registry
from incong.plugins.specs import BundledModel
from incong.readers.reader import read_batches
from incong.readers.schema import ReadOptions, Row
from incong.results import Failure
from incong.tasks import create_scorer, get_task
from incong.tasks.scorer import Scorer
from incong.utils.disk_list import DiskBackedList
from incong.utils.progress import track_progress

log = logging.getLogger(__name__)


@explain_missing_modules()
def evaluate(
    inputs: Any,
    model: str | Path | Sequence[str | Path] | None = None,
    *,
    task: str | None = None,
    lang: str | None = None,
    fast: bool = False,
    deep: bool | str = False,
    verifier: str | Path | None = None,
    threshold: float | None = None,
    bodies: str | Path | None = None,
    resamples: int = 1000,
    seed: int = 0,
    plots: str | Path | None = None,
    device: str = "auto",
    workers: int | None = None,
    read: ReadOptions | None = None,
) -> Evaluation:
    """Measure `model`, or several models, on the labelled `inputs` (paths, rows or a DataFrame).

    With no `model`, each row gets its language's bundled one. `task` is by default the model's. `resamples` and `seed`
    set the bootstrap. The other keywords are the options of `incong evaluate`, and `read` its read options.
    """
    names = [model] if isinstance(model, str | Path) else list(model or ())
    task = task or ("stance" if bodies else _infer_task(names))
    directories = [find_model(name, task) for name in names]
    if plots:
        prepare_plots(Path(plots))
    scorer_type, sources = get_task(task).scorer, resolve_labelled_sources(inputs, task, bodies, read)
    batches = DiskBackedList(read_batches(sources, scorer_type.schema, read, scorer_type.batch_size))
    row_count = _count_rows_and_require_labels(batches)
    options = {"lang": lang, "threshold": threshold, "device": device, "fast": fast, "deep": deep, "verifier": verifier}
    models = []
    for name, directory in zip_longest(_get_display_names(names, directories), directories):
        scorer, collector = create_scorer(task, directory, **options), _PairCollector(task)
        pairs = track_progress(_score_rows(scorer, batches, workers), name or "Scoring", row_count)
        predictions, failures = get_task(task).collect_predictions(collector.filter_pairs(pairs)), collector.failures
        if not len(predictions):
            reason = f" Row {failures[0].id}: {failures[0].error}" if failures else ""
            raise IncongError(f"{name or 'The model'} could score none of the {row_count:,} rows.{reason}")
        metrics = predictions.compute_metrics()
        samples = bootstrap_metrics(predictions, list(metrics), resamples, seed)
        intervals = compute_intervals(list(metrics), samples)
        name = name or ", ".join(collector.model_names)
        directory = directory or next((spec.folder for spec in get_registry().find_all(BundledModel, name=name)), None)
        metadata = scorer.model.metadata if scorer.model else None
        models.append(ModelMetrics(name, metrics, intervals, predictions, failures, metadata, directory, samples))
    if plots:
        log.info("Plots: %s", ", ".join(map(str, write_plots(models, Path(plots)))) or "none for these models")
    return Evaluation(task, row_count, models, compute_seed_means(models))


def _infer_task(model_names: Sequence[str | Path]) -> str:
    return read_metadata(find_model(model_names[0], "incongruence")).task if model_names else "incongruence"


def _has_label(row: Row) -> bool:
    return row.get("label") not in (None, "")


def _count_rows_and_require_labels(batches: Iterable[list[Row | Failure]]) -> int:
    row_count = readable_count = labelled_count = 0
    for row in chain.from_iterable(batches):
        row_count += 1
        if not isinstance(row, Failure):
            readable_count += 1
            labelled_count += _has_label(row)
    if not row_count:
        raise IncongError("The input has no rows.")
    if readable_count and not labelled_count:
        raise IncongError(
            f"None of the {row_count:,} rows has a `label`, so there is nothing to compare the scores with. "
            "`incong generate` makes a labelled dataset from an unlabelled corpus."
        )
    return row_count


def _get_display_names(names: Sequence[str | Path], directories: Sequence[Path]) -> list[str]:
    """Return the models' stored names, or the user's `names` for models that share one."""
    stored_names = [read_metadata(directory).name for directory in directories]
    pairs = zip(stored_names, names, strict=True)
    return [stored if stored_names.count(stored) == 1 else str(name) for stored, name in pairs] or [""]


def _score_rows(
    scorer: Scorer[Any, Any], batches: Sequence[list[Row | Failure]], workers: int | None
) -> Iterator[tuple[Any, Any]]:
    """Yield each row with its result. `batches` are divided again, because an instance may have a smaller size."""
    scorer_batches = (list(rows) for batch in batches for rows in batched(batch, scorer.batch_size))
    results = scorer.score_batches(scorer_batches, partial(scorer.map_batches, workers=workers))
    return zip(chain.from_iterable(batches), chain.from_iterable(results), strict=True)


@dataclass
class _PairCollector:
    task: str
    failures: list[Failure] = field(default_factory=list)
    model_names: dict[str, None] = field(default_factory=dict)
    """An ordered set of the models that gave results."""

    def filter_pairs(self, pairs: Iterable[tuple[Row, Any]]) -> Iterator[tuple[Row, Any]]:
        """Yield the `pairs` of a row and its result that count in the metrics, and add the rest to `failures`."""
        collect_predictions = get_task(self.task).collect_predictions
        for row, result in pairs:
            if isinstance(result, Failure):
                self.failures.append(result)
                continue
            try:
                if not _has_label(row):
                    raise RowError("The row has no label.", "no_label")
                # Each row is first collected alone, so that one invalid label does not stop the evaluation.
                if not len(collect_predictions([(row, result)])):
                    raise RowError("The model does not judge this row.", "not_judged")
            except RowError as error:
                self.failures.append(Failure(id=result.id, error=str(error), code=error.code))
                continue
            self.model_names[result.model] = None
            yield row, result
