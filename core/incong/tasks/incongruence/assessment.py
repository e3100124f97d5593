"""The calibrated scores of a batch of stories, from the graph model and the verifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from incong.models.estimator import Signals
from incong.models.storage import Model
from incong.preprocessing.story import Story
from incong.tasks.incongruence.calibration import CLAIM, Calibration, Evidence, combine_log_ratios, read_calibration
from incong.tasks.incongruence.verification import Verification, collect_features, revise_evidence, verify_articles
from incong.verifier.verifier import Verifier

_MIN_FINDING_FRACTION = 0.25
"""A kind is reported if it holds this fraction of the article's likelihood ratio."""
_ROUNDUP_EVIDENCE = -2.5


@dataclass(slots=True)
class Assessment:
    score: float
    evidence: dict[str, float]
    paragraph_scores: list[float]
    checks: list[str]
    signals: Signals
    verification: Verification | None
    calibration: Calibration

    def rank_kinds(self) -> list[tuple[str, float]]:
        """Return the kinds of finding that account for the score, each with its own score, the strongest first."""
        min_evidence = np.logaddexp.reduce(list(self.evidence.values())) + np.log(_MIN_FINDING_FRACTION)
        has_conflict = self.verification is not None and self.verification.verdict.conflict is not None
        return [
            (kind, float(self.calibration.compute_scores(np.array(value))))
            for kind, value in sorted(self.evidence.items(), key=lambda item: -item[1])
            if value >= min_evidence or (kind == CLAIM and has_conflict)
        ]


def assess_stories(stories: Sequence[Story], model: Model, verifier: Verifier | None) -> list[Assessment]:
    """Score `stories` with `model`, and with `verifier` if there is one."""
    calibration, articles = read_calibration(model.metadata), [story.article for story in stories]
    signals = model.estimator.predict(articles)
    evidence = calibration.compute_evidence(articles, signals)
    verifications: Sequence[Verification | None] = [None] * len(stories)
    verifier_checks = []
    if verifier:
        verifications = verified = verify_articles(articles, signals, evidence, model.estimator.language, verifier)
        evidence = revise_evidence(evidence, collect_features(evidence, verified), verifier.weights)
        verifier_checks = ["verifier", "entailment"] if verifier.is_deep else ["verifier"]
    _discount_roundups(evidence, stories, verifications)
    scores = calibration.compute_scores(combine_log_ratios(evidence)).tolist()
    logits = [() if signal.paragraphs is None else signal.paragraphs for signal in signals]
    paragraph_scores = iter(calibration.compute_paragraph_scores(np.concatenate(logits)).tolist())
    evidence_rows = np.column_stack(list(evidence.values())).tolist()
    assessments = []
    for index, story in enumerate(stories):
        story_scores = list(islice(paragraph_scores, len(logits[index])))
        kinds = [CLAIM] * bool(verifier) if story.roundup else evidence
        assessments.append(
            Assessment(
                scores[index],
                dict(zip(evidence, evidence_rows[index], strict=True)),
                [] if story.roundup else story_scores,
                [*kinds, *verifier_checks],
                signals[index],
                verifications[index],
                calibration,
            )
        )
    return assessments


def _discount_roundups(
    evidence: Evidence, stories: Sequence[Story], verifications: Sequence[Verification | None]
) -> None:
    """A round-up covers several stories, so only a contradiction of its headline counts against it."""
    for index, (story, verification) in enumerate(zip(stories, verifications, strict=True)):
        if story.roundup:
            is_contradicted = verification is not None and verification.verdict.relation == "contradicted"
            for position, (kind, values) in enumerate(evidence.items()):
                if not (is_contradicted and kind == CLAIM):
                    values[index] = -np.inf if position else _ROUNDUP_EVIDENCE
