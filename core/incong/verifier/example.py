"""A training example for the cross-encoder."""

from dataclasses import dataclass

from incong.verifier.encoding import Span, TextPair


@dataclass(frozen=True, slots=True)
class Example:
    pair: TextPair
    classes: tuple[int, ...]
    """The correct classes of the pair's head. Several mean that any of them is correct."""
    claim_spans: tuple[Span, ...] | None = None
    """The hypothesis characters at issue; None where they are unknown."""
    evidence_span: Span | None = None
    """The premise sentence that decides the claim, where it is known."""
    kind: str = ""
