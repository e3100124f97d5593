import json

import pytest
from review.feed_factories import run_site


@pytest.fixture
def site():
    with run_site() as site:
        yield site


@pytest.fixture
def store_path(tmp_path):
    return tmp_path / "desk.db"


@pytest.fixture
def run_watch(cli, store_path):
    """Poll the given feeds once, and assert the exit status."""

    def run_watch(*arguments, exit_code=0):
        result = cli("watch", *arguments, "--store", store_path, "--once", "--fast")
        assert result.exit_code == exit_code, result.output
        return result

    return run_watch


@pytest.fixture
def run_review(cli, store_path):
    """Run a review subcommand on the store, and assert the exit status."""

    def run_review(*arguments, exit_code=0):
        result = cli("review", *arguments, "--store", store_path)
        assert result.exit_code == exit_code, result.output
        return result

    return run_review


@pytest.fixture
def list_rows(run_review):
    return lambda *options: list(map(json.loads, run_review("list", "--format", "jsonl", *options).stdout.splitlines()))
