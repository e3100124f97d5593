"""The wheel and an install from Git each run outside the checkout, with only the base dependencies importable."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

REPOSITORY_ROOT = Path(__file__).parents[2]
PLUGIN_PACKAGES = list(REPOSITORY_ROOT.glob("plugins/*/incong_*"))
MAX_BASE_INSTALL_BYTES = 700 * 10**6


def run_command(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=600, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def base_distributions():
    """The transitive closure of the dependencies in pyproject.toml, without extras, by canonical name."""
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())["project"]
    pending, visited, distributions = [(text, "") for text in project["dependencies"]], set(), {}
    while pending:
        visited.add(entry := pending.pop())
        requirement_text, parent_extra = entry
        requirement = Requirement(requirement_text)
        if requirement.marker and not requirement.marker.evaluate({"extra": parent_extra}):
            continue
        distribution = distributions[canonicalize_name(requirement.name)] = metadata.distribution(requirement.name)
        pending += {
            (text, extra) for text in distribution.requires or [] for extra in ("", *requirement.extras)
        } - visited
    return distributions


@pytest.fixture(scope="module")
def dependency_directory(base_distributions, tmp_path_factory):
    """A directory of symbolic links to the top-level files and packages of `base_distributions`."""
    directory = tmp_path_factory.mktemp("dependencies")
    targets_by_name = {
        name: distribution.locate_file(name)
        for distribution in base_distributions.values()
        for name in {path.parts[0] for path in distribution.files} - {"..", "__pycache__"}
    }
    for name, target in targets_by_name.items():
        (directory / name).symlink_to(target)
    return directory


@pytest.fixture
def score_examples(dependency_directory, tmp_path):
    """Run a scoring command of the incong in `install_directory`, and return its JSON Lines rows."""
    shutil.copy(REPOSITORY_ROOT / "examples" / "articles.jsonl", tmp_path)

    def run_scoring_command(install_directory, *arguments):
        # -S removes site-packages, and with it the extras and the editable install of the checkout.
        command = [sys.executable, "-S", install_directory / "bin" / "incong", *arguments, "--format", "jsonl"]
        environment = os.environ | {"PYTHONPATH": f"{install_directory}{os.pathsep}{dependency_directory}"}
        return [json.loads(line) for line in run_command(*command, cwd=tmp_path, env=environment).splitlines()]

    return run_scoring_command


@pytest.fixture(scope="module", params=["wheel", "git"])
def install_directory(request, pip_install):
    """The target of one `pip install`. It holds every shipped model, so it is deleted after its tests."""
    if request.param == "git" and not (REPOSITORY_ROOT / ".git").exists():
        pytest.skip("The source directory is not a Git checkout.")
    with TemporaryDirectory() as name:
        directory, requirement = Path(name), f"git+{REPOSITORY_ROOT.as_uri()}"
        if request.param == "wheel":
            run_command(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", directory, REPOSITORY_ROOT)
            (requirement,) = directory.glob("*.whl")
        yield pip_install(directory / "site-packages", requirement)


def test_base_dependencies_include_no_training_library(base_distributions):
    assert {"numpy", "h11"} <= base_distributions.keys(), "The closure lacks a direct or a transitive dependency."
    training_libraries = ("torch", "dgl", "gensim", "faiss", "scikit-learn", "transformers", "pandas")
    assert [name for name in base_distributions if name.startswith(training_libraries)] == []


def test_base_install_is_under_the_size_limit(install_directory, base_distributions):
    paths = [path.locate() for distribution in base_distributions.values() for path in distribution.files]
    paths += [path for path in install_directory.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in paths if path.suffix != ".pyc") < MAX_BASE_INSTALL_BYTES


def test_install_has_every_package_file_and_entry_point(install_directory):
    expected_paths = [
        path.relative_to(package.parent)
        for package in [REPOSITORY_ROOT / "core" / "incong", *PLUGIN_PACKAGES]
        for path in package.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    ]
    assert [path for path in expected_paths if not (install_directory / path).is_file()] == []
    (distribution,) = metadata.distributions(path=[str(install_directory)])
    plugin_modules = {entry_point.module for entry_point in distribution.entry_points.select(group="incong")}
    assert plugin_modules == {package.name for package in PLUGIN_PACKAGES}


def test_check_runs_with_the_verifier_in_every_language(install_directory, score_examples):
    rows = score_examples(install_directory, "check", "articles.jsonl")
    assert [row["lang"] for row in rows] == ["en", "en", "bn", "bn", "zh", "zh"]
    assert [row["incongruent"] for row in rows] == [False, True] * 3
    assert [row["id"] for row in rows if "verifier" not in row["checks"]] == []


def test_other_tasks_run(install_directory, score_examples, tmp_path):
    headline, body = "Ferry fares to double in May", "The choir's spring concert sold out, its director said."
    (tmp_path / "article.jsonl").write_text(json.dumps({"headline": headline, "body": body}))
    (tmp_path / "comments.txt").write_text("Check out my channel\n")
    (stance,) = score_examples(install_directory, "stance", "article.jsonl")
    (style,) = score_examples(install_directory, "style", "article.jsonl")
    (comment,) = score_examples(install_directory, "comments", "comments.txt", "--post", headline)
    assert (stance["stance"], style["sensational"], comment["category"]) == ("unrelated", False, "spam")
