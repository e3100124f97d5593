"""Verification of a headline: how far its story supports it, and where it does not."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from incong.items import Article
from incong.results import Relation
from incong.text.language import Language
from incong.text.spans import Spans
from incong.verifier.cross_encoder import CrossEncoder
from incong.verifier.encoding import ABSENT, CONTRADICTED, SUPPORTED, PairOutput
from incong.verifier.evidence import Sentence, StoryIndex
from incong.verifier.number_rule import NumberConflict, check_numbers
from incong.verifier.pairs import ClaimPair, build_claim_pair, normalize_text, split_claims

_MIN_TERM_PROBABILITY_RATIO = 0.6
"""A word is at issue if its probability is at least this fraction of the most probable word's."""


@dataclass
class ClaimVerdict:
    """The cross-encoder's output for one claim: a headline, or one sentence of a long one."""

    claim: Spans
    pair: ClaimPair
    output: PairOutput
    conflict: NumberConflict | None = None
    has_overlap: bool = True
    """Whether the story shares a term with the whole headline."""
    logits: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.logits = self.output.logits

    @property
    def log_odds(self) -> float:
        """That the story does not support the claim."""
        return _compute_log_odds(self.logits)

    @property
    def relation(self) -> Relation:
        is_contradicted = self.has_overlap and self.logits[CONTRADICTED] > self.logits[ABSENT]
        return "contradicted" if self.conflict or is_contradicted else "absent"

    def get_features(self) -> dict[str, float]:
        """Return the named inputs of `VerifierWeights`."""
        supported, contradicted, absent = self.logits.tolist()
        return {
            "unsupported": self.log_odds,
            "contradicted": contradicted - float(np.logaddexp(supported, absent)),
            "absent": absent - float(np.logaddexp(supported, contradicted)),
        }

    def find_terms(self) -> list[str]:
        """Return the phrases at issue, as the headline spells them."""
        spans = [span for span in self.claim.word_spans if self.claim.normalized[slice(*span)][:1].isalnum()]
        masks = [self.output.encoded.mask_span(1, span) for span in spans]
        logits = np.array([self.output.token_logits[mask].max(initial=-np.inf) for mask in masks])
        probabilities = np.exp(-np.logaddexp(0, -logits))
        is_at_issue = probabilities >= _MIN_TERM_PROBABILITY_RATIO * probabilities.max(initial=0)
        phrases: list[tuple[int, int]] = []
        for index in np.flatnonzero(is_at_issue).tolist():
            start = phrases.pop()[0] if index and is_at_issue[index - 1] else spans[index][0]
            phrases.append((start, spans[index][1]))
        return [self.claim.get_original_text(*phrase) for phrase in phrases]

    def find_sentence(self) -> Sentence:
        """Return the evidence sentence that decides the claim."""
        masks = [self.output.encoded.mask_span(0, span) for span in self.pair.sentence_spans]
        means = [self.output.token_logits[mask].mean() if mask.any() else -np.inf for mask in masks]
        return self.conflict.sentence if self.conflict else self.pair.sentences[int(np.argmax(means))]


def verify_headlines(articles: Sequence[Article], language: Language, encoder: CrossEncoder) -> list[ClaimVerdict]:
    """Return, for each of `articles`, the verdict on the least supported claim of its headline."""
    requests = []
    for position, article in enumerate(articles):
        index = StoryIndex(article.paragraphs, language)
        has_overlap = index.has_overlap(article.headline)
        for claim in split_claims(article.headline, language):
            normalized = normalize_text(claim, language)
            check = check_numbers(normalized, index)
            # The cross-encoder cannot add, so a sum is supported if the claim holds for each addend.
            addend_claims = [
                normalized[: total.start] + addend.text[addend.start : addend.end] + normalized[total.end :]
                for total, addends in check.sums[:1]
                for addend in addends
            ]
            pairs = [build_claim_pair(text, index) for text in (claim, *addend_claims)]
            requests.append((position, claim, check.conflict, has_overlap, pairs))
    outputs = iter(encoder.predict([pair.pair for *_, pairs in requests for pair in pairs]))
    verdicts: list[list[ClaimVerdict]] = [[] for _ in articles]
    for position, claim, conflict, has_overlap, pairs in requests:
        verdict = ClaimVerdict(Spans(claim, language), pairs[0], next(outputs), conflict, has_overlap)
        if addend_logits := [output.logits for output in islice(outputs, len(pairs) - 1)]:
            verdict.logits = min(verdict.logits, max(addend_logits, key=_compute_log_odds), key=_compute_log_odds)
        verdicts[position].append(verdict)
    return [max(group, key=lambda verdict: (verdict.conflict is not None, verdict.log_odds)) for group in verdicts]


def _compute_log_odds(logits: np.ndarray) -> float:
    return float(np.logaddexp(logits[CONTRADICTED], logits[ABSENT]) - logits[SUPPORTED])
