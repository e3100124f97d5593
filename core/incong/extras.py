"""Optional dependencies: a missing one is reported with the command that installs it."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from incong.errors import IncongError

_MODULES_BY_EXTRA = {
    "train": ("faiss", "onnx", "sklearn", "torch", "transformers"),
    "baselines": ("skops", "xgboost"),
    "bnlp": ("bnlp", "nltk", "pycrfsuite"),
    "ckip": ("ckip_transformers",),
    "deep": ("peft", "sentence_transformers"),
    "parquet": ("pyarrow",),
    "plots": ("matplotlib",),
    "ray": ("ray",),
    "serve": ("fastapi", "python_multipart", "uvicorn"),
    "stanza": ("stanza",),
}
_EXTRA_BY_MODULE = {module: extra for extra, modules in _MODULES_BY_EXTRA.items() for module in modules}
_DATAFRAME_LIBRARIES = ("pandas", "polars")
PATCHED_LIBRARIES = ("dgl", "gensim")
"""Libraries with no wheel for this Python version, which `incong install` provides."""


def get_install_command(module: str) -> str | None:
    """Return the shell command that installs the top-level `module` into this environment, if incong knows one."""
    python = shlex.quote(sys.executable)
    if module in PATCHED_LIBRARIES:
        return f"{python} -m incong install {module}"
    if module in _DATAFRAME_LIBRARIES:
        return f"{python} -m pip install {module}"
    if extra := _EXTRA_BY_MODULE.get(module):
        # pip resolves the name to the installed incong, so it downloads only the extra's dependencies.
        command = f'{python} -m pip install "incong[{extra}]"'
        return f"{get_install_command('gensim')} && {command}" if extra == "bnlp" else command
    return None


@contextmanager
def explain_missing_modules() -> Iterator[None]:
    """Convert the `ModuleNotFoundError` of an optional dependency to an `IncongError` with its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if command := get_install_command(module):
            raise IncongError(f"{module} is not installed. Install it with: {command}") from error
        raise


@explain_missing_modules()
def import_optional(module: str) -> ModuleType:
    """Import `module`, or raise an `IncongError` with the command that installs it."""
    return import_module(module)
