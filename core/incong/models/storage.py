"""A model is a directory: `model.json`, and the files that its architecture saves."""

import json
import pkgutil
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from incong.config import STRICT_VALIDATION, Settings, validate_value
from incong.errors import IncongError, create_unknown_name_error
from incong.extras import explain_missing_modules
from incong.models.estimator import Estimator
from incong.plugins.registry import get_registry
from incong.plugins.specs import Architecture, BundledModel, Preset
from incong.training.run import METRICS_FILE
from incong.utils.atomic_write import write_directory_atomically
from incong.utils.checksums import hash_file

FORMAT_VERSION = 1
METADATA_FILE = "model.json"
CHECKSUMS_KEY = "checksums"
"""In `ModelMetadata.data`, where readers of format 1 ignore it. It maps each file's relative path to its SHA-256."""


@dataclass
class ModelMetadata:
    """The content of `model.json`. The field names are its keys."""

    __pydantic_config__ = STRICT_VALIDATION

    name: str
    task: str
    lang: str
    arch: str
    settings: dict[str, Any]
    plugin: str = ""
    tokenizer: str = "default"
    trainable_parameters: int = 0
    threshold: float = 0.5
    calibration: dict[str, Any] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)
    """A description of the training data, and the checksums."""
    figures: dict[str, Any] = field(default_factory=dict)
    """Metrics on the validation data."""
    format_version: int = FORMAT_VERSION


@dataclass
class Model:
    metadata: ModelMetadata
    estimator: Estimator[Any, Any]


def find_architecture(name: str, task: str) -> tuple[Architecture, dict[str, Any]]:
    """Return the architecture for `task` that the architecture or preset `name` selects, and its default settings."""
    presets = {preset.name: preset for preset in get_registry().find_all(Preset, task=task)}
    if preset := presets.get(name):
        architecture, settings = find_architecture(preset.architecture, task)
        return architecture, {**settings, **preset.settings}
    architectures = {spec.name: spec for spec in get_registry().find_all(Architecture, task=task)}
    if name not in architectures:
        raise create_unknown_name_error(f"{task} architecture", name, [*architectures, *presets])
    return architectures[name], dict(architectures[name].settings)


@explain_missing_modules()
def create_estimator(settings: Settings) -> Estimator[Any, Any]:
    """Return an unfitted estimator of the architecture that `settings` names."""
    architecture, _ = find_architecture(settings.arch, settings.task)
    return pkgutil.resolve_name(architecture.estimator)(settings)


def find_model(name: str | Path, task: str | None = None) -> Path:
    """Return the directory of `name`: a path, a bundled model's name or, given `task`, a language code."""
    if (Path(name) / METADATA_FILE).is_file():
        return Path(name)
    registry = get_registry()
    directories = {model.name: model.folder for model in registry.find_all(BundledModel)}
    if task:
        directories |= {model.lang: model.folder for model in registry.find_all(BundledModel, task=task, default=True)}
    if str(name) not in directories:
        raise IncongError(
            f"{name} is neither a directory with a {METADATA_FILE} nor a bundled model "
            f"({', '.join(sorted(directories))})."
        )
    return directories[str(name)]


def read_metadata(directory: Path) -> ModelMetadata:
    """Return the validated metadata of the model in `directory`."""
    path = directory / METADATA_FILE
    try:
        stored = json.loads(path.read_text(encoding="utf-8-sig"))
        if stored["format_version"] != FORMAT_VERSION:
            raise IncongError(
                f"{directory} has format version {stored['format_version']}, and this incong reads {FORMAT_VERSION}. "
                "Upgrade incong."
            )
        metadata = ModelMetadata(**stored)
        # Users edit their own models' metadata. Skipping bundled models keeps pydantic's import off a cold start.
        if not _is_bundled(directory):
            validate_value(metadata, ModelMetadata, f"{path} is not valid:")
            validate_value(Settings.merge(metadata.settings), Settings, f"{path} is not valid: the setting")
            validate_value(metadata.data.get(CHECKSUMS_KEY, {}), dict[str, str], f"{path} is not valid: checksums")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise IncongError(f"{path} is not valid: {error}") from error
    return metadata


def write_metadata(metadata: ModelMetadata, directory: Path) -> None:
    """Write `metadata` to `directory`, with the checksums of the files that are there. Save the weights first."""
    metadata.data[CHECKSUMS_KEY] = {
        name: hash_file(path)
        for path in sorted(directory.rglob("*"))
        if path.is_file() and (name := path.relative_to(directory).as_posix()) not in (METADATA_FILE, METRICS_FILE)
    }
    _write_metadata_file(metadata, directory)


def update_checksums(directory: Path) -> None:
    """Record the current checksums of the files of the model in `directory`."""
    write_metadata(read_metadata(directory), directory)


def copy_model(source: Path, destination: Path, metadata: ModelMetadata) -> None:
    """Atomically copy the model in `source` to `destination`, with `metadata` as its metadata."""

    def write_files(staged: Path) -> None:
        shutil.copytree(source, staged, dirs_exist_ok=True, copy_function=shutil.copyfile)
        # Existing checksums are kept, so that a user's own files in `source` do not become part of the model.
        (_write_metadata_file if CHECKSUMS_KEY in metadata.data else write_metadata)(metadata, staged)

    write_directory_atomically(destination, write_files)


def load_model(directory: Path, device: str = "auto") -> Model:
    """Load the model in `directory` onto `device`."""
    metadata = read_metadata(directory)
    estimator = create_estimator(Settings.merge(metadata.settings, {"device": device}))
    load_weights(estimator, directory)
    return Model(metadata, estimator)


def load_weights(estimator: Estimator[Any, Any], directory: Path) -> None:
    """Verify the files of the model in `directory`, and load them into `estimator`."""
    try:
        with explain_missing_modules():
            verify_model_files(directory)
            estimator.load(directory)
    except IncongError:
        raise
    except Exception as error:  # Each storage library has its own exceptions for a truncated or missing file.
        raise _create_damaged_model_error(directory, str(error)) from error


def verify_model_files(directory: Path) -> None:
    """Raise `IncongError` if a file in `directory` fails its checksum or, with no checksums, holds NaN weights."""
    if (checksums := read_metadata(directory).data.get(CHECKSUMS_KEY)) is None:
        if tensor_name := find_nan_tensor(directory):
            raise _create_damaged_model_error(directory, f"{tensor_name} contains NaN.")
        return
    for name, checksum in checksums.items():
        if not (directory / name).is_file():
            raise _create_damaged_model_error(directory, f"{name} is missing.")
        if hash_file(directory / name) != checksum:
            raise _create_damaged_model_error(directory, f"{name} does not match its checksum in {METADATA_FILE}.")


def find_nan_tensor(directory: Path) -> str | None:
    """Return the file and name of a tensor in `directory` that contains NaN, if there is one."""
    for path in directory.glob("*.safetensors"):
        with safe_open(path, "numpy") as file:
            for name in file.keys():  # noqa: SIM118 (not iterable)
                if file.get_slice(name).get_dtype() in ("F16", "F32", "F64") and np.isnan(file.get_tensor(name)).any():
                    return f"{path.name}:{name}"
    return None


def _is_bundled(directory: Path) -> bool:
    return any(model.folder == directory for model in get_registry().find_all(BundledModel))


def _write_metadata_file(metadata: ModelMetadata, directory: Path) -> None:
    text = json.dumps(asdict(metadata), indent=1, ensure_ascii=False, default=str)
    (directory / METADATA_FILE).write_text(text + "\n", encoding="utf-8")


def _create_damaged_model_error(directory: Path, cause: str) -> IncongError:
    return IncongError(f"The model in {directory} is damaged or incomplete: {cause}")
