import json

import pytest

from incong.readers.comment_exports.schema import COMMENTS
from incong.readers.reader import read_rows
from incong.readers.schema import ReadOptions


@pytest.fixture
def write_file(tmp_path):
    def write_content(name, content, encoding="utf-8"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1), encoding)
        return tmp_path / name

    return write_content


@pytest.fixture
def read_comments():
    return lambda sources, **options: list(read_rows(sources, COMMENTS, ReadOptions(**options)))


@pytest.fixture
def score_comments(cli):
    def run_command(*arguments, **options):
        result = cli("comments", *arguments, "--format", "jsonl", **options)
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run_command
