"""Extract the fenced code blocks of a Markdown page, and the commands of its shell blocks."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

REPOSITORY_ROOT = Path(__file__).parents[2]
SCORE_TOLERANCE = 0.1
# One command: its continuation lines, its last line and, if it has one, its here-document.
_COMMAND = r"(?:.*\\\n)*(?:.*<<'?(?P<delimiter>\w+)'?.*\n(?s:.*?)^(?P=delimiter)$|.+)"
_SH_ENTRY = re.compile(rf"^(?!\s*#|\s*$)(?P<command>{_COMMAND})", re.MULTILINE)
_CONSOLE_ENTRY = re.compile(rf"^\$ (?P<command>{_COMMAND})\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)
_SCORE = r"(?<![\d.])[01]\.\d+"


@dataclass(frozen=True)
class CodeBlock:
    language: str
    source: str
    fence_line_number: int


@dataclass(frozen=True)
class ShellCommand:
    text: str
    expected_output: str | None = None


def read_code_blocks(page):
    """Return the fenced blocks of the Markdown file `page`, in order."""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [CodeBlock(token.info, token.content, token.map[0] + 1) for token in tokens if token.type == "fence"]


def split_commands(block):
    """Return the commands of an `sh` or `console` `block`. Only those of a `console` block have expected output."""
    pattern = {"sh": _SH_ENTRY, "console": _CONSOLE_ENTRY}[block.language]
    matches = pattern.finditer(block.source)
    commands = [ShellCommand(match["command"], match.groupdict().get("output")) for match in matches]
    assert commands, f"The {block.language} block has no command."
    return commands


def matches_output(expected, actual):
    """Return whether `actual` equals `expected`, where `...` is a wildcard and scores are within `SCORE_TOLERANCE`."""
    parts = re.split(rf"(\.\.\.|{_SCORE})", expected.strip())
    expected_scores = [float(part) for part in parts if re.fullmatch(_SCORE, part)]
    pattern = "".join(
        ".*?" if part == "..." else f"({_SCORE})" if re.fullmatch(_SCORE, part) else re.escape(part) for part in parts
    )
    match = re.fullmatch(pattern, actual.strip(), re.DOTALL)
    return match is not None and all(
        abs(float(actual_score) - expected_score) <= SCORE_TOLERANCE
        for actual_score, expected_score in zip(match.groups(), expected_scores, strict=True)
    )
