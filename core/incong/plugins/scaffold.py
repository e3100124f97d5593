"""Generation of a language plugin that installs, passes its tests and trains without changes."""

import json
import random
import re
import sys
import unicodedata
from pathlib import Path

import regex
from jinja2 import Environment, PackageLoader, StrictUndefined

from incong.errors import IncongError
from incong.plugins.registry import get_registry
from incong.text.language import Language
from incong.utils.atomic_write import validate_output_directory

ANY_SCRIPT = "Any"
_CODE = re.compile(r"[a-z]{2,8}(?:-[a-z0-9]{2,8})*")
_MAX_NAME_LENGTH = 40


def write_plugin(
    code: str, directory: Path | None = None, *, name: str | None = None, script: str | None = None
) -> Path:
    """Write a plugin for the language `code` into the new or empty `directory`, and return that path.

    `name` is the language's display name and `script` its Unicode script; without one, any script is accepted.
    """
    code = _validate_code(code)
    name = (name or code).strip()
    if not (0 < len(name) <= _MAX_NAME_LENGTH and name.isprintable()) or {'"', "\\"} & set(name):
        raise IncongError(f"The name must be 1 to {_MAX_NAME_LENGTH} printable characters, with no quote or backslash.")
    script = script.strip().title().replace(" ", "_") if script else ANY_SCRIPT
    other_languages = [language for language in get_registry().languages.values() if language.code != code]
    package = f"incong_{code.replace('-', '_')}"
    values = {
        "code": code,
        "name": name,
        "package": package,
        "class_name": ("".join(re.findall("[A-Za-z]+", name.title())).removesuffix("Language") or "New") + "Language",
        "script": script,
        "any_script": script == ANY_SCRIPT,
        "has_unique_script": script != ANY_SCRIPT and not any(script in other.scripts for other in other_languages),
        "sample": _generate_sample_sentences("Devanagari" if script == ANY_SCRIPT else script),
    }
    directory = directory or Path(f"incong-plugin-{code}")
    validate_output_directory(directory, overwrite=False)
    templates = Environment(
        loader=PackageLoader("incong.plugins", "scaffold_template"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    templates.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    try:
        for template in templates.list_templates():
            path = directory / template.removesuffix(".jinja").replace("PACKAGE", package).replace("DOT", ".")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(templates.get_template(template).render(values), encoding="utf-8")
    except OSError as error:
        raise IncongError(f"Cannot write the plugin in {directory}: {error.strerror}.") from error
    return directory


def _validate_code(code: str) -> str:
    normalized_code = code.strip().lower().replace("_", "-")
    if not _CODE.fullmatch(normalized_code):
        raise IncongError(f"{code!r} is not a language code. Use a short one in Latin letters, such as hi or pt-br.")
    builtin_components = [
        component
        for plugin in get_registry().plugins
        if plugin.distribution == "incong"
        for component in plugin.components
    ]
    if any(isinstance(component, Language) and component.code == normalized_code for component in builtin_components):
        raise IncongError(f"incong already has a plugin for {normalized_code!r}. Choose another code.")
    return normalized_code


def _generate_sample_sentences(script: str) -> list[str]:
    """Return random placeholder sentences in the letters and vowel signs of `script`, for the plugin's tests."""
    try:
        pattern = regex.compile(rf"\p{{Script={script}}}") if re.fullmatch("[A-Za-z_]+", script) else None
    except regex.error:
        pattern = None
    characters = pattern.findall("".join(map(chr, range(sys.maxunicode + 1)))) if pattern else []
    normalized_characters = [character for character in characters if unicodedata.is_normalized("NFKD", character)]
    letters = [character for character in normalized_characters if unicodedata.category(character) in ("Ll", "Lo")][
        :40
    ][-23:]
    signs = [character for character in normalized_characters if "VOWEL SIGN" in unicodedata.name(character, "")][
        2:8
    ] or [""]
    if not letters:
        raise IncongError(f"{script!r} is not a Unicode script. Examples: Latin, Devanagari, Cyrillic, Arabic, Tamil.")
    rng = random.Random(0)
    words = ["".join(rng.choice(letters) + rng.choice(signs) for _ in range(3)) for _ in range(21)]
    return [" ".join(words[start : start + 7]).capitalize() + "." for start in range(0, len(words), 7)]
