"""Bodies analysed once, however many headlines they are paired with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from incong.features.lexicon import Lexicon
from incong.features.tokens import Tokens
from incong.items import StancePair
from incong.models.stance.base import deduplicate_texts
from incong.models.stance.cue_features import CueCounts, CueVocabulary
from incong.text.outlets import strip_outlet
from incong.text.paragraphs import split_paragraphs
from incong.verifier.evidence import StoryIndex

_MAX_CACHED_CHARACTERS = 10_000_000
_OPENING_SENTENCES = 3


class AnalyzedBody:
    def __init__(self, sentences: list[str], lexicon: Lexicon, vocabulary: CueVocabulary) -> None:
        self.sentences, self._vocabulary, self._language = sentences, vocabulary, lexicon.language
        tokens = lexicon.encode(sentences)
        self.content = tokens.content
        self.codes = np.unique(tokens.codes)
        self.terms, self.first_positions, self.counts = np.unique(
            self.content.terms, return_index=True, return_counts=True
        )
        self.opening_terms = [_get_term_bytes(self.content, row) for row in range(len(sentences))[:_OPENING_SENTENCES]]

    @cached_property
    def cue_counts(self) -> CueCounts:
        """Computed only for a body that is related to some headline, as is `index`."""
        return self._vocabulary.count_cues(self.sentences)

    @cached_property
    def index(self) -> StoryIndex:
        return StoryIndex(self.sentences, self._language)

    def compute_coverage(self, terms: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the fraction of the `weights` of `terms` that each sentence holds."""
        is_present = np.zeros((len(self.sentences), len(terms)))
        token_indices, term_indices = np.nonzero(self.content.terms[:, None] == terms)
        is_present[self.content.text_indices[token_indices], term_indices] = 1
        return is_present @ weights / max(weights.sum(), 1e-9)


@dataclass
class PairBatch:
    """Pair `i` is `headlines[headline_indices[i]]` with `bodies[body_indices[i]]`."""

    headlines: list[str]
    headline_tokens: Tokens
    headline_indices: np.ndarray
    bodies: list[AnalyzedBody]
    body_indices: np.ndarray

    def get_pair(self, row: int) -> tuple[str, AnalyzedBody]:
        return self.headlines[self.headline_indices[row]], self.bodies[self.body_indices[row]]


class BodyAnalyzer:
    def __init__(self, lexicon: Lexicon, vocabulary: CueVocabulary) -> None:
        self.lexicon, self.vocabulary = lexicon, vocabulary
        self._cache: dict[str, AnalyzedBody] = {}
        self._cached_characters = 0

    def create_batch(self, pairs: Sequence[StancePair]) -> PairBatch:
        """Analyse the distinct headlines and bodies of `pairs`."""
        headlines, headline_indices = deduplicate_texts([pair.headline for pair in pairs])
        headlines = [self._strip_outlet(headline) for headline in headlines]
        texts, body_indices = deduplicate_texts([pair.body for pair in pairs])
        tokens = self.lexicon.encode(headlines)
        bodies = [self._analyze_body(text) for text in texts]
        headline_terms = [_get_term_bytes(tokens.content, row) for row in range(len(headlines))]
        for row, (headline, body_index) in enumerate(
            zip(headline_indices.tolist(), body_indices.tolist(), strict=True)
        ):
            # Scrapers leave the headline at the top of the body, where it would agree with itself.
            if headline_terms[headline] in (body := bodies[body_index]).opening_terms:
                copies = [index for index, terms in enumerate(body.opening_terms) if terms == headline_terms[headline]]
                if sentences := [sentence for index, sentence in enumerate(body.sentences) if index not in copies]:
                    body_indices[row] = len(bodies)
                    bodies.append(AnalyzedBody(sentences, self.lexicon, self.vocabulary))
        return PairBatch(headlines, tokens, headline_indices, bodies, body_indices)

    def _strip_outlet(self, headline: str) -> str:
        """A suffix with a cue word, such as " - hoax" or " - report", is part of the claim."""
        stripped = strip_outlet(headline, self.lexicon.language)
        has_cue = stripped != headline and self.vocabulary.count_cues([headline[len(stripped) :]]).cues.any()
        return headline if has_cue else stripped

    def _analyze_body(self, text: str) -> AnalyzedBody:
        if (body := self._cache.get(text)) is None:
            if self._cached_characters > _MAX_CACHED_CHARACTERS:
                self._cache, self._cached_characters = {}, 0
            language = self.lexicon.language
            sentences = (
                part for paragraph in split_paragraphs(text, language) for part in language.sentences(paragraph)
            )
            body = self._cache[text] = AnalyzedBody(
                list(dict.fromkeys(sentences)) or [text], self.lexicon, self.vocabulary
            )
            self._cached_characters += len(text)
        return body


def _get_term_bytes(tokens: Tokens, row: int) -> bytes:
    return tokens.terms[tokens.starts[row] : tokens.starts[row + 1]].tobytes()
