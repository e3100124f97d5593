"""A graded spam score: the log-odds of a text classifier, plus a weight for each piece of structural evidence.

A plugin's `comment_spam` has patterns that are spam by themselves, and `comment_selling` has patterns that are only
evidence. Every plugin's patterns apply under every post. `scripts/build_spam_classifier.py` trains the classifier.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from incong.features.sentence_encoder import load_sentence_encoder
from incong.items import Comment, Post
from incong.models.comments.text_normalization import normalize_any_language
from incong.plugins.registry import get_registry
from incong.tasks.comments.markup import find_links, strip_markup

CLASSIFIER_PATH = Path(__file__).with_name("spam_classifier.safetensors")
SPAM_THRESHOLD = 0.5
NORM_OFFSET = LENGTH_OFFSET = 4
"""Added to the divisors of the classifier's features, so that a very short text has a small effect."""
_LATIN_LETTER = re.compile("[a-z]")
_CONTACT = re.compile(
    r"[+0](?<![\d.,].)\d(?:[ ().-]{0,2}\d){8,12}(?!\d)|\b01[\dx*-]{9,11}"
    r"|(?<![a-z])(?:whats ?app|telegram|wechat|viber|line ?id|vx|wx|qq)(?: ?id)?"
    r"[^\w\n]{0,3}(?:@|[:：] ?[a-z0-9_]{4}|[a-z_]*\d{4})"
    r"|\b(?:t|wa)\.me/|[a-z0-9]@[a-z0-9-]{1,63}\.[a-z]{2}"
)
_TEXT_LOGIT_RANGE = (-4.5, 5.0)
_UNKNOWN_TEXT_LOGIT = -2.0
"""For a comment with no words, or in a language that the classifier does not know."""
_MAX_ADDED_TOKENS = 8
_MIN_TITLE_COVERAGE = 0.7


@dataclass(frozen=True)
class SpamEvidence:
    log_odds: float
    description: str


_PROMOTION = SpamEvidence(8, "promotes its author or an offer")
_TITLE_AND_LINK = SpamEvidence(8, "repeats the post's title and adds a link")
_LINK = SpamEvidence(3, "has a link")
_CONTACT_DETAILS = SpamEvidence(3.5, "gives contact details")
_SALES_PHRASE = SpamEvidence(2.5, "uses a sales phrase")


@dataclass(frozen=True)
class SpamAssessment:
    score: float
    reason: str


class _PatternSet:
    """The patterns of one data file in all plugins. ASCII and other patterns are searched separately, for speed."""

    def __init__(self, name: str) -> None:
        patterns = [
            language.normalize(line)
            for language in get_registry().languages.values()
            for line in language.read_data_lines(name)
            if line.strip()
        ]
        self._ascii_pattern, self._other_pattern = (
            re.compile("|".join(pattern for pattern in patterns if pattern.isascii() == is_ascii) or "(?!)")
            for is_ascii in (True, False)
        )

    def matches_text(self, text: str) -> bool:
        ascii_match = _LATIN_LETTER.search(text) and self._ascii_pattern.search(text)
        return bool(ascii_match or (not text.isascii() and self._other_pattern.search(text)))


_load_pattern_set = cache(_PatternSet)


@cache
def _load_classifier() -> dict[str, np.ndarray]:
    return {name: array.astype(np.float64) for name, array in load_file(CLASSIFIER_PATH).items()}


def compute_text_logits(texts: Sequence[str]) -> np.ndarray:
    """Return the classifier's log-odds of spam for each of the normalised `texts`."""
    encoder, weights = load_sentence_encoder(), _load_classifier()
    token_ids = [encoder.tokenizer.tokenize_text(text) for text in texts]
    vectors = encoder.sum_token_vectors(token_ids)
    semantic = vectors @ weights["dimensions"] / (np.linalg.norm(vectors, axis=1) + NORM_OFFSET)
    lexical = [weights["tokens"][ids].sum() / math.sqrt(len(ids) + LENGTH_OFFSET) for ids in token_ids]
    return semantic + lexical + weights["bias"]


@lru_cache(256)
def _compute_post_logit(title: str, opening: str) -> float:
    return float(compute_text_logits([normalize_any_language(strip_markup(f"{title} {opening}"))])[0])


def _repeats_title(text: str, post: Post) -> bool:
    """Return whether the normalised `text` has most tokens of the post's title, and few others."""
    tokenize = load_sentence_encoder().tokenizer.tokenize_text
    title = normalize_any_language(post[0] or post[1][:200].partition("\n")[0])
    title_ids, comment_ids = set(tokenize(title).tolist()), set(tokenize(text).tolist())
    shared_count = len(title_ids & comment_ids)
    has_title = shared_count >= max(2, _MIN_TITLE_COVERAGE * len(title_ids))
    return has_title and len(comment_ids) - shared_count <= _MAX_ADDED_TOKENS


def _collect_evidence(item: Comment, text: str) -> list[SpamEvidence]:
    """`text` is the comment normalised and without markup."""
    original, evidence = normalize_any_language(item.comment).lower(), []
    if _load_pattern_set("comment_spam").matches_text(original):
        evidence.append(_PROMOTION)
    if any(link not in item.post_body.lower() for link in find_links(original)):
        evidence.append(_TITLE_AND_LINK if _repeats_title(text, item.post) else _LINK)
    if _CONTACT.search(original):
        evidence.append(_CONTACT_DETAILS)
    if _load_pattern_set("comment_selling").matches_text(original):
        evidence.append(_SALES_PHRASE)
    return evidence


def assess_spam(
    items: Sequence[Comment], off_topic_logits: Sequence[float], is_readable: Sequence[bool]
) -> list[SpamAssessment]:
    """Return the spam score of each of `items`, with the reason to show if it reaches `SPAM_THRESHOLD`.

    `off_topic_logits` are log-odds on balanced classes. They and the text classifier apply where `is_readable` is true.
    """
    texts = [normalize_any_language(strip_markup(item.comment)) for item in items]
    assessments = []
    for item, text, text_logit, off_topic_logit, readable in zip(
        items, texts, compute_text_logits(texts).tolist(), off_topic_logits, is_readable, strict=True
    ):
        evidence = _collect_evidence(item, text)
        if readable:
            # Under a post about loans or scams, relevant comments use the vocabulary of spam too.
            post_logit = _compute_post_logit(item.post_title, item.post_body[:500])
            text_logit -= max(0, post_logit + 2) * (off_topic_logit < 0)
            logit = min(max(text_logit, _TEXT_LOGIT_RANGE[0]), _TEXT_LOGIT_RANGE[1])
            logit += min(max(off_topic_logit, -1.5), 2 if evidence else 1.25)
        else:
            logit = _UNKNOWN_TEXT_LOGIT if evidence else _TEXT_LOGIT_RANGE[0]
        logit += sum(entry.log_odds for entry in evidence)
        descriptions = [entry.description for entry in evidence] or ["is worded like an advertisement or a scam"]
        assessments.append(SpamAssessment(1 / (1 + math.exp(-logit)), f"The comment {', and '.join(descriptions)}."))
    return assessments
