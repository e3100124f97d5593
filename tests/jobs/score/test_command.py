"""The options and files that every scoring command shares."""

import gzip
import json
import os

import pytest
import toy
from corpus import create_corpus
from toy import invoke

from incong.tasks.incongruence.scorer import Checker


@pytest.mark.parametrize("flags", [(), ("--format", "jsonl"), ("--format", "csv"), ("--format", "html"), ("--top", 7)])
def test_parallel_output_equals_serial_output(write_articles, flags):
    path = write_articles(toy.articles(120))
    serial, parallel = (invoke(path, *flags, "--workers", workers) for workers in (1, 3))
    assert serial.stdout_bytes == parallel.stdout_bytes
    assert "route 3" in serial.stdout


def test_exit_status_is_set_and_standard_output_has_only_rows(write_articles):
    valid = invoke(write_articles(toy.articles(3)), "--format", "jsonl")
    assert (valid.exit_code, valid.stderr) == (0, "")
    mixed = invoke(write_articles(toy.articles(60)), "--format", "jsonl")
    assert [json.loads(line)["id"] for line in mixed.stdout.splitlines()] == list(range(1, 61))
    assert (mixed.exit_code, "1 row could not be scored" in mixed.stderr) == (1, True)
    missing = invoke("no\x1b[2Jsuch.csv", "--format", "csv")
    assert (missing.exit_code, missing.stdout, "\x1b" in missing.stderr) == (2, "", False)


def test_empty_input_is_reported():
    assert invoke("-", input="").stdout == "The input holds no rows.\n"
    assert "no rows" in invoke("-", "--format", "jsonl", input="").stderr


@pytest.mark.parametrize(
    ("name", "prefix"),
    [
        ("a.jsonl", b'{"id":1'),
        ("new/a.CSV", b"\xef\xbb\xbfid,"),
        ("a.html.gz", b"<!doctype"),
        ("a.jsonl.gz", b'{"id":1'),
        ("a", b"No mis"),
    ],
)
def test_format_is_inferred_from_suffix(write_articles, tmp_path, name, prefix):
    result = invoke(write_articles(toy.articles(20)), "-o", tmp_path / name)
    content = (tmp_path / name).read_bytes()
    content = gzip.decompress(content) if name.endswith(".gz") else content
    assert (content.lower().startswith(prefix.lower()), b"route 20" in content) == (True, True)
    assert (result.stdout, "Flagged 6 of 20" in result.stderr) == ("", True)
    assert not list(tmp_path.rglob(".*"))


def test_command_may_add_a_format(write_articles):
    assert invoke(write_articles(toy.articles(3)), "--format", "ids").stdout == "1 2 3"


def test_unsupported_suffix_is_rejected(write_articles, tmp_path):
    result = invoke(write_articles(toy.articles(1)), "-o", tmp_path / "a.pdf")
    assert (result.exit_code, ".csv" in result.stderr) == (2, True)


def test_no_input_or_model_is_overwritten(write_articles, tmp_path):
    path, bodies = write_articles(toy.articles(3), "in/a.jsonl"), write_articles([{}], "bodies.jsonl")
    metadata_path = write_articles([{}], "model/model.json")
    (tmp_path / "link.jsonl").symlink_to(path)
    expected = [file.read_bytes() for file in (path, bodies, metadata_path)]
    for arguments in (
        (path, "-o", path),
        (path, "-o", tmp_path / "link.jsonl"),
        (path.parent, "-o", path),
        (path, "--bodies", bodies, "-o", bodies),
        (bodies, "--bodies", path.parent, "-o", path),
        (path, "-o", metadata_path),
    ):
        result = invoke(*arguments)
        assert (result.exit_code, "Write the report" in result.stderr) == (2, True)
    assert [file.read_bytes() for file in (path, bodies, metadata_path)] == expected


def test_failed_job_keeps_the_existing_report(write_articles, tmp_path):
    damaged, report = tmp_path / "a.jsonl.gz", tmp_path / "report.txt"
    damaged.write_bytes(gzip.compress(write_articles(toy.articles(20)).read_bytes())[:-4])
    report.write_text("earlier")
    assert invoke(damaged, "-o", report).exit_code == 2
    assert report.read_text() == "earlier"


def test_replaced_report_keeps_its_permissions_and_a_pipe_is_not_replaced(write_articles, tmp_path):
    path, report = write_articles(toy.articles(3)), tmp_path / "report.txt"
    report.touch(0o600)
    assert invoke(path, "-o", report).exit_code == 0
    assert (report.stat().st_mode & 0o777, "Flagged 1 of 3" in report.read_text()) == (0o600, True)
    read_end, write_end = os.pipe()
    invoke(path, "-o", f"/dev/fd/{write_end}", "--format", "ids")
    assert os.read(read_end, 100) == b"1 2 3"
    os.close(read_end), os.close(write_end)


def test_shipped_models_give_identical_results_on_workers(cli, write_articles, monkeypatch):
    monkeypatch.setattr(Checker, "batch_size", 8)
    path = write_articles([row for lang in ("en", "bn", "zh") for row in create_corpus(lang, 20)])
    serial, parallel = (cli("check", path, "--fast", "--format", "jsonl", "--workers", workers) for workers in (1, 2))
    assert (serial.exit_code, len(serial.stdout.splitlines())) == (0, 60)
    assert serial.stdout == parallel.stdout


def test_post_directory_is_not_overwritten(cli, write_articles, tmp_path):
    comments = write_articles([{"post_id": "p1", "comment": "The ferry is dear enough"}])
    post = write_articles([{"post_id": "p1", "headline": "Ferry fares to double"}], "posts/p1.jsonl")
    expected = post.read_bytes()
    result = cli("comments", comments, "--post", post.parent, "-o", post)
    assert (result.exit_code, post.read_bytes()) == (2, expected)
    assert "also an input" in result.stderr


def test_whole_input_scorer_resumes_after_the_written_rows(write_articles, tmp_path, monkeypatch):
    monkeypatch.setattr(toy.Overlap, "requires_whole_input", True)
    monkeypatch.setattr("incong.utils.resumable_output.CHECKPOINT_SECONDS", 0)
    path, output = write_articles(toy.articles(40)), tmp_path / "out.jsonl"
    with monkeypatch.context() as patch:
        score = toy.Overlap.score
        patch.setattr(
            toy.Overlap, "score", lambda self, model, items: score(self, model, items) if items[0].id < 20 else 1 / 0
        )
        with pytest.raises(ZeroDivisionError):
            invoke(path, "-o", output, "--workers", 1)
    monkeypatch.setattr(toy.Overlap, "batch_size", 7)
    invoke(path, "-o", output, "--resume")
    assert output.read_text() == invoke(path, "--format", "jsonl").stdout
