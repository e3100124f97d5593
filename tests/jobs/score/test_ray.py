import os
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
import toy
from corpus import create_corpus

LOOPBACK_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this is what keeps Ray on 127.0.0.1 on every system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


@pytest.fixture(scope="module")
def cluster():
    with (
        mock.patch.dict(os.environ, LOOPBACK_ONLY, PYTHONPATH=str(Path(toy.__file__).parent)),
        tempfile.TemporaryDirectory(
            prefix="ray", ignore_cleanup_errors=True
        ) as directory,  # Socket paths must be short.
    ):
        command = [sys.executable, Path(__file__).with_name("ray_head.py"), directory]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address


def test_ray_output_equals_serial_output_after_worker_kill(cluster, gate, start_job, write_articles, tmp_path):
    rows = list(toy.articles(200, wait_at=90))
    for shard, (first, last) in enumerate([(0, 70), (70, 71), (71, 71), (71, 150), (150, 200)]):
        write_articles(rows[first:last], f"shards/{shard}.jsonl")
    (tmp_path / "shards/2-unreadable.csv").write_text("name,age\nAda,36\n")

    # The job starts locally and is killed, so that Ray resumes it in the middle of a shard.
    killed_job = start_job("shards", "-o", "ray.txt", "--workers", 1, cwd=tmp_path)
    gate.wait_until_blocked()
    killed_job.kill()
    killed_job.wait()
    gate.reached_path.unlink()
    assert (tmp_path / ".ray.txt.partial/checkpoint.json").exists()

    job = start_job("shards", "-o", "ray.txt", "--resume", "--ray", cluster, cwd=tmp_path)
    worker_pid = gate.wait_until_blocked()
    assert worker_pid != job.pid
    os.kill(worker_pid, signal.SIGKILL)
    gate.open()
    _, stderr = job.communicate(timeout=200)
    expected = start_job("shards", "--workers", 1, cwd=tmp_path).communicate()[0]

    assert job.returncode == 1, stderr
    assert (tmp_path / "ray.txt").read_bytes() == expected
    assert b"of 196 articles" in expected
    assert expected.endswith(stderr)


def test_generate_on_ray_equals_serial_output(cluster, spawn, write_articles, tmp_path):
    path = write_articles(create_corpus("en", 120))
    for name, flags in (("serial", ("--workers", 1)), ("ray", ("--ray", cluster))):
        process = spawn("generate", path, "--lang", "en", "-o", tmp_path / name, *flags)
        assert process.returncode == 0, process.stderr
    expected, actual = (
        {file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in ("serial", "ray")
    )
    assert expected["train.jsonl"]
    assert actual == expected


def test_unreachable_address_is_reported(write_articles):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = toy.invoke(write_articles(toy.articles(1)), "--ray", f"127.0.0.1:{closed.getsockname()[1]}")
    assert result.exit_code == 2
    assert "Cannot connect" in result.stderr


def test_ray_cannot_read_standard_input():
    assert "only files and directories" in toy.invoke("-", "--ray", "auto", input="").stderr
