"""The real command line around a scorer that needs no model, for tests of reading, reporting and job control.

A paragraph is off topic when it shares no word with the headline. Run it as `python toy.py check ...`.
"""

import os
import threading
import time
from functools import partial
from pathlib import Path

import click

from incong.cli import Commands
from incong.cli.scoring import add_scoring_options, run_scoring_job
from incong.items import Article
from incong.preprocessing.articles import get_text_field
from incong.readers.schema import ARTICLES
from incong.results import CheckResult, Finding, ParagraphScore
from incong.tasks.scorer import Scorer


class Overlap(Scorer):
    task, schema, batch_size = "incongruence", ARTICLES, 8

    def __init__(self, gate_path=None):
        self.model, self.gate_path = None, gate_path
        self.lock = threading.Lock()  # Real models have one, and pickle rejects it.

    def get_model(self, lang):
        return None

    def parse(self, row):
        paragraphs = row.get("paragraphs") or get_text_field(row, "body").splitlines()
        return Article(get_text_field(row, "headline"), [text for text in paragraphs if text], "en", row["id"])

    def score(self, model, items):
        if self.gate_path and any(item.headline == "Wait" for item in items):
            self._wait_for_gate()
        return [self._score_article(item) for item in items]

    def _wait_for_gate(self):
        """Record this process's id, then block for as long as the gate file exists."""
        Path(f"{self.gate_path}.new").write_text(str(os.getpid()))
        Path(f"{self.gate_path}.new").replace(f"{self.gate_path}.reached")
        for _ in range(6000):
            if not Path(self.gate_path).exists():
                return
            time.sleep(0.02)

    def _score_article(self, article):
        words = set(article.headline.lower().split())
        scores = [round(1 / (1 + 2 * len(words & set(text.lower().split()))), 3) for text in article.paragraphs]
        off_topic_indices = [index for index, score in enumerate(scores) if score == 1]
        has_story = len(" ".join(article.paragraphs)) > 10
        is_flagged = has_story and bool(off_topic_indices)
        return CheckResult(
            id=article.id,
            lang="en",
            model="toy",
            headline=article.headline,
            score=max(scores),
            incongruent=is_flagged,
            status="ok" if has_story else "too_short",
            paragraphs=list(map(ParagraphScore, article.paragraphs, scores, strict=True)),
            findings=[Finding("off_topic_paragraph", 1.0, "It shares no word.", off_topic_indices)] * is_flagged,
            checks=["overlap"],
            notes=[],
            false_alarm_rate=0.05,
        )


def write_ids(results, stream):
    stream.write(" ".join(str(result.id) for result in results).encode())


@click.command()
@partial(add_scoring_options, ids=write_ids)
@click.option("--bodies")
def check(inputs, lang, model, bodies, **job_options):
    run_scoring_job(Overlap(os.environ.get("TOY_GATE")), inputs, **job_options)


class ToyCommands(Commands):
    def get_command(self, ctx, name):
        return check


main = ToyCommands()


def invoke(*args, **kwargs):
    from click.testing import CliRunner

    return CliRunner().invoke(main, ["check", *map(str, args)], catch_exceptions=False, **kwargs)


def articles(count, wait_at=None):
    """Every third has an off-topic paragraph, and every fiftieth an empty body. Row `wait_at` blocks at the gate."""
    for number in range(1, count + 1):
        last_paragraph = "The choir sang." if number % 3 == 0 else f"Fares on route {number} rise in May."
        body = "" if number % 50 == 0 else f"Ferry fares will double.\n{last_paragraph}"
        yield {"headline": "Wait" if number == wait_at else f"Ferry fares double on route {number}", "body": body}


if __name__ == "__main__":
    import toy

    from incong.utils import resumable_output

    resumable_output.CHECKPOINT_SECONDS = 0
    toy.main()
