"""The page runner fails on incorrect examples."""

import click
import pytest
from docs.page_runner import run_page


@pytest.fixture
def run_block(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_and_run_page(language, source):
        (page := tmp_path / "page.md").write_text(f"A paragraph.\n\n~~~{language}\n{source}\n~~~\n")
        run_page(page)

    return write_and_run_page


@pytest.mark.parametrize(
    ("language", "source", "message"),
    [
        ("sh", "true\nincong check missing.csv", "exited with status 2"),
        ("sh", "false | cat", "exited with status 1"),
        ("sh", "true -o report.html", "did not create report.html"),
        ("sh", "echo http://127.0.0.1:8000/", "not a server that this page started"),
        ("sh", "incong check a.csv --deep --no-such-option", "No such option"),
        ("sh", "torchrun -m incong no-such-command", "No such command"),
        ("console", "$ echo 'MATCH (0.20)'\nMATCH (0.90)", "printed other output"),
        ("console", "$ echo 'says 5'\nsays 50", "printed other output"),
        ("console", "$ echo unexpected", "printed other output"),
        ("console", "echo no prompt", "has no command"),
        ("python", "assert 1 == 2, 'unequal'", "unequal"),
        ("python", ">>> 1 + 1\n3", "Expected:"),
        ("bash", "true", "Unsupported block language"),
    ],
)
def test_incorrect_block_fails_with_its_location(run_block, language, source, message):
    with pytest.RaisesGroup(pytest.RaisesExc((AssertionError, click.UsageError), match=message)) as raised:
        run_block(language, source)
    assert raised.value.exceptions[0].__notes__[0].endswith("page.md:3")


def test_here_documents_and_continuation_lines_are_single_commands(run_block, tmp_path):
    run_block("sh", "# A comment.\ncat > a.txt <<'END'\nit's one\n\ntwo\nEND\n\ncp a.txt \\\n  b.txt  # A copy.")
    assert (tmp_path / "b.txt").read_text() == "it's one\n\ntwo\n"


def test_console_output_allows_wildcards_and_close_scores(run_block, tmp_path):
    run_block("console", "$ printf 'MATCH (0.93)\\na\\nb\\nc'\nMATCH (0.97)\n...\nc\n$ touch done.txt")
    assert (tmp_path / "done.txt").exists()
