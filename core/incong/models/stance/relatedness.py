"""The first step: whether the body is about the headline's story."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from incong.features.similarity import PAIR_FEATURES, TextFeatures, compute_pair_features
from incong.features.term_statistics import IDF, NAME_RATE, WordStatistics
from incong.features.tokens import TERM_BITS, Tokens, lengths_to_offsets
from incong.items import UNRELATED, StancePair, get_stance_labels
from incong.models.stance.base import count_body_repeats
from incong.models.stance.bodies import PairBatch
from incong.models.stance.optimization import minimize_with_l2_prior

_RELATED_LOSS_FRACTION = 0.6
"""About the related pairs' fraction of the FNC score."""
_MAX_MISSING_WEIGHT = 6.5
_HALF_WEIGHT_POSITION = 30
"""A match this many words into the body counts half as much as one at its start."""


def compute_features(batch: PairBatch, statistics: WordStatistics) -> np.ndarray:
    """Return one row of features for each pair in `batch`."""
    codes = [body.codes for body in batch.bodies]
    bodies = TextFeatures(
        statistics, Tokens(np.concatenate(codes), lengths_to_offsets(np.array(list(map(len, codes)))))
    )
    headlines = TextFeatures(statistics, batch.headline_tokens)
    similarities = compute_pair_features(headlines, batch.headline_indices, bodies, batch.body_indices)
    similarities = np.delete(similarities, PAIR_FEATURES.index("vector_cosine"), axis=1)
    return np.column_stack([np.ones(len(similarities)), similarities, *_compute_term_features(batch, statistics)])


def fit_weights(features: np.ndarray, pairs: Sequence[StancePair], initial: np.ndarray | None) -> np.ndarray:
    """Fit a logistic regression on the `features` of `pairs`, from the weights `initial` if given."""
    is_related = get_stance_labels(pairs) != UNRELATED
    sample_weights = np.ones(len(pairs))
    sample_weights[is_related] = count_body_repeats([pair for pair in pairs if pair.label != UNRELATED]) ** -0.5
    for mask, fraction in ((is_related, _RELATED_LOSS_FRACTION), (~is_related, 1 - _RELATED_LOSS_FRACTION)):
        sample_weights[mask] *= fraction * len(pairs) / max(sample_weights[mask].sum(), 1e-9)

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = features @ weights
        gradient = (sample_weights * (expit(logits) - is_related)) @ features
        return sample_weights @ (np.logaddexp(0, logits) - is_related * logits), gradient

    initial = np.zeros(features.shape[1]) if initial is None else initial
    return minimize_with_l2_prior(compute_loss, initial, penalty=0.3, max_steps=500)


def _compute_term_features(batch: PairBatch, statistics: WordStatistics) -> list[np.ndarray]:
    """How often and how early the body has the headline's terms, and whether the missing ones are names."""
    headline_tokens, bodies = batch.headline_tokens.content.take(batch.headline_indices), batch.bodies
    rows, terms = np.divmod(
        np.unique(headline_tokens.text_indices << TERM_BITS | headline_tokens.terms), 1 << TERM_BITS
    )
    body_sizes = np.array([len(body.terms) for body in bodies])
    body_indices = np.repeat(np.arange(len(bodies)), body_sizes)
    body_terms = np.concatenate([body.terms for body in bodies])
    # The last entry is a sentinel, where the search for an absent term may end.
    keys = np.append(body_indices << TERM_BITS | body_terms, np.iinfo(np.int64).max)
    log_counts = np.log1p(np.concatenate([*(body.counts for body in bodies), [0]]))
    first_positions = np.concatenate([*(body.first_positions for body in bodies), [0]])
    query_keys = batch.body_indices[rows] << TERM_BITS | terms
    key_indices = np.searchsorted(keys, query_keys)
    is_present = keys[key_indices] == query_keys

    def sum_by_pair(values: np.ndarray) -> np.ndarray:
        return np.bincount(rows, values, len(batch.headline_indices))

    properties = statistics.get_properties(terms)
    idf = properties[:, IDF] + 1e-3
    name_idf, tf_idf = idf * properties[:, NAME_RATE], idf * log_counts[key_indices] * is_present
    body_weights = (log_counts[:-1] * statistics.get_idf(body_terms)) ** 2
    body_norms = np.bincount(body_indices, body_weights, len(bodies))[batch.body_indices]
    max_tf_idf = np.zeros(len(batch.headline_indices))
    np.maximum.at(max_tf_idf, rows, tf_idf)
    total_idf, word_idf = sum_by_pair(idf) + 1e-9, idf - name_idf
    missing_features = [
        sum_by_pair(name_idf * ~is_present),
        sum_by_pair(word_idf * ~is_present),
        np.log1p(sum_by_pair(np.ones(len(rows)))),
        np.log1p(body_sizes[batch.body_indices]),
    ]
    # Short texts have few terms to miss. That excuses a weak match, but must not create one.
    has_match = sum_by_pair(is_present) > 0
    return [
        sum_by_pair(tf_idf * idf) / np.sqrt(sum_by_pair(idf**2) * body_norms + 1e-9),
        max_tf_idf,
        sum_by_pair(tf_idf) / total_idf,
        sum_by_pair(idf * is_present / (1 + first_positions[key_indices] / _HALF_WEIGHT_POSITION)) / total_idf,
        sum_by_pair(name_idf * is_present),
        sum_by_pair(word_idf * is_present),
        has_match,
        *(has_match * feature.clip(max=_MAX_MISSING_WEIGHT) for feature in missing_features),
    ]
