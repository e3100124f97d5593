"""The interface that every architecture implements, whatever its task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from incong.config import Settings
from incong.plugins.registry import get_registry

if TYPE_CHECKING:
    from incong.training.run import Run


@dataclass
class Dataset[Item]:
    train: Sequence[Item]
    validation: Sequence[Item]
    corpus: Sequence[Item] = ()
    """The distinct, unaltered texts behind `train`, for word statistics and vectors."""
    description: dict[str, Any] = field(default_factory=dict)
    """Stored in the model's metadata."""


@dataclass
class UnsupportedTerm:
    word: str
    """As the headline writes it."""
    reason: Literal["missing", "number", "opposite", "milder", "negated", "affirmed", "hedged", "misplaced"]
    replacement: str | None = None
    """The story's conflicting text."""
    paragraph: int | None = None
    is_primary: bool = True
    """Whether it is among the main unsupported terms."""


@dataclass
class Signals:
    """What an incongruence architecture predicts for one article, all as uncalibrated logits."""

    article: Mapping[str, float]
    """One logit for each kind of finding that the architecture can detect."""
    paragraphs: Sequence[float] | None = None
    unsupported_terms: Callable[[], list[UnsupportedTerm]] = list
    """The headline's words that the story does not support, the worst first. Called only for a flagged article."""


class Estimator[Item, Prediction](ABC):
    """Created from `settings`, then either fitted or loaded. With `--init` it is loaded, then fitted."""

    options: ClassVar[Mapping[str, Any]] = {}
    """The architecture's own settings, with their defaults, for `--set key=value`. A key may be a glob pattern."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.language = get_registry().get_language(settings.lang)

    def option(self, name: str) -> Any:
        """Return the value of the option `name`, or its default."""
        return self.settings.options.get(name, self.options[name])

    @abstractmethod
    def fit(self, data: Dataset[Item], run: Run) -> None:
        """Train on `data`, using `run` for checkpoints and the metrics log."""

    @abstractmethod
    def predict(self, items: Sequence[Item]) -> Sequence[Prediction]:
        """Return one prediction for each of `items`, which must not depend on the other items."""

    @abstractmethod
    def save(self, directory: Path) -> None:
        """Write files to `directory` that load without running code: safetensors, JSON or skops, never pickle."""

    @abstractmethod
    def load(self, directory: Path) -> None:
        """Read the files that `save` wrote to `directory`."""

    @property
    @abstractmethod
    def trainable_parameters(self) -> int: ...
