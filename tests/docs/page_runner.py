"""Execute the code blocks of one Markdown page, in order, in the working directory."""

import doctest
import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import sysconfig
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import httpx2
from click.testing import CliRunner
from docs.code_blocks import matches_output, read_code_blocks, split_commands
from docs.skipped_commands import is_skipped

from incong.cli import main

DOCUMENTED_SERVER_URL = "http://127.0.0.1:8000"
TIMEOUT_SECONDS = 300


def run_page(page):
    """Execute the blocks of `page`. Raise an `ExceptionGroup` of their errors, each noting its block's location."""
    errors = []
    with ExitStack() as exit_stack:
        runner = _PageRunner(page, exit_stack)
        for block in read_code_blocks(page):
            try:
                runner.run_block(block)
            except Exception as error:
                error.add_note(f"In the code block at {page}:{block.fence_line_number}")
                errors.append(error)
    if errors:
        raise ExceptionGroup(f"Code blocks of {page.name} failed", errors)


def run_doctest(test):
    """Run the `doctest.DocTest` `test`, and fail with doctest's report if an example fails."""
    report = []
    results = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(
        test, out=report.append, clear_globs=False
    )
    assert results.failed == 0, "".join(report)


class _PageRunner:
    def __init__(self, page, exit_stack):
        self.page, self.exit_stack = page, exit_stack
        self.namespace = {"__name__": "__main__"}
        self.server_url = None

    def run_block(self, block):
        match block.language:
            case "sh" | "console":
                for command in split_commands(block):
                    self._run_command(command)
            case "python":
                self._run_python(block)
            case "toml":
                tomllib.loads(block.source)
            case "json":
                json.loads(block.source)
            case language:
                assert language in ("", "text"), f"Unsupported block language {language!r}: use sh, console or python."

    def _run_python(self, block):
        if re.search(r"^>>> ", block.source, re.MULTILINE):
            parser = doctest.DocTestParser()
            test = parser.get_doctest(block.source, {}, self.page.name, str(self.page), block.fence_line_number)
            test.globs = self.namespace
            run_doctest(test)
            return
        # The padding makes a traceback's line numbers those of the page.
        code = compile("\n" * block.fence_line_number + block.source, self.page, "exec")
        is_file_listing = re.match(r"# \S+\.py\n", block.source)
        if not is_file_listing:
            exec(code, self.namespace)

    def _run_command(self, command):
        tokens = _split_tokens(command.text)
        if is_skipped(tokens):
            if "incong" in tokens:
                _parse_arguments(tokens[tokens.index("incong") + 1 :])
            return
        if tokens[:2] == ["incong", "serve"]:
            self.server_url = self.exit_stack.enter_context(_start_server(_expand_arguments(command.text)[1:]))
            return
        for url in re.findall(r"https?://[^/\s'\"]+", " ".join(tokens)):
            assert self.server_url and url == DOCUMENTED_SERVER_URL, f"{url} is not a server that this page started."
        text = command.text.replace(DOCUMENTED_SERVER_URL, self.server_url) if self.server_url else command.text
        has_shell_operator = any(re.fullmatch(r"[|&;<>()]+", token) for token in tokens)
        if tokens[0] == "incong" and not has_shell_operator:
            # A subprocess for each command would spend most of its time on imports.
            result = CliRunner().invoke(main, _expand_arguments(text)[1:], prog_name="incong", catch_exceptions=False)
            exit_status, output = result.exit_code, result.output
        else:
            exit_status, output = _run_bash(text)
        assert exit_status == 0, f"`{text}` exited with status {exit_status}:\n{output}"
        for option, value in itertools.pairwise(tokens):
            assert option not in ("-o", "--plots") or Path(value).exists(), f"`{text}` did not create {value}."
        if command.expected_output is not None:
            assert matches_output(command.expected_output, output), f"`{text}` printed other output:\n{output}"


def _split_tokens(command_text):
    """Return the words and shell operators of `command_text`, without its comment or here-document."""
    lexer = shlex.shlex(command_text.replace("\\\n", "").splitlines()[0], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def _expand_arguments(command_text):
    """Return the arguments of the simple command `command_text` after Bash's quote removal and globbing."""
    exit_status, output = _run_bash(rf"printf '%s\0' {command_text}")
    assert exit_status == 0, output
    return output.split("\0")[:-1]


def _parse_arguments(arguments):
    """Raise `click.UsageError` unless `incong` accepts `arguments`. The command is not invoked."""
    name, command = "incong", main
    while isinstance(command, click.Group) and arguments:
        name, command, arguments = command.resolve_command(click.Context(command), arguments)
    command.make_context(name, arguments).close()


def _run_bash(script):
    """Run `script`, and return its exit status and its combined standard output and standard error."""
    # Without --fail-with-body, curl exits with status 0 on an HTTP error.
    curl_function = "curl() { command curl --disable --fail-with-body --noproxy '*' \"$@\"; }"
    process = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", f"{curl_function}\n{script}"],
        env=os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=TIMEOUT_SECONDS,
    )
    return process.returncode, process.stdout


@contextmanager
def _start_server(arguments):
    """Run `incong` with `arguments` on a free loopback port, and yield its URL once it has served its page."""
    command = [sys.executable, "-m", "incong", *arguments, "--host", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            log = ""
            while not (match := re.search(r"Serving on (http://[\d.:]+)", log)):
                line = process.stderr.readline()
                assert line, f"`incong serve` exited during start-up:\n{log}"
                log += line
            httpx2.get(match[1], timeout=TIMEOUT_SECONDS, trust_env=False).raise_for_status()
            yield match[1]
        finally:
            process.send_signal(signal.SIGINT)
            _, shutdown_log = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 0, shutdown_log
