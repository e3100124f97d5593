"""Training examples for the verifier, from labelled articles and by rule from a plain corpus."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from incong.generation.headline_edits import HeadlinePerturber
from incong.generation.role_edits import perturb_roles
from incong.items import ABSENT_KINDS, AGREE, CONTRADICTED_KINDS, DISAGREE, DISCUSS, Article
from incong.text.language import Language
from incong.verifier.encoding import ABSENT, CONTRADICTED, OFF_TOPIC, ON_TOPIC, SUPPORTED, Head, Span
from incong.verifier.evidence import EVIDENCE_PARAGRAPHS, Sentence, StoryIndex
from incong.verifier.example import Example
from incong.verifier.pairs import ClaimPair, build_claim_pair, build_paragraph_pair, join_evidence, normalize_text

_FRAME_STANCES = {"confirmed": AGREE, "debunked": DISAGREE, "unconfirmed": DISCUSS}
_FRAME_RATE = 0.05
_REWORDING_RATE = 0.25
_SHORT_EVIDENCE_RATE = 0.3


def get_claim_classes(label: int | None, kind: str | None) -> tuple[int, ...]:
    """Return the claim classes that are correct for a headline with this `label` and `kind`."""
    if not label:
        return (SUPPORTED,)
    if kind in CONTRADICTED_KINDS:
        return (CONTRADICTED,)
    return (ABSENT,) if kind in ABSENT_KINDS else (CONTRADICTED, ABSENT)


def create_claim_example(
    claim: ClaimPair, label: int | None, kind: str, spans: Sequence[Span] | None = None
) -> Example:
    """Label `claim`. `spans` are its characters at issue; a supported claim has none."""
    claim_spans = () if not label else None if spans is None else tuple(spans)
    return Example(claim.pair, get_claim_classes(label, kind), claim_spans, kind=kind)


def find_changed_span(original: str, edited: str) -> Span:
    """Return the span of `edited` that differs from `original`. For a deletion, it is the text that follows."""
    start = len(os.path.commonprefix([original, edited]))  # noqa: RUF071
    suffix_length = len(os.path.commonprefix([original[start:][::-1], edited[start:][::-1]]))  # noqa: RUF071
    return start, max(len(edited) - suffix_length, start + 2)


@dataclass
class ExampleBuilder:
    language: Language
    rng: Random

    def convert_labelled(self, article: Article) -> Iterator[Example]:
        """Yield the examples that the labels of `article` give: for two of its paragraphs, or for its headline."""
        labels = article.paragraph_labels or ()
        if not any(labels):
            claim = build_claim_pair(article.headline, StoryIndex(article.paragraphs, self.language))
            yield create_claim_example(claim, article.label, article.kind or "labelled")
            return
        for topic in (ON_TOPIC, OFF_TOPIC):
            if indices := [index for index, label in enumerate(labels) if label == topic]:
                pair = build_paragraph_pair(
                    article.headline, article.paragraphs, self.rng.choice(indices), self.language
                )
                yield Example(pair, (topic,), kind=article.kind if topic and article.kind else "intact")

    def generate(self, article: Article, donor: Article) -> Iterator[Example]:
        """Yield `article` under its own headline and under edited ones. `donor` supplies wrong names."""
        index = StoryIndex(article.paragraphs, self.language)
        perturber = HeadlinePerturber(article, self.language, self.rng)
        yield create_claim_example(build_claim_pair(article.headline, index), 0, "intact")
        if self.rng.random() < _REWORDING_RATE and (headline := perturber.reword_headline()):
            yield create_claim_example(build_claim_pair(headline, index), 0, "reworded")
        original = normalize_text(article.headline, self.language)
        for kind, headline in filter(
            None, (perturber.falsify_headline(donor), perturb_roles(article, self.language, self.rng))
        ):
            budget = 1 if self.rng.random() < _SHORT_EVIDENCE_RATE else EVIDENCE_PARAGRAPHS
            span = find_changed_span(original, normalize_text(headline, self.language))
            yield create_claim_example(build_claim_pair(headline, index, budget), 1, kind, [span])
            if budget == 1:  # Otherwise short evidence would predict the label.
                yield create_claim_example(build_claim_pair(article.headline, index, budget), 0, "intact")
        if self.rng.random() < _FRAME_RATE:
            yield from self.frame_claim(article.headline)

    def frame_claim(self, headline: str) -> Iterator[Example]:
        """Yield `headline` over a story from `claim_frames.txt` that confirms it, debunks it or only relays it."""
        frames = [line.split("|") for line in self.language.read_data_lines("claim_frames")]
        for kind, frame in self.rng.sample(frames, min(2, len(frames))):
            claim = join_evidence(headline, [Sentence(0, frame.replace("{}", headline))], self.language)
            yield create_claim_example(claim, kind != "confirmed", kind)
            yield Example(replace(claim.pair, head=Head.STANCE), (_FRAME_STANCES[kind],), kind=kind)
