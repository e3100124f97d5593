"""The papers' swaps: a donor's paragraphs or headline placed in a target article."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from incong.items import Article
from incong.text.language import Language

SWAP_TYPES = "ABCD"
"""A inserts consecutive paragraphs and B scattered ones. C replaces consecutive paragraphs and D scattered ones."""
_CREDIT_SEARCH_CHARACTERS = 120
_LENGTH_MATCH_SAMPLES = 6


def swap_headline(target: Article, donor: Article) -> Article:
    """Return `target` as a positive example with the headline of `donor`."""
    return replace(target, headline=donor.headline, label=1, paragraph_labels=[0] * len(target.paragraphs))


def swap_paragraphs(
    target: Article,
    indices: Sequence[int],
    donor: Article,
    swap_type: str,
    language: Language,
    rng: Random,
    max_count: int | None = None,
) -> Article | None:
    """Put up to `max_count` paragraphs of `donor` at some of `indices` in `target`, as `swap_type` says.

    `max_count` is by default half of `indices`. Returns None if either article has too few paragraphs.
    """
    target_texts, min_length = set(target.paragraphs), language.paragraph_length / 8
    candidates = [text for text in donor.paragraphs if text not in target_texts and len(text) > min_length]
    is_insertion = swap_type in "AB"
    limit = min(len(candidates), max_count or max(1, len(indices) // 2), len(indices) - (not is_insertion))
    if limit < 1 or not indices:
        return None
    count = rng.randint(1, limit)
    positions = [*indices, indices[-1] + 1] if is_insertion else list(indices)
    start = rng.randint(0, len(positions) - count)
    swap_indices = {"A": [rng.choice(positions)] * count, "C": positions[start : start + count]}.get(swap_type)
    swap_indices = swap_indices or sorted(rng.sample(positions, count))
    paragraphs, labels = list(target.paragraphs), [0] * len(target.paragraphs)
    lengths = [len(paragraphs[min(index, indices[-1])]) for index in swap_indices]
    donor_texts = _sample_matching_lengths(candidates, lengths, rng, consecutive=swap_type in "AC")
    for index, text in reversed(list(zip(swap_indices, donor_texts, strict=True))):
        # A dateline in mid-story would leak the label, and so would a story that had lost its own.
        text = _split_dateline_and_credit(text, language)[1] or text
        if is_insertion:
            paragraphs.insert(index, text)
            labels.insert(index, 1)
        else:
            dateline, _, credit = _split_dateline_and_credit(paragraphs[index], language)
            paragraphs[index], labels[index] = dateline + text + credit, 1
    return replace(target, paragraphs=paragraphs, label=1, paragraph_labels=labels)


def _sample_matching_lengths(candidates: list[str], lengths: list[int], rng: Random, consecutive: bool) -> list[str]:
    """Draw several ordered samples of `candidates`, and return the one whose lengths are closest to `lengths`."""
    count = len(lengths)
    samples = []
    for _ in range(_LENGTH_MATCH_SAMPLES):
        start = rng.randint(0, len(candidates) - count)
        indices = range(start, start + count) if consecutive else sorted(rng.sample(range(len(candidates)), count))
        samples.append([candidates[index] for index in indices])

    def compute_length_error(texts: list[str]) -> int:
        return sum(abs(len(text) - length) for text, length in zip(texts, lengths, strict=True))

    return min(samples, key=compute_length_error)


def _split_dateline_and_credit(paragraph: str, language: Language) -> tuple[str, str, str]:
    """Return the leading dateline, the text and the trailing credit of `paragraph`; each is "" if absent."""
    patterns = language.cues.compiled
    dateline = patterns["dateline"].match(paragraph)
    credit = patterns["sign_off"].search(paragraph, max(0, len(paragraph) - _CREDIT_SEARCH_CHARACTERS))
    text = paragraph[dateline.end() if dateline else 0 : credit.start() if credit else None]
    return dateline[0] if dateline else "", text, credit[0] if credit else ""
