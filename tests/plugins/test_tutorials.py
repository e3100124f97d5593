"""Follows docs/plugins.md: both of its plugins are installed with pip, pass their own tests, train and check."""

import codecs
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from corpus import create_corpus
from sklearn.metrics import roc_auc_score

from incong.cli import main
from incong.models.storage import read_metadata
from incong.plugins.registry import get_registry
from incong.preprocessing.language_detection import detect_language

GUIDE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
COMMANDS = [shlex.split(line, comments=True) for line in re.findall(r"^incong (.*)", GUIDE, re.MULTILINE)]


def get_documented_command(word):
    return next(command for command in COMMANDS if word in command)


def create_articles(lang, count, seed=0):
    """Return synthetic articles. For `id`, they are the English ones in ROT13: a Latin-script language of their own."""
    if lang != "id":
        return create_corpus(lang, count, seed)
    rows = create_corpus("en", 500 + count)[500:] if seed else create_corpus("en", count)
    return [row | {key: codecs.encode(row[key], "rot13") for key in ("headline", "body")} for row in rows]


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="module")
def site(tmp_path_factory, pip_install):
    directory = tmp_path_factory.mktemp("tutorials")
    for name, source in re.findall(r"^```(?:python|toml)\n# (\S+)\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL):
        (path := directory / "demo" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source, encoding="utf-8")
    assert (
        CliRunner().invoke(main, [*get_documented_command("new"), "-o", str(directory / "incong-plugin-id")]).exit_code
        == 0
    )
    return pip_install(directory / "site", directory / "demo", directory / "incong-plugin-id")


@pytest.fixture
def installed_plugins(site, tmp_path, monkeypatch):
    """Loads the plugins through their entry points in this process, which avoids importing torch again."""
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.syspath_prepend(site)
        get_registry.cache_clear()
        yield
    get_registry.cache_clear()


def compute_swap_auroc(cli, lang, *options):
    intact = [{**row, "body": row["body"].split("\n\n")} for row in create_articles(lang, 60, seed=1)]
    swapped = [{**row, "body": [*row["body"][:-1], intact[index - 1]["body"][1]]} for index, row in enumerate(intact)]
    write_rows("test.jsonl", [*intact, *swapped])
    result = cli("check", "test.jsonl", *options, "--fast", "--format", "jsonl")
    return roc_auc_score([0] * 60 + [1] * 60, [json.loads(line)["score"] for line in result.stdout.splitlines()])


def test_both_plugins_pass_their_own_tests(site):
    command = [sys.executable, "-m", "pytest", "-q", "--rootdir", ".", "demo/tests", "incong-plugin-id/tests"]
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), *sys.path]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=site.parent, env=env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout


def test_unmodified_language_plugin_learns_to_detect_and_score_its_language(cli, installed_plugins, site):
    assert "id: Indonesian (Latin)" in cli("plugins").stdout
    rows = create_articles("id", 500)
    assert detect_language(rows[0]["body"]) is None
    write_rows("corpus.jsonl", rows)
    # The symbolic link stands for the tutorial's editable install.
    Path("incong-plugin-id").symlink_to(site)
    result = cli(*get_documented_command("corpus.jsonl"), "--epochs", 1)
    assert result.exit_code == 0, result.stderr
    get_registry.cache_clear()
    assert compute_swap_auroc(cli, "id") >= 0.9
    assert detect_language("The council met on Tuesday. It approved 12 new homes.").code == "en"


def test_tutorial_architecture_trains_and_scores(cli, installed_plugins):
    write_rows("corpus.jsonl", create_corpus("en", 100))
    result = cli(*get_documented_command("--arch"))
    assert result.exit_code == 0, result.stderr
    assert compute_swap_auroc(cli, "en", "--model", "bags") >= 0.7


def test_tutorial_token_feature_trains_and_scores(cli, installed_plugins):
    write_rows("corpus.jsonl", create_corpus("en", 100))
    result = cli(*get_documented_command("--features"))
    assert result.exit_code == 0, result.stderr
    assert read_metadata(Path("shaped")).settings["features"] == ["shape"]
    assert compute_swap_auroc(cli, "en", "--model", "shaped") >= 0.7
