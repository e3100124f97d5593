"""The occurrences of each headline word in its story: exact, by subword, or through a related word."""

from functools import cached_property

import numpy as np

from incong.features.lexicon import Lexicon
from incong.features.term_statistics import WordStatistics
from incong.features.tokens import (
    BREAK,
    PUNCTUATION,
    STOP,
    SUBWORD,
    TERM_BITS,
    Tokens,
    concatenate_ranges,
    find_run_starts,
    lengths_to_offsets,
)

EXACT, SYNONYM, PARTIAL, ANTONYM, MILDER = RELATIONS = range(5)
PARTIAL_MATCH_WEIGHT = 0.8
"""The total match weight of a word's subwords, where an exact match or a synonym has 1."""
_POSITION_BITS = 26
_MAX_MENTIONS_PER_TERM = 200
"""Without a limit, a story that repeats one word would take quadratic time."""


def build_relation_table(lexicon: Lexicon) -> np.ndarray:
    """Return three rows for `lexicon`, sorted by the first: a term id, a related term id, and their relation."""
    relations = lexicon.language.relations
    tables = {SYNONYM: relations.synonyms, ANTONYM: relations.antonyms, MILDER: relations.milder}
    words = {word for table in tables.values() for related_words in table.values() for word in related_words}
    term_ids = {word: lexicon.get_term_id(lexicon.language.stem(word)) for word in words}
    triples = {
        (term_id, term_ids[word], relation)
        for relation, table in tables.items()
        for stem, related_words in table.items()
        for term_id in [lexicon.get_term_id(stem)]
        for word in related_words
        if term_ids[word] != term_id
    }
    return np.array(sorted(triples), np.int64).reshape(-1, 3).T


class Mentions:
    """Matches the headline words of a batch of articles against their stories.

    A position is an index into the batch's content words, and a query is a content word of a headline. A mention is a
    story position that matches a query.

    Args:
        tokens: One text for each node: every article's headline, then its paragraphs.
        node_counts: The number of nodes in each article.
        statistics: The source of IDF weights.
        relation_table: The result of `build_relation_table`.

    Attributes:
        node_indices, sentence_indices: For each position, its node within the article and its sentence in the batch.
        query_positions, query_articles: For each query, its position and its article.
        subword_coverage: For each query, the match weight of those of its subwords that occur in the story.
        positions, query_indices, relations, match_weights: For each mention, its position, query, relation and weight.
        sentence_coverage: For each sentence, the IDF-weighted fraction of its headline that it contains.
        context_coverage: For each mention, the coverage of its sentence without its own query.
    """

    def __init__(
        self, tokens: Tokens, node_counts: np.ndarray, statistics: WordStatistics, relation_table: np.ndarray
    ) -> None:
        self.words = words = tokens.content
        self.node_offsets = lengths_to_offsets(node_counts)
        article_indices = np.repeat(np.arange(len(node_counts)), node_counts)[words.text_indices]
        self.node_indices = words.text_indices - self.node_offsets[article_indices]
        is_content = ~tokens.has_flags(STOP | PUNCTUATION | SUBWORD)
        break_counts = lengths_to_offsets(tokens.has_flags(BREAK))[np.flatnonzero(is_content)]
        self.sentence_indices = lengths_to_offsets(find_run_starts(break_counts + words.text_indices))[1:] - 1
        self.query_positions = np.flatnonzero(self.node_indices == 0)
        self.query_articles = article_indices[self.query_positions]
        idf = statistics.get_idf(words.terms[self.query_positions]) + 0.05
        self._query_weights = idf / np.bincount(self.query_articles, idf)[self.query_articles]

        # A subword takes the position of its word, which is the last content word before it.
        subword_tokens = np.flatnonzero(tokens.has_flags(SUBWORD))
        parent_positions = lengths_to_offsets(is_content)[subword_tokens] - 1
        positions = np.concatenate([np.arange(len(words.codes)), parent_positions])
        terms = np.concatenate([words.terms, tokens.terms[subword_tokens]])
        is_story = self.node_indices[positions] > 0
        postings = np.sort(((article_indices[positions] << TERM_BITS | terms) << _POSITION_BITS | positions)[is_story])

        queries, term_ids, relations = self._build_lookups(positions[~is_story], terms[~is_story], relation_table)
        keys = (self.query_articles[queries] << TERM_BITS | term_ids) << _POSITION_BITS
        starts = np.searchsorted(postings, keys)
        counts = np.minimum(np.searchsorted(postings, keys + (1 << _POSITION_BITS)) - starts, _MAX_MENTIONS_PER_TERM)
        is_partial, query_count = relations == PARTIAL, len(self.query_positions)
        subword_counts = np.bincount(queries[is_partial], minlength=query_count)
        weights = np.where(
            is_partial, PARTIAL_MATCH_WEIGHT / np.maximum(subword_counts[queries], 1), relations < PARTIAL
        )
        self.subword_coverage = np.bincount(queries, is_partial * weights * (counts > 0), query_count)
        lookups = np.repeat(np.arange(len(queries)), counts)
        self.query_indices, self.relations, self.match_weights = queries[lookups], relations[lookups], weights[lookups]
        self.positions = postings[concatenate_ranges(starts, counts)] & (1 << _POSITION_BITS) - 1
        self._compute_coverage(lookups)

    @cached_property
    def sentence_offsets(self) -> np.ndarray:
        """The first position of each sentence, followed by the position count."""
        return np.append(np.flatnonzero(find_run_starts(self.sentence_indices)), len(self.sentence_indices))

    def compare_word_order(self, step: int) -> np.ndarray:
        """For each mention, return 1 if its sentence has the query `step` away in headline order, -1 if reversed."""
        keys = self._pair_keys + step * len(self.sentence_offsets)
        indices = np.minimum(np.searchsorted(self._unique_pair_keys, keys), len(self._unique_pair_keys) - 1)
        return (
            (self._unique_pair_keys[indices] == keys) * np.sign(self._pair_positions[indices] - self.positions) * step
        )

    def _build_lookups(self, positions: np.ndarray, terms: np.ndarray, relation_table: np.ndarray) -> list[np.ndarray]:
        """Return the query, term id and relation of each lookup. In `terms`, the words precede the subwords."""
        query_count = len(self.query_positions)
        starts = np.searchsorted(relation_table[0], terms[:query_count])
        counts = np.searchsorted(relation_table[0], terms[:query_count], "right") - starts
        relations = np.where(np.arange(len(terms)) < query_count, EXACT, PARTIAL)
        direct = [np.searchsorted(self.query_positions, positions), terms, relations]
        related = [np.repeat(np.arange(query_count), counts), *relation_table[1:, concatenate_ranges(starts, counts)]]
        return [np.concatenate(arrays) for arrays in zip(direct, related, strict=True)]

    def _compute_coverage(self, lookups: np.ndarray) -> None:
        """Aggregate the mentions by (query, sentence) pair. `lookups` has the lookup index of each mention."""
        sentences, stride = self.sentence_indices[self.positions], len(self.sentence_offsets)
        self._pair_keys = self.query_indices * stride + sentences
        pair_keys, first_mentions, pair_indices = np.unique(self._pair_keys, return_index=True, return_inverse=True)
        self._unique_pair_keys, self._pair_positions = pair_keys, self.positions[first_mentions]
        is_distinct = find_run_starts(lookups * stride + sentences)
        pair_weights = np.minimum(np.bincount(pair_indices, self.match_weights * is_distinct), 1)
        pair_coverage = pair_weights * self._query_weights[pair_keys // stride]
        self.sentence_coverage = np.bincount(pair_keys % stride, pair_coverage, stride)
        self.context_coverage = np.maximum(self.sentence_coverage[sentences] - pair_coverage[pair_indices], 0)
