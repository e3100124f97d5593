"""Text pairs for the cross-encoder, built from a headline and its story."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from incong.text.language import Language
from incong.verifier.encoding import Head, Span, TextPair
from incong.verifier.evidence import EVIDENCE_PARAGRAPHS, Sentence, StoryIndex, split_segments

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_TITLE_CASE_FRACTION = 0.6
STANCE_CUE_SCALE = 3.0


@dataclass(frozen=True)
class ClaimPair:
    pair: TextPair
    sentences: list[Sentence]
    sentence_spans: list[Span]
    """Where each of `sentences` is in the premise."""


def split_claims(headline: str, language: Language) -> list[str]:
    """Return `headline` whole or, if it is as long as a summary, as separately verified sentences."""
    if len(headline) <= 0.6 * language.paragraph_length:
        return [headline]
    return list(split_segments(headline, language, int(1.3 * language.paragraph_length)))


def normalize_text(text: str, language: Language) -> str:
    """Return `text` in the language's normal spelling, with lone surrogates replaced."""
    return language.normalize(text).encode(errors="replace").decode()


def restore_case(claim: str, premise: str) -> str:
    """Give a Title Case or upper-case `claim` the spellings in `premise`. The length does not change."""
    words = _WORD.findall(claim)
    if sum(word[0].isupper() for word in words) <= _TITLE_CASE_FRACTION * len(words):
        return claim
    spellings: dict[str, str] = {}
    for word in _WORD.findall(premise):
        if word.islower() or word.lower() not in spellings:
            spellings[word.lower()] = word

    def respell_word(match: regex.Match[str]) -> str:
        is_acronym = match[0].isupper() and len(match[0]) > 1 and not claim.isupper()
        word = match[0] if is_acronym else spellings.get(match[0].lower(), match[0].lower())
        word = word[0].upper() + word[1:] if match.start() == 0 else word
        return word if len(word) == len(match[0]) else match[0]

    return _WORD.sub(respell_word, claim)


def join_evidence(claim: str, sentences: Iterable[Sentence], language: Language, head: Head = Head.CLAIM) -> ClaimPair:
    """Build the pair that tests `claim` against `sentences`."""
    sentences = list(sentences)
    texts, spans, start = [normalize_text(sentence.text, language) for sentence in sentences], [], 0
    for text in texts:
        spans.append((start, start + len(text)))
        start += len(text) + len(language.joiner)
    premise = language.joiner.join(texts)
    return ClaimPair(TextPair(premise, restore_case(normalize_text(claim, language), premise), head), sentences, spans)


def build_claim_pair(claim: str, index: StoryIndex, budget: float = EVIDENCE_PARAGRAPHS) -> ClaimPair:
    """Build the pair that asks whether the story in `index` supports `claim`."""
    return join_evidence(claim, index.select_evidence(claim, budget), index.language)


def build_stance_pair(headline: str, index: StoryIndex, budget: float = EVIDENCE_PARAGRAPHS) -> ClaimPair:
    """Build the pair that asks which side the story in `index` takes on `headline`."""
    return join_evidence(
        headline, index.select_evidence(headline, budget, STANCE_CUE_SCALE), index.language, Head.STANCE
    )


def build_paragraph_pair(headline: str, paragraphs: Sequence[str], index: int, language: Language) -> TextPair:
    """Build the pair that asks whether `paragraphs[index]` belongs with the headline and the story's opening."""
    length = language.paragraph_length
    opening = language.joiner.join(
        text[: 2 * length] for position, text in enumerate(paragraphs[:6]) if position != index
    )
    opening, paragraph = normalize_text(opening[: int(1.4 * length)], language), paragraphs[index][:length]
    premise = f"{restore_case(normalize_text(headline[:length], language), opening)} | {opening}"
    return TextPair(premise, normalize_text(paragraph, language), Head.PARAGRAPH)
