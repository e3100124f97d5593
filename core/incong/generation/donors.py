"""Search for donors: the articles whose text is swapped into a target article."""

from dataclasses import dataclass
from itertools import batched
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, vstack

from incong.features.corpus import Corpus
from incong.features.similarity import TextFeatures
from incong.features.term_statistics import WordStatistics, l2_normalize
from incong.features.tokens import Tokens
from incong.generation.article_store import UNDATED, ArticleStore
from incong.utils.parallel import map_in_processes
from incong.utils.progress import track_progress

if TYPE_CHECKING:
    import faiss

NO_DONOR = -1
"""Pads a row of donor indices."""
_DONORS_PER_ARTICLE = 6
_NEIGHBOUR_COUNT = 40
_MAX_EXACT_SEARCH_SIZE = 20_000
_STATISTICS_SAMPLE_SIZE = 20_000
_HEADLINE_DIMENSIONS, _STORY_DIMENSIONS = 128, 256
_OPENING_PARAGRAPHS = 4


@dataclass(frozen=True)
class DonorFilter:
    """Rejects a donor that covers the same story, which would give a congruent article a positive label."""

    max_similarity: float = 0.8
    """The highest cosine between the two headlines' vectors."""
    window_days: int = 2
    """A dated donor is more than this many days from its target."""
    same_story: float = 0.5
    """The highest TF-IDF cosine between the two stories' openings."""


class DonorSearch:
    """Finds donors in `store` that pass `donor_filter`. A `pool` is an array of indices that may swap text."""

    def __init__(self, store: ArticleStore, donor_filter: DonorFilter, seed: int, workers: int | None = None) -> None:
        self.store, self.donor_filter, self.seed = store, donor_filter, seed
        self.recalls: list[float] = []
        """The recall at 10 of each approximate search."""
        sample = np.random.default_rng(seed).permutation(len(store))[:_STATISTICS_SAMPLE_SIZE]
        corpus = Corpus(store.language, [self._get_opening(int(index)) for index in sorted(sample)])
        statistics = corpus.fit_statistics(dimensions=_HEADLINE_DIMENSIONS, epochs=0, seed=seed)
        self._headline_vectors = np.empty((len(store), _HEADLINE_DIMENSIONS), np.float16)
        self._story_vectors = np.empty((len(store), _STORY_DIMENSIONS), np.float16)
        batches = [list(batch) for batch in batched(range(len(store)), 2000)]
        encoded = map_in_processes(
            lambda batch: self._encode_articles(batch, statistics), batches, workers, max_serial_items=10
        )
        tfidf_blocks = []
        for batch, (headlines, stories, tfidf) in zip(track_progress(batches, "Encoding"), encoded, strict=True):
            self._headline_vectors[batch], self._story_vectors[batch] = headlines, stories
            tfidf_blocks.append(tfidf)
        self._headline_tfidf = vstack(tfidf_blocks, format="csr")

    def sample_random_donors(self, pool: np.ndarray) -> np.ndarray:
        """Return a row of random donors for each article in `pool`, padded with `NONE`."""
        rng = np.random.default_rng([self.seed, int(pool[0])])
        candidates = rng.integers(len(pool), size=(len(pool), 2 * _DONORS_PER_ARTICLE), dtype=np.int32)
        return self._filter_candidates(pool, candidates)

    def find_similar_donors(self, pool: np.ndarray) -> np.ndarray:
        """Return a row of donors for each article in `pool`, the most similar headline first, padded with `NONE`."""
        import faiss

        vectors = self._headline_vectors[pool].astype(np.float32)
        is_approximate = len(pool) > _MAX_EXACT_SEARCH_SIZE
        index: faiss.Index = faiss.IndexFlatIP(_HEADLINE_DIMENSIONS)
        if is_approximate:
            ivf = faiss.IndexIVFFlat(index, _HEADLINE_DIMENSIONS, int(2 * len(pool) ** 0.5), faiss.METRIC_INNER_PRODUCT)
            ivf.cp.min_points_per_centroid, ivf.cp.max_points_per_centroid, ivf.nprobe = 1, 64, 16
            ivf.train(vectors)
            index = ivf
        index.add(vectors)
        blocks = track_progress(np.array_split(np.arange(len(pool)), len(pool) // 10_000 + 1), "Finding donors")
        neighbours = np.concatenate([self._find_neighbours(index, vectors, block, pool) for block in blocks])
        if is_approximate:
            probes = np.linspace(0, len(pool) - 1, 200).astype(int)
            exact = faiss.knn(vectors[probes], vectors, 11, faiss.METRIC_INNER_PRODUCT)[1][:, 1:]
            self.recalls.append(float((exact[:, :, None] == neighbours[probes, None]).any(2).mean()))
        return self._filter_candidates(pool, neighbours)

    def _find_neighbours(
        self, index: faiss.Index, vectors: np.ndarray, block: np.ndarray, pool: np.ndarray
    ) -> np.ndarray:
        """Return the neighbours in `index` of the rows `block`, reranked by exact TF-IDF cosine."""
        similarities, neighbours = index.search(vectors[block], _NEIGHBOUR_COUNT)
        queries, candidates = np.repeat(pool[block], _NEIGHBOUR_COUNT), pool[neighbours.ravel()]
        cosines = self._headline_tfidf[queries].multiply(self._headline_tfidf[candidates]).sum(1)
        order = np.argsort(-cosines.reshape(neighbours.shape) - similarities / 8, axis=1, kind="stable")
        return np.take_along_axis(neighbours, order, 1).astype(np.int32)

    def _filter_candidates(self, pool: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Return the store indices of the first valid `candidates`, which are indices into `pool`."""
        donors = np.full((len(pool), _DONORS_PER_ARTICLE), NO_DONOR, np.int32)
        donor_counts = np.zeros(len(pool), int)
        days, limits = self.store.days, self.donor_filter
        # With the window, a corpus of a few days would have no donors.
        window = limits.window_days if np.ptp(days[pool]) > 4 * limits.window_days else -1
        max_cosines = ((self._headline_vectors, limits.max_similarity), (self._story_vectors, limits.same_story))
        for block in np.array_split(np.arange(len(pool)), len(pool) // 4096 + 1):
            for column in candidates[block].T:
                needs_donor = (donor_counts[block] < _DONORS_PER_ARTICLE) & (column != NO_DONOR) & (column != block)
                rows, columns = block[needs_donor], column[needs_donor]
                targets, sources = pool[rows], pool[columns]
                is_undated = np.minimum(days[targets], days[sources]) == UNDATED
                is_valid = is_undated | (np.abs(days[targets] - days[sources]) > window)
                for vectors, max_cosine in max_cosines:
                    is_valid &= (
                        np.einsum("ad,ad->a", vectors[targets], vectors[sources], dtype=np.float32) <= max_cosine
                    )
                valid_rows = rows[is_valid]
                donors[valid_rows, donor_counts[valid_rows]] = sources[is_valid]
                donor_counts[valid_rows] += 1
        return donors

    def _get_opening(self, index: int) -> list[str]:
        article = self.store.articles[index]
        return [article.headline, *article.paragraphs[:_OPENING_PARAGRAPHS]]

    def _encode_articles(
        self, indices: list[int], statistics: WordStatistics
    ) -> tuple[np.ndarray, np.ndarray, csr_array]:
        """Return the headline vectors, story vectors and normalised headline TF-IDF of the articles at `indices`."""
        openings = [self._get_opening(index) for index in indices]
        headline_tokens = statistics.lexicon.encode([opening[0] for opening in openings])
        story_tokens = statistics.lexicon.encode([" ".join(opening) for opening in openings])
        headlines = TextFeatures(statistics, headline_tokens)
        hashed_headlines = _hash_tfidf(headline_tokens, statistics, _HEADLINE_DIMENSIONS)
        tfidf, embeddings = headlines.bags[0], headlines.vectors
        tfidf.data /= np.repeat(np.sqrt(tfidf.power(2).sum(1)), np.diff(tfidf.indptr))
        headline_vectors = l2_normalize(0.6 * embeddings + hashed_headlines)
        story_vectors = _hash_tfidf(story_tokens, statistics, _STORY_DIMENSIONS)
        return headline_vectors.astype(np.float16), story_vectors.astype(np.float16), tfidf


def _hash_tfidf(tokens: Tokens, statistics: WordStatistics, dimensions: int) -> np.ndarray:
    """Reduce TF-IDF to `dimensions` columns by signed feature hashing, which approximately preserves cosines."""
    words = tokens.content
    hashes = (words.terms * 2654435761) >> 11
    weights = statistics.get_idf(words.terms) * (1 - 2 * (hashes // dimensions & 1)).astype(np.float32)
    return l2_normalize(csr_array((weights, hashes % dimensions, words.starts), (len(words), dimensions)).toarray())
