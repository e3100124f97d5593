"""The components of the installed plugins. A plugin that fails to load is reported and skipped entirely."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

import pluggy

from incong.errors import IncongError, RowError, create_unknown_name_error
from incong.plugins import hooks, specs
from incong.text.language import Language

log = logging.getLogger(__name__)

COMPONENT_TYPES: dict[str, type] = {
    "register_languages": Language,
    "register_tokenizers": specs.TokenizerSpec,
    "register_chunkers": specs.ChunkerSpec,
    "register_embeddings": specs.EmbeddingSpec,
    "register_token_features": specs.TokenFeatureSpec,
    "register_architectures": specs.Architecture,
    "register_presets": specs.Preset,
    "register_models": specs.BundledModel,
    "register_verifiers": specs.VerifierSpec,
}


@dataclass
class Plugin:
    name: str
    distribution: str
    components: list[Any] = field(default_factory=list)
    error: str | None = None


class Registry:
    """An index of the components of `plugins`."""

    def __init__(self, plugins: Iterable[Plugin]) -> None:
        self.plugins = list(plugins)
        self.languages = {language.code: language for language in self.find_all(Language)}

    def find_all[Component](self, component_type: type[Component], **attributes: Any) -> list[Component]:
        """Return every instance of `component_type` whose attributes have the values in `attributes`."""
        return [
            component
            for plugin in self.plugins
            for component in plugin.components
            if isinstance(component, component_type)
            and all(getattr(component, key) == value for key, value in attributes.items())
        ]

    def get_by_name[Component](
        self, component_type: type[Component], description: str, name: str, **attributes: Any
    ) -> Component:
        """Return the `component_type` with `name` and `attributes`; the error calls the type `description`."""
        components = {
            getattr(component, "name", ""): component for component in self.find_all(component_type, **attributes)
        }
        if name not in components:
            raise create_unknown_name_error(description, name, components)
        return components[name]

    def get_language(self, code: str) -> Language:
        """Return the language whose code, name or alias is `code`. A region subtag, as in `zh-TW`, is ignored."""
        if code in self.languages:
            return self.languages[code]
        key = code.strip().lower().replace("_", "-")
        for language in self.languages.values():
            if {key, key.split("-")[0]} & {language.code.lower(), language.name.lower(), *language.aliases}:
                return language
        raise RowError(
            f"No plugin handles the language {code!r}. Installed: {', '.join(sorted(self.languages))}. "
            "`incong plugins new` generates one.",
            "unsupported_language",
        )


def collect_components(module: object) -> list[Any]:
    """Return the components from every hook of `module`, using a separate manager so that errors are attributable."""
    manager = pluggy.PluginManager("incong")
    manager.add_hookspecs(hooks)
    manager.register(module)
    manager.check_pending()
    components = []
    for hook, component_type in COMPONENT_TYPES.items():
        for component in (component for returned in getattr(manager.hook, hook)() for component in returned):
            if not isinstance(component, component_type):
                raise IncongError(
                    f"{hook} must return {component_type.__name__} objects, not {type(component).__name__}"
                )
            if isinstance(component, Language) and not (component.code and component.scripts):
                raise IncongError("a language needs a code and a script")
            components.append(component)
    return components


@cache
def get_registry() -> Registry:
    """Return the registry of the core and every plugin in the `incong` entry-point group."""
    plugins = [Plugin("core", "incong", collect_components(import_module("incong.models.builtin")))]
    entries = [(entry.dist.name if entry.dist else "", entry) for entry in entry_points(group="incong")]
    # Later components take precedence, so a third-party plugin can replace a built-in language.
    for distribution, entry in sorted(entries, key=lambda pair: (pair[0] != "incong", pair[1].name)):
        plugin = Plugin(entry.name, distribution)
        try:
            plugin.components = collect_components(entry.load())
        except (Exception, SystemExit) as error:
            plugin.error = f"{type(error).__name__}: {error}"
            log.warning("The plugin %r is broken and was skipped. %s", entry.name, plugin.error)
        plugins.append(plugin)
    return Registry(plugins)
