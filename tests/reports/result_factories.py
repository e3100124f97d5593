"""Results with default field values, and a helper that renders them as a job does."""

import io
from itertools import batched

from incong.jobs.write_report import write_stream
from incong.reports.report import Report
from incong.results import (
    CheckResult,
    CommentResult,
    Failure,
    Finding,
    ParagraphScore,
    StanceResult,
    StyleResult,
    WordWeight,
)

_DEFAULTS = {"id": 1, "lang": "en", "model": "en"}
MARKUP = '<script>document.title="x"</script><img src=x onerror=alert(1)>"\' <details> {{ 7 * 7 }} &amp;'


def create_check_result(headline="Fares double", score=0.1, paragraphs=(("One.", 0.1),), **fields):
    defaults = {"status": "ok", "findings": [], "checks": ["topic", "claims"], "notes": [], "false_alarm_rate": 0.04}
    defaults |= {"threshold": 0.5, "incongruent": score >= 0.5}
    paragraph_scores = [ParagraphScore(*paragraph) for paragraph in paragraphs]
    return CheckResult(headline=headline, score=score, paragraphs=paragraph_scores, **_DEFAULTS | defaults | fields)


def create_stance_result(stance, probability, headline="Fares double", **fields):
    probabilities = dict.fromkeys(("agree", "disagree", "discuss", "unrelated"), round((1 - probability) / 3, 4))
    probabilities[stance] = probability
    return StanceResult(headline=headline, stance=stance, probabilities=probabilities, **_DEFAULTS | fields)


def create_style_result(headline, score, **fields):
    return StyleResult(headline=headline, score=score, sensational=score > 0.5, **_DEFAULTS | fields)


def create_comment_result(comment, score, category, **fields):
    defaults = {"post_id": None, "off_topic": category in ("off_topic", "spam")}
    return CommentResult(comment=comment, score=score, category=category, **_DEFAULTS | defaults | fields)


def render_bytes(results, task="incongruence", batch_size=2, **options):
    report, output = Report(task, **options), io.BytesIO()
    write_stream(lambda skipped: (report.render_chunk(batch) for batch in batched(results, batch_size)), report, output)
    return output.getvalue()


def render_report(results, task="incongruence", **options):
    return render_bytes(results, task, **options).decode()


FAILURE = Failure(id=9, error="The body is empty.", code="empty_body")
FLAGGED = create_check_result(
    "In 2050 a fire injures 50 workers",
    0.93,
    [("It was night. The fire injured 5 workers.", 0.05), ("Buy a sofa.", 0.97), ("It is out.", 0.3)],
    findings=[
        Finding("off_topic_paragraph", 0.97, "Paragraph 2 is about something else.", [1]),
        Finding("unsupported_claim", 0.8, "50 against 5.", [0], ["50"], "The fire injured 5 workers.", "contradicted"),
    ],
    notes=["The headline is sensational."],
)
STANCE = create_stance_result("disagree", 0.7, sentences=["It is false."])
STYLE = create_style_result("Shocking fares", 0.9, words=[WordWeight("Shocking", 0, 8, 1.5)])
SPAM = create_comment_result("Buy now", 0.8, "spam", reason="It advertises a link.", spam_score=0.91)
MARKUP_RESULTS = [
    create_check_result(MARKUP, 0.9, [(MARKUP, 0.9)], id=MARKUP, lang=MARKUP, model=MARKUP, notes=[MARKUP], checks=[MARKUP], extra={MARKUP: [MARKUP]}, origin={"file": MARKUP}, findings=[Finding("unsupported_claim", 0.9, MARKUP, [0], ["script"], MARKUP)]),
    create_stance_result("agree", 0.9, MARKUP, sentences=[MARKUP]),
    create_style_result(MARKUP, 0.9, words=[WordWeight("scr", 1, 4, 1.0)]),
    create_comment_result(MARKUP, 0.9, "spam", post_id=MARKUP, reason=MARKUP, notes=[MARKUP]),
    Failure(id=MARKUP, error=MARKUP, code=MARKUP),
]  # fmt: skip
