"""The component types that hooks return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import numpy as np

Options = Mapping[str, Any]
"""The user's `--set key=value` settings."""


class Tokenizer(Protocol):
    def __call__(self, texts: Sequence[str]) -> list[list[str]]:
        """Return the tokens of each of `texts`."""


class TokenFeature(Protocol):
    width: int

    def __call__(self, texts: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """Return a float32 array of shape (tokens, width) for each of the tokenised `texts`."""


@dataclass(frozen=True)
class TokenizerSpec:
    name: str
    lang: str
    create: Callable[[Options], Tokenizer]
    options: Options | None = None
    """The `--set` keys that it reads, with their defaults; None accepts any dotted key."""


@dataclass(frozen=True)
class TokenFeatureSpec:
    name: str
    lang: str
    create: Callable[[Options], TokenFeature]
    options: Options | None = None
    """The `--set` keys that it reads, with their defaults; None accepts any dotted key."""


@dataclass(frozen=True)
class ChunkerSpec:
    name: str
    lang: str
    chunk: Callable[[list[str]], list[str]]
    """Groups sentences into paragraphs."""


@dataclass(frozen=True)
class EmbeddingSpec:
    name: str
    lang: str
    fetch: Callable[[], Path]
    """Returns the vector file, downloading it first if it is not cached."""


@dataclass(frozen=True)
class Architecture:
    name: str
    task: str
    estimator: str
    """`module:Class` of an `Estimator`, imported on first use."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Training settings that apply unless the user overrides them."""
    summary: str = ""


@dataclass(frozen=True)
class Preset:
    name: str
    architecture: str
    task: str
    lang: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    summary: str = ""


@dataclass(frozen=True)
class BundledModel:
    name: str
    task: str
    lang: str
    folder: Path
    default: bool = True
    """Whether it is used for its task and language when the user selects no model."""


@dataclass(frozen=True)
class VerifierSpec:
    name: str
    lang: str
    directory: Path
    """A directory that `incong train --arch verifier` wrote."""


def bundled_models(directory: Path, lang: str) -> list[BundledModel]:
    """Return the models for `lang` in `directory`, which has one subdirectory for each task."""
    tasks = sorted(path.parent.name for path in directory.glob("*/model.json"))
    return [BundledModel(format_model_name(task, lang), task, lang, directory / task) for task in tasks]


def format_model_name(task: str, lang: str) -> str:
    """Return the name of the bundled model for `task` and `lang`: `en`, `style-en`."""
    return lang if task == "incongruence" else f"{task}-{lang}"
