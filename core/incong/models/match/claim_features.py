"""Features of each headline word that describe how its story supports it. Their order is part of the model format."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from incong.features.term_statistics import COPY_RATE, IDF, NAME_RATE, REPEAT_RATE, WordStatistics
from incong.features.tokens import HEDGE, NAME, NEGATION, NUMBER, PUNCTUATION, STOP, SUBWORD, Tokens, lengths_to_offsets
from incong.items import Article
from incong.models.match.mentions import ANTONYM, EXACT, PARTIAL, PARTIAL_MATCH_WEIGHT, RELATIONS, Mentions
from incong.models.match.quantities import NUMBER_FEATURE_COUNT, NumberComparison, compare_numbers
from incong.text.spans import Spans

WORD_FEATURE_COUNT = 73
FREQUENCY, CONTEXT = range(2)
"""Indices along the first axis of `ClaimFeatures.relation_features`."""
_OPENING_WORD_COUNT = 160
_MAX_NUMBER_PARAGRAPHS = 6


class ClaimFeatures:
    """A `matrix` with a row for each content word of each headline; article `i` has rows `offsets[i : i + 2]`.

    `articles` are the texts behind `tokens`. The other arguments are those of `Mentions`.
    """

    def __init__(
        self, articles: Sequence[Article], tokens: Tokens, statistics: WordStatistics, relation_table: np.ndarray
    ) -> None:
        self.articles, self._tokens, self._statistics = articles, tokens, statistics
        node_counts = np.array([len(article.paragraphs) + 1 for article in articles])
        self.mentions = mentions = Mentions(tokens, node_counts, statistics, relation_table)
        self._row_count = len(mentions.query_positions)
        self.offsets = lengths_to_offsets(np.bincount(mentions.query_articles, minlength=len(articles)))
        self.number_comparisons: dict[int, NumberComparison] = {}
        if not self._row_count:
            self.matrix = np.zeros((0, WORD_FEATURE_COUNT), np.float32)
            return
        self._mention_weights = mentions.match_weights**2 * (0.1 + mentions.context_coverage) ** 2
        self._weight_sums = np.bincount(mentions.query_indices, self._mention_weights, self._row_count) + 1e-9
        self.relation_features = self._compute_relation_features()
        self.polarity_features = self._compute_polarity_features()
        neighbor_features = self._compute_neighbor_features()
        columns = [
            *self._compute_query_features(),
            *self.relation_features.reshape(-1, self._row_count),
            *self.polarity_features,
            *neighbor_features,
            *self._compute_embedding_features(),
            *self._compute_number_features(np.maximum(*neighbor_features[:2]) > 0),
        ]
        self.matrix = np.stack(columns, 1, dtype=np.float32)

    @cached_property
    def is_checkable(self) -> np.ndarray:
        """A mask of the rows whose absence from the story is evidence."""
        mask = np.ones(self._row_count, bool)
        mask[[row for row, comparison in self.number_comparisons.items() if comparison.is_implicit_count]] = False
        return mask

    def find_word_spans(self, article_index: int, node_index: int = 0) -> tuple[Spans, list[tuple[int, int]]]:
        """Return the text of node `node_index` of article `article_index`, and the span of each content word."""
        lexicon, article = self._statistics.lexicon, self.articles[article_index]
        text = article.paragraphs[node_index - 1] if node_index else article.headline
        spans = Spans(text, lexicon.language, lexicon.split_words(text))
        node = self.mentions.node_offsets[article_index] + node_index
        start, end = self._tokens.starts[node : node + 2]
        codes = [code for code in self._tokens.codes[start:end].tolist() if not code & SUBWORD]
        pairs = zip(spans.word_spans, codes, strict=True)
        return spans, [span for span, code in pairs if not code & (STOP | PUNCTUATION)]

    def _max_by_query(self, values: np.ndarray) -> np.ndarray:
        return _scatter_max(values, self.mentions.query_indices, self._row_count)

    def _average_by_query(self, values: np.ndarray) -> np.ndarray:
        """Average `values` over each query's mentions, weighted towards sentences that cover the headline."""
        sums = np.bincount(self.mentions.query_indices, self._mention_weights * values, self._row_count)
        return sums / self._weight_sums

    def _compute_query_features(self) -> list[np.ndarray]:
        mentions = self.mentions
        words, positions, articles = mentions.words, mentions.query_positions, mentions.query_articles
        properties = self._statistics.get_properties(words.terms[positions]).T
        headline_lengths = np.diff(self.offsets)[articles]
        story_lengths = np.diff(words.starts[mentions.node_offsets])[articles] - headline_lengths
        return [
            *properties[[IDF, COPY_RATE, REPEAT_RATE, NAME_RATE]],
            *((words.codes[positions] & flag) != 0 for flag in (NUMBER, NEGATION, HEDGE)),
            (np.arange(self._row_count) - self.offsets[articles]) / headline_lengths,
            self._average_by_query(words.has_flags(NAME)[mentions.positions]),
            mentions.subword_coverage,
            np.log(headline_lengths) / 2,
            np.log1p(story_lengths) / 4,
        ]

    def _compute_relation_features(self) -> np.ndarray:
        """For each relation and query: log frequency, context coverage, inverse node index and relative coverage."""
        mentions = self.mentions
        bins, bin_count = (
            mentions.relations * self._row_count + mentions.query_indices,
            len(RELATIONS) * self._row_count,
        )
        articles = mentions.query_articles[mentions.query_indices]
        coverage = mentions.sentence_coverage[mentions.sentence_indices[mentions.positions]]
        max_coverage = _scatter_max(coverage, articles, len(self.articles))
        measures = (
            2 * mentions.context_coverage + 0.2,
            1 / mentions.node_indices[mentions.positions],
            coverage / (max_coverage[articles] + 1e-9),
        )
        frequencies = np.log1p(np.bincount(bins, minlength=bin_count)) / 2
        maxima = (_scatter_max(values, bins, bin_count) for values in measures)
        return np.stack([frequencies, *maxima]).reshape(4, len(RELATIONS), -1)

    def _compute_polarity_features(self) -> list[np.ndarray]:
        """For negations, then hedges, before the word, after it and in its sentence: headline, story and agreement."""
        mentions, columns = self.mentions, []
        positions = np.concatenate([mentions.query_positions, mentions.positions])
        sentences = mentions.sentence_indices[positions]
        sentence_starts, sentence_ends = mentions.sentence_offsets[sentences], mentions.sentence_offsets[sentences + 1]
        windows = (
            (np.maximum(positions - 2, sentence_starts), positions),
            (positions + 1, np.minimum(positions + 3, sentence_ends)),
            (sentence_starts, sentence_ends),
        )
        cumulative_counts = [lengths_to_offsets(mentions.words.has_flags(flag)) for flag in (NEGATION, HEDGE)]
        cue_masks = [counts[ends] > counts[starts] for counts in cumulative_counts for starts, ends in windows]
        for has_cue in cue_masks:
            in_headline, in_story = has_cue[: self._row_count], has_cue[self._row_count :]
            # The maximum is used because one relevant sentence with the headline's polarity supports it.
            agrees = in_story == in_headline[mentions.query_indices]
            agreement = self._max_by_query(agrees * mentions.match_weights * (0.2 + 2 * mentions.context_coverage))
            columns += [in_headline, self._average_by_query(in_story), agreement]
        is_negated_antonym = cue_masks[0][self._row_count :] & (mentions.relations == ANTONYM)
        return [*columns, self._max_by_query(is_negated_antonym)]

    def _compute_neighbor_features(self) -> list[np.ndarray]:
        """For each side: whether a mention has the same neighbour, another number or name there, or the same order."""
        mentions, words = self.mentions, self.mentions.words
        is_matched = np.zeros(len(words.codes), bool)
        is_matched[mentions.positions[mentions.relations <= PARTIAL]] = True
        is_full_match = mentions.match_weights >= PARTIAL_MATCH_WEIGHT
        query_positions = mentions.query_positions[mentions.query_indices]
        sentences = mentions.sentence_indices[mentions.positions]
        bigram_columns, other_columns = [], []
        for step in (-1, 1):
            neighbors, expected = (
                (positions + step) % len(is_matched) for positions in (mentions.positions, query_positions)
            )
            has_neighbor = is_full_match & (mentions.sentence_indices[neighbors] == sentences)
            is_expected = (words.terms[neighbors] == words.terms[expected]) & (mentions.node_indices[expected] == 0)
            bigram_columns.append(self._max_by_query(has_neighbor & is_expected))
            mismatch = has_neighbor * ~is_matched[neighbors] * (0.3 + 2 * mentions.context_coverage)
            other_columns += [
                *(self._max_by_query(mismatch * ((words.codes[neighbors] & flag) != 0)) for flag in (NUMBER, NAME)),
                self._average_by_query(mentions.compare_word_order(step)),
                self._average_by_query(has_neighbor & is_matched[neighbors]),
            ]
        return bigram_columns + other_columns

    def _compute_embedding_features(self) -> list[np.ndarray]:
        """The maximum and mean cosine with the story's opening words, and whether the word has no vector."""
        words, vectors = self.mentions.words, self._statistics.unit_vectors
        vector_rows = np.minimum(words.terms, len(vectors) - 1)
        word_ranges = pairwise(words.starts[self.mentions.node_offsets].tolist())
        similarities = np.zeros((2, self._row_count), np.float32)
        for (first_row, end_row), (start, end) in zip(pairwise(self.offsets.tolist()), word_ranges, strict=True):
            if 0 < (length := end_row - first_row) < end - start:
                opening = vectors.take(vector_rows[start : min(end, start + length + _OPENING_WORD_COUNT)], axis=0)
                cosines = opening[length:] @ opening[:length].T
                similarities[0, first_row:end_row] = np.maximum.reduce(cosines)
                similarities[1, first_row:end_row] = np.add.reduce(cosines) * (4 / len(cosines))
        return [*similarities, vector_rows[self.mentions.query_positions] == len(vectors) - 1]

    def _compute_number_features(self, has_bigram_match: np.ndarray) -> np.ndarray:
        """Return the features of `NumberComparison` for each row, and fill `number_comparisons`."""
        mentions, columns = self.mentions, np.zeros((NUMBER_FEATURE_COUNT, self._row_count))
        is_number = mentions.words.has_flags(NUMBER)
        is_number_query, positions = is_number[mentions.query_positions], np.flatnonzero(is_number)
        # Most headline numbers recur beside the same word, and need no parsing.
        is_confirmed = is_number_query & has_bigram_match & (self.relation_features[FREQUENCY, EXACT] > 0)
        columns[0, is_confirmed] = 1.2
        number_coverage = mentions.sentence_coverage[mentions.sentence_indices[positions]] + 1e-3
        node_coverage = _scatter_max(number_coverage, mentions.words.text_indices[positions], len(mentions.words))
        for article_index in np.unique(mentions.query_articles[is_number_query & ~is_confirmed]).tolist():
            coverage = node_coverage[
                mentions.node_offsets[article_index] + 1 : mentions.node_offsets[article_index + 1]
            ]
            indices = np.argsort(-coverage, kind="stable")[:_MAX_NUMBER_PARAGRAPHS].tolist()
            texts = self.articles[article_index].paragraphs
            paragraphs = ((index, texts[index], float(coverage[index])) for index in indices if coverage[index])
            headline, spans = self.find_word_spans(article_index)
            for comparison in compare_numbers(headline.normalized, paragraphs, headline.language):
                for row, (start, end) in enumerate(spans, int(self.offsets[article_index])):
                    if start < comparison.claim.number.end and comparison.claim.number.start < end:
                        self.number_comparisons[row], columns[:, row] = comparison, comparison.compute_features()
        return columns


def _scatter_max(values: np.ndarray, bins: np.ndarray, bin_count: int) -> np.ndarray:
    """Return the maximum of 0 and the `values` in each of `bin_count` bins."""
    maxima = np.zeros(bin_count)
    np.maximum.at(maxima, bins, values.astype(float, copy=False))
    return maxima
