import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import toy


@pytest.fixture
def write_articles(tmp_path):
    def write_rows(rows, name="in.jsonl"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    return write_rows


@pytest.fixture
def start_job():
    """Start the toy command line in its own process group, as a shell does."""
    processes = []

    def start_process(*args, **kwargs):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, toy.__file__, "check", *map(str, args)]
        processes.append(subprocess.Popen(command, start_new_session=True, **pipes | kwargs))
        return processes[-1]

    yield start_process
    for process in processes:
        with process:
            process.kill()


class Gate:
    """Blocks a job at the row whose headline is "Wait"."""

    def __init__(self, path):
        self.path, self.reached_path = path, Path(f"{path}.reached")
        path.touch()

    def wait_until_blocked(self, condition=lambda: True):
        """Return the id of the blocked process, once `condition` also holds."""
        deadline = time.monotonic() + 200
        while not (self.reached_path.exists() and condition()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return int(self.reached_path.read_text())

    def open(self):
        self.path.unlink(missing_ok=True)


@pytest.fixture
def gate(tmp_path_factory, monkeypatch):
    gate = Gate(tmp_path_factory.mktemp("gate") / "closed")
    monkeypatch.setenv("TOY_GATE", str(gate.path))
    yield gate
    gate.open()
