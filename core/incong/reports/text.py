"""The text report: each row's verdict, followed by its evidence."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from incong.reports.verdicts import (
    STATUS_MESSAGES,
    format_score,
    get_finding_title,
    get_row_notes,
    get_sentence_label,
    get_verdict,
)
from incong.results import CheckResult, CommentResult, Failure, Result, StanceResult, StyleResult
from incong.utils.escaping import format_single_line

_MAX_EXCERPT_LENGTH = 300
_COLOURS = {"bad": "red", "warn": "yellow", "neutral": "blue", "good": "green", "unjudged": "cyan", "error": "magenta"}


def render_text(results: Iterable[Result], colour: bool = False) -> bytes:
    """Return `results` as UTF-8 text, with ANSI styles if `colour` is true."""

    def apply_style(text: str, **style: Any) -> str:
        return click.style(text, **style) if colour else text

    lines = []
    for result in results:
        verdict, _ = get_verdict(result)
        label = verdict.label.upper() if verdict.tone in ("bad", "error") else verdict.label
        score, threshold = format_score(result)
        if score:
            label += f" ({score}, threshold {threshold})" if threshold else f" ({score})"
        label = apply_style(label, fg=_COLOURS[verdict.tone], bold=True)
        lines.append(f"{label}  {format_single_line(_get_subject(result))}")
        lines += [f"  {line}" for line in _format_evidence(result)]
        lines += [f"  Note: {format_single_line(note)}" for note in get_row_notes(result)]
        lines += [apply_style(f"  {' · '.join(_format_metadata(result))}", dim=True), ""]
    return "".join(f"{line}\n" for line in lines).encode()


def _get_subject(result: Any) -> str:
    if isinstance(result, Failure):
        return result.error
    return result.comment if isinstance(result, CommentResult) else result.headline


def _format_evidence(result: Result) -> Iterator[str]:
    match result:
        case CheckResult(status="ok"):
            yield from _format_findings(result)
        case CheckResult():
            yield STATUS_MESSAGES[result.status]
        case StanceResult():
            yield ", ".join(f"{stance} {probability:.2f}" for stance, probability in result.probabilities.items())
            yield from (f"> {format_single_line(sentence, _MAX_EXCERPT_LENGTH)}" for sentence in result.sentences)
        case StyleResult(sensational=True) if result.words:
            yield f"Words that raised the score: {', '.join(format_single_line(word.text) for word in result.words)}"
        case CommentResult() if result.reason:
            yield f"Reason: {format_single_line(result.reason)}"


def _format_findings(result: CheckResult) -> Iterator[str]:
    for finding in result.findings:
        yield f"{get_finding_title(finding)}: {format_single_line(finding.message)}"
        if finding.terms:
            yield f"  Headline terms: {format_single_line(', '.join(finding.terms))}"
        if finding.sentence:
            yield f"  {get_sentence_label(finding)}: {format_single_line(finding.sentence, 2 * _MAX_EXCERPT_LENGTH)}"
        for index in finding.paragraphs if finding.kind == "off_topic_paragraph" else ():
            paragraph = result.paragraphs[index]
            excerpt = format_single_line(paragraph.text, _MAX_EXCERPT_LENGTH)
            yield f"  Paragraph {index + 1} ({paragraph.score:.2f}): {excerpt}"


def _format_metadata(result: Any) -> Iterator[str]:
    yield f"id {format_single_line(result.id)}"
    yield result.code if isinstance(result, Failure) else f"model {format_single_line(result.model)}"
    if isinstance(result, CommentResult):
        yield f"spam score {result.spam_score:.2f}"
    if checks := getattr(result, "checks", None):
        yield f"checks: {format_single_line(', '.join(checks))}"
    for name, value in result.extra.items():
        if value is not None:
            yield f"{format_single_line(name)}: {format_single_line(value, _MAX_EXCERPT_LENGTH)}"
