"""Training examples for the default model: every kind of incongruence, in truncated and re-segmented stories."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import numpy as np

from incong.features.lexicon import Lexicon
from incong.features.tokens import NUMBER, PUNCTUATION, STOP, SUBWORD
from incong.generation.headline_edits import FALSE_KINDS, HeadlinePerturber
from incong.generation.swaps import swap_headline, swap_paragraphs
from incong.items import Article
from incong.text.language import Language, has_letters

_MAX_PARAGRAPHS = 40
_BOILERPLATE_PROBABILITY = 0.04
"""About the fraction of stories with undetected boilerplate. With more, any unrelated last paragraph would pass."""
_SHORT_HEADLINE_PROBABILITY = 0.07
"""A corpus's few short headlines are cryptic. Trained on those alone, any short headline would fit any story."""
_DONOR_WEIGHTS_BY_RANK = (6, 4, 3, 2, 1, 1)
_KIND_WEIGHTS = {"random": 18, "similar": 33, "stray": 12, "headline": 21, "edit": 13, "advert": 3}
_SHORT_ARTICLE_KIND_WEIGHTS = {"random": 12, "similar": 10, "headline": 50, "edit": 26, "advert": 2}


@dataclass
class ExampleAugmenter:
    language: Language
    rng: Random
    boilerplate_lines: Sequence[str]
    advert_lines: Sequence[str]

    def generate_examples(
        self, article: Article, similar_donors: Sequence[Article], random_donors: Sequence[Article], count: int
    ) -> Iterator[Article]:
        """Yield up to `count` examples from `article`: for each variant of its story, one negative, two positives."""
        example: Article | None
        for index in range(count):
            if index % 3 == 0:
                variant = self._sample_variant(article)
                is_reworded = self.rng.random() < 0.15
                headline = (
                    HeadlinePerturber(variant, self.language, self.rng).reword_headline() if is_reworded else None
                )
                example = replace(variant, headline=headline, kind="reworded") if headline else variant
            else:
                attempts = (self._create_positive(variant, similar_donors, random_donors) for _ in range(3))
                example = next(filter(None, attempts), None)
            if not example:
                continue
            if example.kind not in (*FALSE_KINDS, "reworded") and self.rng.random() < _SHORT_HEADLINE_PROBABILITY:
                example = self._shorten_headline(example)
            if self.rng.random() < _BOILERPLATE_PROBABILITY:
                example = self._insert_paragraph(example, self.boilerplate_lines, label=0)
            yield example

    def has_word_overlap(self, headline: str, article: Article) -> bool:
        """Return whether a content word of `headline` occurs in the paragraphs of `article`."""
        headline_tokens, story_tokens = (self._lexicon.encode(texts) for texts in ([headline], article.paragraphs))
        content_terms = headline_tokens.exclude_flags(STOP | PUNCTUATION | NUMBER | SUBWORD).terms
        return bool(np.isin(content_terms, story_tokens.terms).any())

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self.language)

    def _sample_variant(self, article: Article) -> Article:
        """Return `article` as a negative example, at random truncated or with other paragraph boundaries."""
        paragraphs, draw = article.paragraphs[:_MAX_PARAGRAPHS], self.rng.random()
        if draw < 0.22:
            paragraphs = paragraphs[: self.rng.randint(1, 3)]
        elif draw < 0.36:
            paragraphs = paragraphs[: self.rng.randint(4, 14)]
        elif draw < 0.41:
            paragraphs = self.language.chunk(self.language.sentences(self.language.joiner.join(paragraphs)))
        elif draw < 0.44:
            sentences = [sentence for text in paragraphs for sentence in self.language.sentences(text)]
            paragraphs = sentences[:_MAX_PARAGRAPHS]
        return replace(article, paragraphs=paragraphs, label=0, paragraph_labels=[0] * len(paragraphs), kind="intact")

    def _create_positive(
        self, article: Article, similar_donors: Sequence[Article], random_donors: Sequence[Article]
    ) -> Article | None:
        kind_weights = _KIND_WEIGHTS if len(article.paragraphs) > 3 else _SHORT_ARTICLE_KIND_WEIGHTS
        (kind,) = self.rng.choices(list(kind_weights), list(kind_weights.values()))
        if kind in ("advert", "stray"):
            lines = self.advert_lines if kind == "advert" else self._get_stray_paragraphs(article, random_donors)
            return replace(self._insert_paragraph(article, lines, label=1), label=1, kind=kind) if lines else None
        is_random = kind == "random" or (kind == "headline" and self.rng.random() < 0.2)
        if not (donors := random_donors if is_random else similar_donors):
            return None
        (donor,) = self.rng.choices(donors, None if is_random else _DONOR_WEIGHTS_BY_RANK[: len(donors)])
        if kind == "headline":
            return replace(swap_headline(article, donor), kind=kind)
        if kind == "edit":
            edit = HeadlinePerturber(article, self.language, self.rng).falsify_headline(donor)
            return replace(article, label=1, kind=edit[0], headline=edit[1]) if edit else None
        indices = range(len(article.paragraphs))
        (max_count,) = self.rng.choices((1, None, len(indices)), (22, 43, 35))
        (swap_type,) = self.rng.choices("ABCD", (1, 1, 4, 4))
        swapped = swap_paragraphs(article, indices, donor, swap_type, self.language, self.rng, max_count)
        return swapped and replace(swapped, kind=kind)

    def _get_stray_paragraphs(self, article: Article, donors: Sequence[Article]) -> list[str]:
        """Return the paragraphs of the last of `donors` that may be inserted into `article` on their own."""
        min_length = self.language.paragraph_length / 3
        paragraphs = donors[-1].paragraphs[1:] if donors else []
        return [text for text in paragraphs if text not in article.paragraphs and len(text) > min_length]

    def _shorten_headline(self, article: Article) -> Article:
        """Replace the headline with two to four of its content words."""
        pieces, stopwords = self.language.pieces(article.headline), self.language.stopwords
        words = [piece for piece in pieces if piece.lower() not in stopwords and has_letters(piece)]
        if len(words) <= (word_count := self.rng.randint(2, 4)):
            return article
        start = self.rng.randint(0, len(words) - word_count)
        headline = self.language.joiner.join(words[start : start + word_count])
        keeps_label = article.kind == "headline" or self.has_word_overlap(headline, article)
        return replace(article, headline=headline) if keeps_label else article

    def _insert_paragraph(self, article: Article, lines: Sequence[str], label: int) -> Article:
        """Insert one of `lines` with the paragraph label `label`, most often at the start or the end."""
        paragraphs, labels = list(article.paragraphs), list(article.paragraph_labels or ())
        if lines:
            index = self.rng.choice((0, len(paragraphs), len(paragraphs), *[self.rng.randint(1, len(paragraphs))] * 2))
            paragraphs.insert(index, self.rng.choice(lines))
            labels.insert(index, label)
        return replace(article, paragraphs=paragraphs, paragraph_labels=labels)
