"""Evidence selection: the sentences of a story that a claim is verified against."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import regex

from incong.features.lexicon import Lexicon
from incong.features.tokens import PUNCTUATION, STOP, SUBWORD
from incong.text.language import Language

EVIDENCE_PARAGRAPHS = 2.2
"""The evidence budget, in multiples of `Language.paragraph_length`."""
_COVERED_TERM_WEIGHT = 0.3
_SUBWORD_WEIGHT = 0.4
_CUE_WEIGHTS = {"stance_refuting": 0.2, "stance_denying": 0.12, "stance_reporting": 0.02}
"""A sentence such as "That is false" decides a claim without sharing a term with it."""
_MAX_CANDIDATES = 48
_CLAUSE_END = regex.compile(r"(?r)[,;:，；、]")
_SPACE = regex.compile(r"(?r)\s")


@dataclass(frozen=True, slots=True)
class Sentence:
    paragraph: int
    text: str


@cache
def _get_lexicon(language: Language) -> Lexicon:
    return Lexicon(language)


@cache
def _get_cue_weights(language: Language) -> dict[int, float]:
    lexicon = _get_lexicon(language)
    return {
        lexicon.get_term_id(language.stem(word)): weight
        for name, weight in reversed(_CUE_WEIGHTS.items())
        for word in language.read_word_list(name)
    }


def split_segments(text: str, language: Language, max_length: int) -> Iterator[str]:
    """Yield the sentences of `text`. One longer than `max_length` is split at a clause boundary or a space."""
    for sentence in language.sentences(text):
        start = 0
        while len(sentence) - start > max_length:
            window = (sentence, start + max_length // 2, start + max_length)
            boundary = _CLAUSE_END.search(*window) or _SPACE.search(*window)
            end = boundary.end() if boundary else start + max_length
            yield sentence[start:end].strip()
            start = end
        if remainder := sentence[start:].strip():
            yield remainder


class StoryIndex:
    """The sentences of one story with their terms, built once for any number of claims."""

    def __init__(self, paragraphs: Sequence[str], language: Language) -> None:
        self.language = language
        self.sentences = [
            Sentence(index, text)
            for index, paragraph in enumerate(paragraphs)
            for text in split_segments(paragraph, language, int(1.3 * language.paragraph_length))
        ]
        tokens = (
            _get_lexicon(language).encode([sentence.text for sentence in self.sentences]).exclude_flags(PUNCTUATION)
        )
        terms, offsets = tokens.terms.tolist(), tokens.starts.tolist()
        self._terms = [frozenset(terms[start:end]) for start, end in pairwise(offsets)]
        cues = _get_cue_weights(language)
        self._cue_weights = [max(map(cues.__getitem__, cues.keys() & terms), default=0.0) for terms in self._terms]

    def select_evidence(
        self, claim: str, budget: float = EVIDENCE_PARAGRAPHS, cue_scale: float = 1.0, max_count: int | None = None
    ) -> list[Sentence]:
        """Return the lead and the sentences that best cover the terms of `claim`, in story order.

        Args:
            claim: A headline or one sentence of it.
            budget: The total length, in multiples of `Language.paragraph_length`.
            cue_scale: A multiplier for the preference given to sentences that refute, deny or attribute.
            max_count: The most sentences to return.
        """
        if not self.sentences:
            return []
        weights = self._weigh_terms(claim)
        shared = [weights.keys() & terms for terms in self._terms]
        coverage = [sum(map(weights.__getitem__, sorted(terms))) for terms in shared]
        priors = [
            0.12 * 0.7**index + cue_scale * cue * (0.5 + max(coverage[max(0, index - 1) : index + 1]))
            for index, cue in enumerate(self._cue_weights)
        ]
        ranked = sorted(range(1, len(shared)), key=lambda index: -coverage[index] - priors[index])
        candidates, selected = ranked[:_MAX_CANDIDATES], [0]
        remaining = budget * self.language.paragraph_length + max(0, len(claim) - self.language.paragraph_length / 3)
        while True:
            remaining -= len(self.sentences[selected[-1]].text)
            for term in shared[selected[-1]]:
                weights[term] *= _COVERED_TERM_WEIGHT
            candidates = [index for index in candidates if len(self.sentences[index].text) <= remaining]
            if not candidates or len(selected) == max_count:
                return [self.sentences[index] for index in sorted(selected)]
            best = max(candidates, key=lambda index: sum(weights[term] for term in shared[index]) + priors[index])
            candidates.remove(best)
            selected.append(best)

    def has_overlap(self, claim: str) -> bool:
        """Return whether the story has any content term or sub-word of `claim`."""
        return bool(self._weigh_terms(claim))

    def find_closest(self, claim: str, candidates: Sequence[Sentence]) -> Sentence:
        """Return the one of `candidates` that covers most of the terms of `claim`."""
        weights, terms = self._weigh_terms(claim), dict(zip(self.sentences, self._terms, strict=True))
        return max(
            candidates, key=lambda sentence: math.fsum(weights[term] for term in weights.keys() & terms[sentence])
        )

    def _weigh_terms(self, claim: str) -> dict[int, float]:
        """Return the IDF, over this story's sentences, of each claim term that the story has. They sum to 1."""
        tokens = _get_lexicon(self.language).encode([claim]).exclude_flags(STOP | PUNCTUATION)
        is_subword = dict(zip(tokens.terms.tolist(), tokens.has_flags(SUBWORD).tolist(), strict=True))
        frequencies = Counter(term for terms in self._terms for term in is_subword.keys() & terms)
        weights = {
            term: (_SUBWORD_WEIGHT if is_subword[term] else 1) * math.log1p(len(self._terms) / frequency)
            for term, frequency in frequencies.items()
        }
        total = math.fsum(weights.values())
        return {term: weight / total for term, weight in weights.items()}
