"""`incong.train`: from the user's rows to a model directory, for any task and architecture."""

import logging
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import orjson
import torch

from incong.config import Settings, flatten_settings, read_settings
from incong.errors import IncongError
from incong.extras import explain_missing_modules
from incong.jobs.checkpoint_directory import CheckpointDirectory
from incong.jobs.fine_tuning import FINE_TUNING_KEY, MIN_FINE_TUNING_ROWS, Baseline
from incong.jobs.labelled_inputs import get_source_paths, resolve_labelled_sources
from incong.jobs.resolve_config import resolve_settings, validate_options
from incong.models import storage
from incong.models.estimator import Estimator
from incong.plugins.registry import get_registry
from incong.plugins.specs import format_model_name
from incong.preprocessing.rows import iter_valid_items
from incong.readers.reader import read_rows
from incong.readers.schema import ReadOptions, Row
from incong.readers.sources import normalize_sources, validate_source
from incong.tasks import get_task
from incong.training import distributed, ranks
from incong.training.devices import enable_determinism, select_device
from incong.training.run import Run
from incong.utils.atomic_write import validate_output_directory, write_directory_atomically
from incong.utils.progress import track_progress

log = logging.getLogger(__name__)


@explain_missing_modules()
def train(
    inputs: Any = (),
    lang: str | None = None,
    output: str | Path | None = None,
    *,
    name: str | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    init: str | Path | None = None,
    bodies: str | Path | None = None,
    resume: bool = False,
    force: bool = False,
    read: ReadOptions | None = None,
    **overrides: Any,
) -> Path:
    """Train a model for `lang` on `inputs` (paths, rows or a DataFrame), and return its directory, `output`.

    `overrides` are settings, such as `arch="ghde"`; they override `config`, a TOML file or a mapping. `init` is a model
    to fine-tune. `name`, `bodies`, `resume` and `force` are the options of `incong train`, and `read` its read options.
    """
    requested = read_settings(config) if isinstance(config, str | Path) else flatten_settings(config or {})
    requested |= flatten_settings({"lang": lang, **overrides})
    if bodies:
        requested.setdefault("task", "stance")
    initial_directory = storage.find_model(init, requested.get("task", "incongruence")) if init else None
    settings = resolve_settings(requested, storage.read_metadata(initial_directory) if initial_directory else None)
    task = get_task(settings.task)
    sources = _resolve_sources(inputs, settings)
    directory = Path(output or Path("models", format_model_name(settings.task, settings.lang)))
    name = name or directory.resolve().name
    validate_output_directory(directory, force)
    device = select_device(settings.device)
    torch.manual_seed(settings.seed)
    estimator = storage.create_estimator(settings)
    validate_options(settings, requested, estimator.options)
    if initial_directory:
        storage.load_weights(estimator, initial_directory)
    if ranks.get_world_size() > 1 and ranks.is_leader():
        message = "%d workers. One process gives the same model with --set batches_per_step=%d."
        log.info(message, ranks.get_world_size(), settings.batches_per_step)

    with (
        enable_determinism(device),
        distributed.init_process_group(),
        CheckpointDirectory(directory, resume, force) as checkpoints,
    ):
        reader = _TrainingReader(settings.task, bodies, read or ReadOptions())
        data = task.prepare(reader.iter_rows(sources), settings)
        baseline = None
        if initial_directory:
            baseline = Baseline(initial_directory, settings, data, len(reader.row_hashes))
        run_inputs = {"data": reader.checksum, "init": initial_directory and initial_directory.resolve()}
        run = checkpoints.start_run(settings, run_inputs)
        estimator.fit(data, run)
        if not ranks.is_leader():
            return directory
        metadata = _create_metadata(name, estimator, settings)
        metadata.data = {"sources": dict(reader.row_counts), **data.description, **run.extra_metadata}
        model = storage.Model(metadata, estimator)
        metrics = (baseline.validate_model(model) if baseline else task.calibrate(model, data)).compute_metrics()
        metadata.figures = {metric: round(value, 4) for metric, value in metrics.items() if not math.isnan(value)}
        if baseline:
            comparison = baseline.compare_metrics(metrics)
            metadata.data |= {"started_from": baseline.metadata.name, FINE_TUNING_KEY: comparison}
            if comparison["kept"] == "initial":
                baseline.write_initial_model(directory, name, comparison)
                return directory
        _write_model(model, run, directory)
    return directory


def _resolve_sources(inputs: Any, settings: Settings) -> Iterable[Any]:
    """Return `inputs` as sources or, if there are none, the default data directory."""
    sources = normalize_sources(() if inputs is None else inputs)
    if not isinstance(sources, list | tuple) or len(sources):
        return sources
    directory = Path("data", format_model_name(settings.task, settings.lang))
    if not directory.is_dir():
        corpus_help = get_task(settings.task).corpus_help
        raise IncongError(f"No input was given, and there is no directory {directory}/. {corpus_help}")
    return [directory]


def _create_metadata(name: str, estimator: Estimator[Any, Any], settings: Settings) -> storage.ModelMetadata:
    return storage.ModelMetadata(
        name=name,
        task=settings.task,
        lang=settings.lang,
        arch=settings.arch,
        settings={key: value for key, value in asdict(settings).items() if key != "device"},
        plugin=next(plugin.name for plugin in get_registry().plugins if estimator.language in plugin.components),
        tokenizer=settings.tokenizer or "default",
        trainable_parameters=estimator.trainable_parameters,
    )


def _write_model(model: storage.Model, run: Run, directory: Path) -> None:
    def write_files(staged: Path) -> None:
        model.estimator.save(staged)
        if tensor_name := storage.find_nan_tensor(staged):
            raise IncongError(f"Training left NaN in {tensor_name}. Try a lower --learning-rate.")
        run.write_metrics(staged)
        storage.write_metadata(model.metadata, staged)

    write_directory_atomically(directory, write_files)


@dataclass
class _TrainingReader:
    """Reads the usable rows, and accumulates what the metadata, `--resume` and `--init` need to know about them."""

    task: str
    bodies: str | Path | None
    options: ReadOptions
    row_counts: Counter[str] = field(default_factory=Counter)
    checksum: int = 0
    row_hashes: set[int] = field(default_factory=set)
    """Of the first `MIN_FINE_TUNING_ROWS` distinct rows."""

    def iter_rows(self, sources: Any) -> Iterator[Row]:
        paths = get_source_paths(sources)
        for path in paths:
            validate_source(path, self.options)
        has_only_paths = paths and len(paths) == len(sources)
        for name, group in [(Path(path).name, [path]) for path in paths] if has_only_paths else [("rows", sources)]:
            group = resolve_labelled_sources(group, self.task, self.bodies, self.options)
            rows = read_rows(group, get_task(self.task).scorer.schema, self.options)
            for row in iter_valid_items(track_progress(rows, f"Reading {name}"), dict):
                self._record_row(row, name)
                yield row

    def _record_row(self, row: Row, source_name: str) -> None:
        values = {key: value for key, value in row.items() if key not in ("id", "origin")}
        content = orjson.dumps(values, default=str, option=orjson.OPT_NON_STR_KEYS)
        self.row_counts[source_name] += 1
        self.checksum = zlib.crc32(content + ascii(row["id"]).encode(), self.checksum)
        if len(self.row_hashes) < MIN_FINE_TUNING_ROWS:
            self.row_hashes.add(hash(content))
