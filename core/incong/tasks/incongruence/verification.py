"""The verifier's part in a check: it decides the claim, and gives a second opinion on the graph model's flags."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from incong.items import Article
from incong.models.estimator import Signals
from incong.tasks.incongruence.calibration import CLAIM, OFF_TOPIC, UNRELATED, Evidence
from incong.text.language import Language
from incong.verifier.claims import ClaimVerdict, verify_headlines
from incong.verifier.pairs import build_paragraph_pair
from incong.verifier.verifier import Verifier, VerifierWeights

NUMBER_CONFLICT_EVIDENCE = 5.0
"""The least evidence for a number that the story gives otherwise. It is above any calibrated threshold."""
_NO_OVERLAP_EVIDENCE = 3.0
"""The least evidence for a headline that shares no term with its story, which none of 1,700 real ones did."""
_PARAPHRASE_LOG_ODDS = -2.0
"""Below this the verifier is sure that such a headline is a paraphrase."""
_SECOND_OPINION_PARAGRAPHS = 2
_NEUTRAL_EVIDENCE = -3.0
"""Stands in for a kind of finding that the architecture does not predict."""


@dataclass
class Verification:
    verdict: ClaimVerdict
    paragraph_logits: dict[int, float]
    """For each paragraph that got a second opinion, the log odds that it is off topic."""


def verify_articles(
    articles: Sequence[Article], signals: Sequence[Signals], evidence: Evidence, language: Language, verifier: Verifier
) -> list[Verification]:
    """Run `verifier` on each headline, and on the most suspect paragraphs of articles with off-topic `evidence`."""
    gate = verifier.weights.paragraph.get("gate", np.inf)
    suspects: list[list[int]] = [[] for _ in articles]
    for position in np.flatnonzero(evidence[OFF_TOPIC] > gate).tolist() if OFF_TOPIC in evidence else ():
        if (logits := signals[position].paragraphs) is not None and len(logits) > 1:
            suspects[position] = np.argsort(np.negative(logits), kind="stable")[:_SECOND_OPINION_PARAGRAPHS].tolist()
    pairs = [
        build_paragraph_pair(article.headline, article.paragraphs, index, language)
        for article, indices in zip(articles, suspects, strict=True)
        for index in indices
    ]
    log_odds = (float(output.logits[1] - output.logits[0]) for output in verifier.encoder.predict(pairs))
    return [
        Verification(verdict, dict(zip(indices, islice(log_odds, len(indices)), strict=True)))
        for verdict, indices in zip(verify_headlines(articles, language, verifier.encoder), suspects, strict=True)
    ]


def collect_features(evidence: Evidence, verifications: Sequence[Verification]) -> dict[str, np.ndarray]:
    """Return the named inputs of `VerifierWeights`, with one value for each article."""
    rows = [verification.verdict.get_features() for verification in verifications]
    features: dict[str, np.ndarray] = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    features |= {
        kind: evidence.get(kind, np.full(len(rows), _NEUTRAL_EVIDENCE)) for kind in (OFF_TOPIC, UNRELATED, CLAIM)
    }
    features["paragraph"] = np.array([max(item.paragraph_logits.values(), default=np.nan) for item in verifications])
    features["number_conflict"] = np.array([item.verdict.conflict is not None for item in verifications])
    features["has_overlap"] = np.array([item.verdict.has_overlap for item in verifications])
    return features | {"bias": np.ones(len(rows))}


def revise_evidence(evidence: Evidence, features: Mapping[str, np.ndarray], weights: VerifierWeights) -> Evidence:
    """Return the graph model's `evidence`, revised by the verifier's `features`."""

    def apply_weights(coefficients: Mapping[str, float]) -> np.ndarray:
        return np.sum([coefficient * features[name] for name, coefficient in coefficients.items()], axis=0)

    revised = evidence | {CLAIM: apply_weights(weights.claim)}
    if weights.unrelated and UNRELATED in evidence:
        revised[UNRELATED] = apply_weights(weights.unrelated)
    if weights.paragraph and OFF_TOPIC in evidence:
        # A rejected paragraph falls to the gate and no further, so it still ranks above articles below the gate.
        opinion = weights.paragraph["slope"] * features["paragraph"] + weights.paragraph["bias"]
        adjusted = np.maximum(weights.paragraph["gate"], evidence[OFF_TOPIC] + opinion)
        revised[OFF_TOPIC] = np.where(np.isnan(opinion), evidence[OFF_TOPIC], adjusted)
    revised = {kind: values + weights.offset for kind, values in revised.items()}
    revised[CLAIM] = np.maximum(
        revised[CLAIM], np.where(features["number_conflict"], NUMBER_CONFLICT_EVIDENCE, -np.inf)
    )
    if UNRELATED in revised:
        is_unrelated = ~features["has_overlap"] & (features["unsupported"] > _PARAPHRASE_LOG_ODDS)
        revised[UNRELATED] = np.maximum(revised[UNRELATED], np.where(is_unrelated, _NO_OVERLAP_EVIDENCE, -np.inf))
    return revised
