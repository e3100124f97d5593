"""Training settings. Command-line options override the TOML file, which overrides the architecture's defaults."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path, PurePath
from typing import Any, Literal, get_args

from incong.errors import IncongError

Sampling = Literal["mixed", "similar", "random"]
SAMPLINGS: tuple[Sampling, ...] = get_args(Sampling)
STRICT_VALIDATION: Any = {"strict": True, "allow_inf_nan": False, "revalidate_instances": "always"}
"""A pydantic `ConfigDict`. Pydantic itself is imported on first use, to keep it off the scoring cold start."""


@dataclass(frozen=True)
class Settings:
    """The settings of a training run. `validate_value` enforces the types and each field's `metadata`."""

    __pydantic_config__ = STRICT_VALIDATION

    lang: str
    task: str = "incongruence"
    arch: str = "match"
    epochs: int = field(default=10, metadata={"ge": 0})
    batch_size: int = field(default=64, metadata={"gt": 0})
    batches_per_step: int | None = field(default=None, metadata={"gt": 0})
    """Batches whose gradients make one optimiser step. By default, one for each torchrun worker."""
    learning_rate: float = field(default=0.001, metadata={"gt": 0})
    patience: int = field(default=3, metadata={"gt": 0})
    """Epochs without a better validation metric before training stops."""
    minutes: float | None = field(default=None, metadata={"gt": 0})
    """A time budget, after which training stops with its best weights."""
    seed: int = field(default=0, metadata={"ge": 0, "lt": 2**31})
    device: str = "auto"
    tokenizer: str | None = None
    chunker: str | None = None
    features: tuple[str, ...] = ()
    embeddings: str | None = None
    sampling: Sampling = "mixed"
    """How donors are chosen for examples generated from an unlabelled corpus."""
    per_article: int = field(default=1, metadata={"gt": 0})
    """Examples generated from each article of an unlabelled corpus."""
    varied: bool = False
    """Whether those include headline swaps and edits, short articles and boilerplate, besides paragraph swaps."""
    min_paragraphs: int = 1
    false_alarm_rate: float = field(default=0.03, metadata={"gt": 0, "lt": 1})
    """The false-positive rate that the threshold allows on validation data."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Every other key: the settings of the architecture, tokeniser and token features."""

    def reject_unsupported(self, *names: str) -> None:
        """Raise `IncongError` if any of the settings `names`, which the architecture would ignore, has a value."""
        if unsupported := [name for name in names if getattr(self, name)]:
            raise IncongError(f"{self.arch}, as it is set up, has no use for --{unsupported[0]}.")

    @classmethod
    def merge(cls, *layers: Mapping[str, Any]) -> Settings:
        """Combine `layers`, later ones overriding. None values are skipped; a key that is not a field is an option."""
        values = {key: value for layer in layers for key, value in flatten_settings(layer).items()}
        if isinstance(features := values.get("features"), str):
            features = [name.strip() for name in features.split(",") if name.strip()]
        if isinstance(features, list | tuple):
            values["features"] = tuple(name for index, name in enumerate(features) if name not in features[:index])
        field_values = {name: values.pop(name) for name in get_setting_names() if name in values}
        return cls(**field_values, options=values)


def get_setting_names() -> list[str]:
    """Return the names of the settings that every architecture accepts."""
    return [setting.name for setting in fields(Settings) if setting.name != "options"]


def validate_value(value: Any, value_type: Any, prefix: str) -> None:
    """Check `value` strictly against `value_type`, or raise an `IncongError` whose message starts with `prefix`."""
    from pydantic import TypeAdapter, ValidationError

    try:
        TypeAdapter(value_type, config=None if is_dataclass(value_type) else STRICT_VALIDATION).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        name = " ".join([prefix, *map(str, problem["loc"][:1])])
        raise IncongError(f"{name} cannot be {problem['input']!r}. {problem['msg']}.") from error


def flatten_settings(layer: Mapping[str, Any]) -> dict[str, Any]:
    """Return the non-None values of `layer` under dotted keys, since TOML parses `ckip.model = ...` as a table."""
    flattened: dict[str, Any] = {}
    for key, value in layer.items():
        key = key.strip().replace("-", "_")
        if isinstance(value, Mapping):
            prefix = "" if key == "options" else f"{key}."
            flattened |= {prefix + inner_key: inner for inner_key, inner in flatten_settings(value).items()}
        elif value is not None:
            flattened[key] = str(value) if isinstance(value, PurePath) else value
    return flattened


def read_settings(path: str | Path) -> dict[str, Any]:
    """Return the flattened settings in the TOML file at `path`."""
    try:
        return flatten_settings(tomllib.loads(Path(path).read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise IncongError(f"Cannot read the settings in {path}: {error}") from error
