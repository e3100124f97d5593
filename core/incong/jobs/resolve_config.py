"""The settings of one run, from the user's choices, the initial model and the architecture."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from incong.config import Settings, get_setting_names, validate_value
from incong.errors import IncongError
from incong.models.storage import ModelMetadata, find_architecture
from incong.plugins.registry import get_registry
from incong.plugins.specs import Architecture, Preset, TokenFeatureSpec, TokenizerSpec
from incong.tasks import get_task
from incong.training import ranks

_FIXED_BY_WEIGHTS = ("task", "arch", "lang", "tokenizer", "features", "embeddings")


def resolve_settings(requested: dict[str, Any], initial: ModelMetadata | None) -> Settings:
    """Merge the architecture's defaults, the settings of the `initial` model, and the `requested` ones."""
    inherited = initial.settings | {"minutes": None, "batches_per_step": None} if initial else {}
    task, arch, lang = _resolve_model_type(inherited | requested)
    world_size = ranks.get_world_size()
    defaults = {"batches_per_step": world_size, **find_architecture(arch, task)[1]}
    settings = Settings.merge(defaults, inherited, requested, {"task": task, "arch": arch, "lang": lang})
    validate_value(settings, Settings, "The setting")
    if (settings.batches_per_step or 1) < world_size:
        raise IncongError(f"batches_per_step must be at least the number of workers, {world_size}.")
    for key in _FIXED_BY_WEIGHTS if initial else ():
        if (initial_value := getattr(Settings.merge(inherited), key)) != (value := getattr(settings, key)):
            raise IncongError(f"--init names a model with {key} {initial_value!r}, which cannot become {value!r}.")
    return settings


def validate_options(settings: Settings, requested: Mapping[str, Any], estimator_options: Mapping[str, Any]) -> None:
    """Check the `requested` options against `estimator_options` and those of the tokeniser and features in `settings`.

    A declared key may be a glob pattern, such as `emphasis.*`. A value must have the type of its default.
    """
    defaults = {**_get_component_options(settings), **estimator_options}
    for key in sorted(settings.options.keys() & requested.keys()):
        patterns = [key] if key in defaults else [pattern for pattern in defaults if fnmatchcase(key, pattern)]
        if not patterns:
            known_names = ", ".join(sorted({*defaults, *get_setting_names()}))
            raise IncongError(f"{settings.arch} has no setting {key!r}. Known: {known_names}.")
        if (default := defaults[max(patterns, key=len)]) is not None:
            value_type = list | tuple if isinstance(default, list | tuple) else type(default)
            validate_value(settings.options[key], value_type, f"The setting {key}, by default {default!r},")


def _resolve_model_type(values: Mapping[str, Any]) -> tuple[str, str, str]:
    """Return the task, architecture and language. An architecture implies its task, and a preset its language too."""
    registry = get_registry()
    candidates: list[Architecture | Preset] = [
        *registry.find_all(Architecture, name=values.get("arch")),
        *registry.find_all(Preset, name=values.get("arch")),
    ]
    tasks = [candidate.task for candidate in candidates]
    task = values.get("task") or (tasks[0] if tasks and "incongruence" not in tasks else "incongruence")
    arch = str(values.get("arch") or get_task(task).default_arch)
    preset = next(iter(registry.find_all(Preset, name=arch, task=task)), None)
    if not (lang := values.get("lang") or (preset and preset.lang)):
        raise IncongError("Name the language with --lang.")
    lang = registry.get_language(str(lang)).code
    if preset and preset.lang != lang:
        raise IncongError(f"The preset {arch} is for --lang {preset.lang}.")
    return task, arch, lang


def _get_component_options(settings: Settings) -> dict[str, Any]:
    """Return the options of the selected tokeniser and features. One that declares none accepts any dotted key."""
    registry = get_registry()
    specs: list[TokenizerSpec | TokenFeatureSpec] = [
        *registry.find_all(TokenizerSpec, lang=settings.lang, name=settings.tokenizer),
        *(spec for spec in registry.find_all(TokenFeatureSpec, lang=settings.lang) if spec.name in settings.features),
    ]
    options: dict[str, Any] = {}
    for spec in specs:
        options |= {"*.*": None} if spec.options is None else spec.options
    return options
