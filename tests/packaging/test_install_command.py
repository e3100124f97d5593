"""`incong install`, in the environment of `make test`, which has both libraries."""

import subprocess

import pytest


@pytest.fixture(autouse=True)
def forbid_subprocesses(monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda command, **options: pytest.fail(f"Unexpected subprocess: {command}"))


def test_installed_libraries_are_reported_without_running_pip(cli):
    result = cli("install", "dgl", "gensim")
    assert (result.exit_code, result.stderr) == (0, "dgl is already installed.\ngensim is already installed.\n")


def test_unknown_library_is_a_usage_error_that_lists_the_choices(cli):
    result = cli("install", "numpy")
    assert result.exit_code == 2
    assert "'dgl', 'gensim'" in result.stderr
