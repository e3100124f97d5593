"""Conversion of a batch of articles to network inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from incong.features.term_statistics import WordStatistics
from incong.features.tokens import concatenate_ranges
from incong.graph.builder import build_graphs, split_sections
from incong.items import Article
from incong.models.match.claim_features import WORD_FEATURE_COUNT, ClaimFeatures
from incong.models.match.network import Inputs
from incong.preprocessing.tokenization import TokenFeatures

_HEADLINE_PADDING_MULTIPLE = 20
_MAX_CHUNK_EDGES = 60_000
"""Graphs are built in chunks of about this many edges, so that their arrays stay in the CPU cache."""


@dataclass
class Section:
    """The part of an article that forms one graph."""

    article_index: int
    node_indices: np.ndarray
    padded_word_count: int
    """The headline's word count, rounded up so that more sections have the same shape."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.node_indices), self.padded_word_count


class BatchFeatures:
    """The features of `articles` under `statistics` and `relation_table`, with any plugin's `token_features`."""

    def __init__(
        self,
        articles: Sequence[Article],
        statistics: WordStatistics,
        relation_table: np.ndarray,
        token_features: TokenFeatures,
    ) -> None:
        self._statistics = statistics
        texts = [text for article in articles for text in (article.headline, *article.paragraphs)]
        pieces = statistics.lexicon.split_pieces(texts)
        self._plugin_features = None
        if token_features.width:
            pieces = list(pieces)
            means = [rows.sum(0) / max(1, len(rows)) for rows in token_features(pieces)]
            self._plugin_features = np.array(means, np.float32)
        self._tokens = statistics.lexicon.encode_pieces(pieces)
        self.claims = ClaimFeatures(articles, self._tokens, statistics, relation_table)
        padded_counts = (np.diff(self.claims.offsets) // _HEADLINE_PADDING_MULTIPLE + 1) * _HEADLINE_PADDING_MULTIPLE
        self._sections = [
            Section(index, node_indices, padded_count)
            for index, (article, padded_count) in enumerate(zip(articles, padded_counts.tolist(), strict=True))
            for node_indices in split_sections(len(article.paragraphs))
        ]

    def iter_groups(self) -> Iterator[tuple[list[Section], Inputs]]:
        """Yield groups of sections with the same shape, each with its network inputs."""
        sections = sorted(self._sections, key=lambda section: section.shape)
        chunk_ids = np.cumsum([len(section.node_indices) ** 2 for section in sections]) // _MAX_CHUNK_EDGES
        for indices in np.split(np.arange(len(sections)), np.flatnonzero(np.diff(chunk_ids)) + 1):
            chunk = sections[indices[0] : indices[-1] + 1]
            yield from self._build_inputs([list(group) for _, group in groupby(chunk, lambda section: section.shape)])

    def _build_inputs(self, groups: list[list[Section]]) -> Iterator[tuple[list[Section], Inputs]]:
        offsets = self.claims.mentions.node_offsets
        text_indices = [
            np.array([offsets[section.article_index] + section.node_indices for section in group]) for group in groups
        ]
        tokens = self._tokens.take(np.concatenate([indices.ravel() for indices in text_indices]))
        group_graphs = build_graphs(tokens, [indices.shape for indices in text_indices], self._statistics)
        for group, indices, graphs in zip(groups, text_indices, group_graphs, strict=True):
            nodes = graphs.nodes
            if self._plugin_features is not None:
                nodes = np.concatenate([self._plugin_features[indices], nodes], -1)
            yield group, Inputs(nodes, graphs.overlaps, graphs.totals, graphs.cosines, self._pad_word_features(group))

    def _pad_word_features(self, group: list[Section]) -> np.ndarray:
        article_indices, width = np.array([section.article_index for section in group]), group[0].padded_word_count
        starts = self.claims.offsets[article_indices]
        counts = self.claims.offsets[article_indices + 1] - starts
        padded = np.zeros((len(group) * width, WORD_FEATURE_COUNT + 1), np.float32)
        source_rows = concatenate_ranges(starts, counts)
        is_checkable = self.claims.is_checkable[source_rows]
        target_rows = concatenate_ranges(np.arange(len(group)) * width, counts)[is_checkable]
        padded[target_rows, :-1], padded[target_rows, -1] = self.claims.matrix[source_rows[is_checkable]], 1
        return padded.reshape(len(group), width, -1)
