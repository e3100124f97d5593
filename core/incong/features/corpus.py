"""Term counts over a news corpus, from which `WordStatistics` are fitted."""

from collections import Counter
from collections.abc import Sequence
from itertools import batched

import numpy as np
from scipy.sparse import vstack

from incong.features.embedding_training import train_contrastive_vectors
from incong.features.lexicon import SUBWORD_PREFIX, Lexicon
from incong.features.term_statistics import WordStatistics, compute_idf
from incong.features.tokens import NAME, PUNCTUATION, Tokens, find_run_starts, lengths_to_offsets
from incong.plugins.specs import Tokenizer
from incong.text.language import Language
from incong.utils.progress import track_progress

_COUNT_NAMES = ("documents", "paragraphs", "repeat", "earlier", "lead", "headlines", "copy", "tokens", "name")
_RATES = (
    ("repeat", "paragraphs"),
    ("earlier", "paragraphs"),
    ("lead", "paragraphs"),
    ("copy", "headlines"),
    ("name", "tokens"),
)
"""The numerator and denominator of each rate in `PROPERTIES`."""
_PRIOR_WEIGHT = 4
_MIN_FOOTER_COUNT, _MAX_FOOTERS = 6, 300
_BATCH_SIZE = 512


class Corpus:
    """Counts the terms of `documents` in `language`. A document is a headline followed by its paragraphs.

    `terms` and `vector_terms` limit the vocabulary and the number of terms with vectors. `folds` gives each document's
    cross-fitting fold: a network overfits to statistics that include its own training articles, so `statistics` can
    exclude one fold.
    """

    def __init__(
        self,
        language: Language,
        documents: Sequence[Sequence[str]],
        folds: Sequence[int] | None = None,
        *,
        terms: int = 80_000,
        vector_terms: int = 28_000,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        self._folds = np.zeros(len(documents), int) if folds is None else np.asarray(folds)
        self._fold_count = int(self._folds.max(initial=0)) + 1
        self._text_counts = np.array([len(document) for document in documents])
        self._boilerplate = [*language.read_data_lines("furniture"), *_find_repeated_footers(documents)]
        self._adverts = language.read_data_lines("adverts")
        # Duplicated, so that their terms reach the vocabulary's minimum count of two.
        listed_documents = [[line] for line in 2 * (self._boilerplate + self._adverts)]
        common_terms = Lexicon(language, tokenizer=tokenizer).find_common_terms(
            track_progress([*documents, *listed_documents], "Counting words"), terms
        )
        stems = [term for term in common_terms if not term.startswith(SUBWORD_PREFIX)]
        subwords = [term for term in common_terms if term.startswith(SUBWORD_PREFIX)]
        self.lexicon = Lexicon(language, stems + subwords, tokenizer)
        self.vector_term_count = min(vector_terms, len(stems))
        self._column_count = len(common_terms) + 1  # The last column is for unknown terms.
        self._counts = np.zeros((self._fold_count, len(_COUNT_NAMES), self._column_count))
        matrices = []
        for indices in track_progress(list(map(list, batched(range(len(documents)), _BATCH_SIZE))), "Counting terms"):
            tokens = self.lexicon.encode([text for index in indices for text in documents[index]])
            self._add_counts(tokens.exclude_flags(PUNCTUATION), self._text_counts[indices], self._folds[indices])
            matrices.append(tokens.content.to_term_matrix(self.vector_term_count))
        self._term_matrix = vstack(matrices, format="csr")

    def fit_statistics(
        self,
        excluded_fold: int | None = None,
        *,
        dimensions: int = 128,
        epochs: float = 3,
        seed: int = 0,
        initial_vectors: np.ndarray | None = None,
    ) -> WordStatistics:
        """Fit statistics to all folds but `excluded_fold`. The other arguments are those of `learn_vectors`."""
        document_mask = self._folds != excluded_fold
        totals = self._counts[np.arange(self._fold_count) != excluded_fold].sum(0)
        is_known = totals[_COUNT_NAMES.index("documents")] > 1
        counts = dict(zip(_COUNT_NAMES, totals * is_known, strict=True))
        idf = compute_idf(counts["documents"], int(document_mask.sum()))
        rates = [_smooth_rate(counts[numerator], counts[total], counts["documents"]) for numerator, total in _RATES]
        text_counts = self._text_counts[document_mask]
        base_rates = (counts["paragraphs"] + 1) / max(1, text_counts.sum())
        lifts = [self._compute_lift(lines, base_rates, excluded_fold) for lines in (self._boilerplate, self._adverts)]
        weights = (idf * (is_known if initial_vectors is None else 1))[: self.vector_term_count].astype(np.float32)
        matrix = self._term_matrix[np.flatnonzero(np.repeat(document_mask, self._text_counts))]
        vectors = train_contrastive_vectors(
            matrix, text_counts, weights, dimensions, epochs, seed, start=initial_vectors
        )
        return WordStatistics.pack(self.lexicon, np.stack([idf, *rates, *lifts], 1), vectors)

    def _compute_lift(self, lines: list[str], base_rates: np.ndarray, excluded_fold: int | None) -> np.ndarray:
        """Return the log ratio of each term's rate in `lines` to its base rate, scaled to [0, 1] around 0.5."""
        lines = [line for index, line in enumerate(lines) if index % self._fold_count != excluded_fold]
        frequencies = (
            self.lexicon.encode(lines).exclude_flags(PUNCTUATION).to_term_matrix(self._column_count - 1).sum(0)
        )
        lift = (np.concatenate((frequencies, [0]), dtype=float) + 0.5) / (len(lines) * base_rates + 0.5)
        return np.clip(0.5 + np.log(lift) / 8, 0, 1)

    def _add_counts(self, tokens: Tokens, text_counts: np.ndarray, folds: np.ndarray) -> None:
        width = self._column_count
        tokens = tokens.where(tokens.terms < width - 1)
        document_indices = np.repeat(np.arange(len(text_counts)), text_counts)[tokens.text_indices]
        token_text_indices = tokens.text_indices - lengths_to_offsets(text_counts)[document_indices]
        # A posting is a distinct (document, term, text). Text 0 of a document is its headline.
        keys = np.sort((document_indices * width + tokens.terms) * text_counts.max() + token_text_indices)
        document_terms, text_indices = np.divmod(keys[find_run_starts(keys)], text_counts.max())
        is_first, is_body = find_run_starts(document_terms), text_indices > 0
        posting_lists = np.cumsum(is_first) - 1
        paragraph_counts = np.bincount(posting_lists, is_body)[posting_lists]
        posting_bins = folds[document_terms // width] * width + document_terms % width
        token_bins, is_body_token = folds[document_indices] * width + tokens.terms, token_text_indices > 0
        bins = {
            "documents": posting_bins[is_first],
            "paragraphs": posting_bins[is_body],
            "repeat": posting_bins[is_body & (paragraph_counts > 1)],
            "earlier": posting_bins[is_body & ~is_first & np.roll(is_body, 1)],
            "lead": posting_bins[text_indices == 1],
            "headlines": posting_bins[~is_body],
            "copy": posting_bins[~is_body & (paragraph_counts > 0)],
            "tokens": token_bins[is_body_token],
            "name": token_bins[is_body_token & tokens.has_flags(NAME)],
        }
        for row, name in enumerate(_COUNT_NAMES):
            self._counts[:, row] += np.bincount(bins[name], minlength=self._fold_count * width).reshape(-1, width)


def _smooth_rate(numerators: np.ndarray, denominators: np.ndarray, document_frequencies: np.ndarray) -> np.ndarray:
    """Return each term's rate, shrunk towards the mean rate of the terms with a similar document frequency."""
    bands = np.log2(np.maximum(document_frequencies, 2)).astype(int)
    priors = (np.bincount(bands, numerators) + 0.5) / (np.bincount(bands, denominators) + 1)
    return (numerators + _PRIOR_WEIGHT * priors[bands]) / (denominators + _PRIOR_WEIGHT)


def _find_repeated_footers(documents: Sequence[Sequence[str]]) -> list[str]:
    """Return the last paragraphs that many `documents` share, which are an outlet's boilerplate."""
    counts = Counter(document[-1] for document in documents if len(document) > 2)
    return [paragraph for paragraph, count in counts.most_common(_MAX_FOOTERS) if count >= _MIN_FOOTER_COUNT]
