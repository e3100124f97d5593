"""The cross-encoder's inputs and outputs, shared by training and inference."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

type Span = tuple[int, int]
MAX_TOKENS = 448


class Head(IntEnum):
    """The question that a pair asks."""

    CLAIM = 0
    STANCE = 1
    PARAGRAPH = 2


SUPPORTED, CONTRADICTED, ABSENT = range(3)
ON_TOPIC, OFF_TOPIC = range(2)
HEAD_COLUMNS = {Head.CLAIM: slice(0, 3), Head.STANCE: slice(3, 7), Head.PARAGRAPH: slice(7, 9)}
"""Each head's columns in the logits. The stance columns follow `STANCES`."""
LOGIT_COUNT = 9
TOKEN_TYPE_COUNT = 4 * len(Head)


@dataclass(frozen=True, slots=True)
class TextPair:
    premise: str
    hypothesis: str
    head: Head = Head.CLAIM


@dataclass(slots=True)
class EncodedPair:
    token_ids: np.ndarray
    token_types: np.ndarray
    """4 * head + 2 * (the token is in the hypothesis) + (the other text has the token too)."""
    sides: np.ndarray
    """0 for the premise, 1 for the hypothesis, and -1 for special tokens."""
    offsets: np.ndarray
    """Each token's character span in its own text."""

    def mask_span(self, side: int, span: Span) -> np.ndarray:
        """Return a mask of the tokens of `side` that overlap the characters in `span`."""
        return (self.sides == side) & (self.offsets[:, 0] < span[1]) & (self.offsets[:, 1] > span[0])


@dataclass(slots=True)
class PairOutput:
    encoded: EncodedPair
    logits: np.ndarray
    """The logits of the pair's head."""
    token_logits: np.ndarray
    """For a hypothesis token, that it is at issue; for a premise token, that its sentence decides the claim."""


def configure_tokenizer(tokenizer: Any, max_tokens: int = MAX_TOKENS) -> Any:
    """Set up a `tokenizers.Tokenizer` for `encode_pair`, and return it."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def encode_pair(pair: TextPair, tokenizer: Any) -> EncodedPair:
    """Tokenise `pair`, and mark the tokens that its two texts share."""
    # Without its bracket, a "[SEP]" in a story is text.
    encoding = tokenizer.encode(pair.premise.replace("[", "("), pair.hypothesis.replace("[", "("))
    token_ids = np.array(encoding.ids, np.int64)
    sides = np.array([-1 if side is None else side for side in encoding.sequence_ids], np.int8)
    premise_ids, hypothesis_ids = (set(token_ids[sides == side].tolist()) for side in (0, 1))
    shared_ids = premise_ids & hypothesis_ids
    is_shared = np.array([token_id in shared_ids for token_id in encoding.ids])
    token_types = 4 * int(pair.head) + 2 * (sides == 1) + is_shared
    return EncodedPair(token_ids, token_types, sides, np.array(encoding.offsets, np.int32))
