"""Kills, Ctrl-C, full disks and pipes, on real processes."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
import toy
from toy import invoke

from incong.utils import resumable_output
from incong.utils.resumable_output import ResumableOutput


def has_checkpoint(directory):
    return any(directory.glob(".*.partial/checkpoint.json"))


@pytest.mark.parametrize("name", ["out.csv", "out.txt", "out.html"])
def test_killed_job_leaves_no_orphans_and_resumes_exactly(start_job, gate, write_articles, tmp_path, monkeypatch, name):
    path, output = write_articles(toy.articles(200, wait_at=130)), tmp_path / name
    job = start_job(path, "-o", output, "--workers", 2)
    assert gate.wait_until_blocked(lambda: has_checkpoint(tmp_path)) != job.pid
    assert "Another job is writing" in invoke(path, "-o", output).stderr
    job.kill()
    job.communicate(timeout=60)  # The workers hold the pipes, so this waits for the blocked one to exit too.
    gate.open()
    assert not output.exists()
    with (tmp_path / f".{name}.partial/chunks").open("ab") as chunk_file:
        chunk_file.write(b"half a ro")

    assert "other inputs or options" in invoke(path, "-o", output, "--resume", "--top", 3).stderr
    scored_items, score = [], toy.Overlap.score
    monkeypatch.setattr(
        toy.Overlap, "score", lambda self, model, items: scored_items.extend(items) or score(self, model, items)
    )
    resumed = invoke(path, "-o", output, "--resume", "--workers", 1)
    assert 70 < scored_items[0].id <= 129
    expected = invoke(path, "-o", tmp_path / f"expected-{name}")
    assert output.read_bytes() == (tmp_path / f"expected-{name}").read_bytes()
    assert (resumed.exit_code, resumed.stderr) == (1, expected.stderr)
    assert not list(tmp_path.glob(".*"))


def test_ctrl_c_prints_no_traceback_and_changed_input_is_not_resumed(start_job, gate, write_articles, tmp_path):
    path, output = write_articles(toy.articles(200, wait_at=130)), tmp_path / "out.jsonl"
    job = start_job(path, "-o", output, "--workers", 2)
    gate.wait_until_blocked(lambda: has_checkpoint(tmp_path))
    os.killpg(job.pid, signal.SIGINT)
    resume_hint, last_line = job.communicate(timeout=60)[1].decode().splitlines()
    assert (job.returncode, last_line) == (130, "Interrupted.")
    assert "--resume" in resume_hint

    write_articles(toy.articles(30))
    assert invoke(path, "-o", output, "--resume").exit_code == 2
    assert "Restarting" in invoke(path, "-o", output).stderr
    assert len(output.read_text().splitlines()) == 30


def test_disk_full_reports_error_and_resumes(start_job, write_articles, tmp_path):
    path, output = write_articles(toy.articles(200)), tmp_path / "out.jsonl"
    job = start_job(path, "-o", output, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)))
    stderr = job.communicate(timeout=60)[1].decode()
    assert (job.returncode, output.exists()) == (2, False)
    assert "could not be written" in stderr and "Traceback" not in stderr
    invoke(path, "-o", output, "--resume")
    assert output.read_text() == invoke(path, "--format", "jsonl").stdout


def test_disk_full_on_standard_output_prints_one_message(start_job, write_articles):
    with Path("/dev/full").open("wb") as full_device:
        job = start_job(write_articles(toy.articles(3)), stdout=full_device)
    assert job.communicate(timeout=60)[1] == b"Error: The report could not be written: No space left on device.\n"
    assert job.returncode == 2


def test_closed_pipe_exits_silently(start_job, write_articles):
    job = start_job(write_articles(toy.articles(3000)), "--format", "jsonl", "--workers", 2)
    assert job.stdout.readline().startswith(b'{"id":1,')
    job.stdout.close()
    assert (job.stderr.read(), job.wait()) == (b"", 141)


def test_live_pipe_is_scored_row_by_row_until_ctrl_c(start_job):
    job = start_job("-", "--format", "jsonl", stdin=subprocess.PIPE, bufsize=0)
    for number, row in enumerate(toy.articles(6), 1):
        job.stdin.write(json.dumps(row).encode() + b"\n")
        assert json.loads(job.stdout.readline())["id"] == number
    job.send_signal(signal.SIGINT)
    assert (job.stderr.read(), job.wait()) == (b"Interrupted.\n", 130)


def test_redirected_input_is_not_overwritten(start_job, write_articles):
    path = write_articles(toy.articles(3))
    with path.open("rb") as file:
        assert b"also an input" in start_job("-", "-o", path, stdin=file).communicate()[1]


def test_standard_input_cannot_be_resumed(tmp_path):
    assert "--resume needs" in invoke("-", "-o", tmp_path / "out.jsonl", "--resume", input="").stderr


def test_truncated_staged_file_restarts_the_job(tmp_path, monkeypatch):
    monkeypatch.setattr(resumable_output, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt), ResumableOutput(tmp_path / "out", "job") as output:
        output.get_file("rows").write(b"one\n")
        output.save_checkpoint(1)
        raise KeyboardInterrupt
    (output.path / "rows").write_bytes(b"o")
    with ResumableOutput(tmp_path / "out", "job", resume=True) as output:
        assert (output.state, output.get_file("rows").tell()) == (None, 0)
