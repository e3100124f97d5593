"""Default scoring needs no extra, and a missing extra is reported with its install command."""

import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from incong import extras
from incong.errors import IncongError

PYTHON = shlex.quote(sys.executable)
SCORE_ALL_TASKS = """
import sys
from corpus import create_corpus
from incong.tasks import TASK_NAMES, create_scorer

for task in TASK_NAMES:
    for lang in ("en",) if task == "stance" else ("en", "bn", "zh"):
        (row,) = create_corpus(lang, 1)
        if task == "comments":
            row = {"post_title": row["headline"], "comment": row["body"][:80]}
        (result,) = create_scorer(task, lang=lang).score_many([row])
        assert getattr(result, "code", "no_model") == "no_model", result
print(sorted({"torch", "sklearn", "transformers", "pandas", "pydantic"} & sys.modules.keys()))
"""


def test_default_scoring_imports_no_training_library():
    process = subprocess.run(
        [sys.executable, "-c", SCORE_ALL_TASKS], capture_output=True, text=True, cwd=Path(__file__).parent
    )
    assert process.stdout == "[]\n", process.stderr


@pytest.mark.parametrize(
    ("module", "command"),
    [
        ("torch", f'{PYTHON} -m pip install "incong[train]"'),
        ("fastapi", f'{PYTHON} -m pip install "incong[serve]"'),
        ("dgl", f"{PYTHON} -m incong install dgl"),
        ("bnlp", f'{PYTHON} -m incong install gensim && {PYTHON} -m pip install "incong[bnlp]"'),
        ("polars", f"{PYTHON} -m pip install polars"),
    ],
)
def test_missing_module_error_has_its_install_command(monkeypatch, module, command):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(IncongError) as raised:
        extras.import_optional(module)
    assert str(raised.value) == f"{module} is not installed. Install it with: {command}"


def test_unknown_module_error_is_not_converted():
    with pytest.raises(ModuleNotFoundError):
        extras.import_optional("tarnwick_ferry")


def test_every_named_extra_exists():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    assert extras._MODULES_BY_EXTRA.keys() <= project["optional-dependencies"].keys()


def test_train_without_torch_exits_with_the_install_command():
    script = "import sys; sys.modules['torch'] = None; from incong.cli import main; main()"
    process = subprocess.run([sys.executable, "-c", script, "train", "--lang", "en"], capture_output=True, text=True)
    assert process.returncode == 2
    assert (
        process.stderr == f'Error: torch is not installed. Install it with: {PYTHON} -m pip install "incong[train]"\n'
    )
