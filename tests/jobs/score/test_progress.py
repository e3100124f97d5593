import os
import pty
import re
import sys
from contextlib import suppress
from subprocess import Popen

import pytest
import toy

RUN_WITHOUT_THROTTLING = "import toy; from incong.utils import progress; progress._REFRESH_SECONDS = 0; toy.Overlap.batch_size = {}; toy.main()"


def run_on_terminal(batch_size, *args):
    """Return all that the toy command writes to a pseudo-terminal."""
    controller, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", RUN_WITHOUT_THROTTLING.format(batch_size), "check", *args]
    content = b""
    with Popen(command, stdout=terminal, stderr=terminal, env=environment), suppress(OSError):
        os.close(terminal)
        while data := os.read(controller, 65536):  # Linux raises EIO once the command has exited.
            content += data
    os.close(controller)
    return content.decode()


def get_visible_text(content):
    """Apply the control sequences with which rich erases its bars."""
    lines = [""]
    for token in re.findall(r"\x1b\[[?\d;]*[A-Za-z]|[^\r]", content):
        if token == "\n":
            lines.append("")
        elif token == "\x1b[1A":
            lines.pop()
        elif token == "\x1b[2K":
            lines[-1] = ""
        elif len(token) == 1:
            lines[-1] += token
    return "\n".join(lines)


@pytest.mark.parametrize(("row_count", "batch_size"), [(40, 4), (1500, 64)])
def test_terminal_shows_count_and_time_left_and_keeps_every_report_line(write_articles, row_count, batch_size):
    path = write_articles(toy.articles(row_count))
    content = run_on_terminal(batch_size, path)
    assert re.search(rf"{5 * batch_size}/{row_count}.*\d:\d\d:\d\d\S* left", content)
    assert get_visible_text(content) == toy.invoke(path).stdout
