"""The second step: which side a related body takes, from its cue words.

Three linear models predict whether the body only reports the claim, whether the body denies it, and whether the
headline denies it. The two disagree when exactly one denies. Labels give only the outcome, so the last two are latent.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit, logit

from incong.features.term_statistics import WordStatistics
from incong.features.tokens import lengths_to_offsets
from incong.items import DISAGREE, DISCUSS, StancePair, get_stance_labels
from incong.models.stance import cue_network
from incong.models.stance.base import count_body_repeats
from incong.models.stance.bodies import PairBatch
from incong.models.stance.cue_features import CUES, CueCounts, CueVocabulary
from incong.models.stance.optimization import minimize_with_l2_prior

type Weights = dict[str, np.ndarray]

CLASS_WEIGHTS = np.array([1.2, 2.1, 1.0])
"""Agree, disagree, discuss. Unweighted, the rarest class would hardly ever be predicted."""
_POOLING_COUNT = 5
_BIAS_SCALE = 5.0
"""A feature's scale sets how freely its weight moves against the penalty."""
_DENIAL_PRIOR = np.array([{"refuting": 1.5, "denying": 1.0, "negation": 0.7}.get(name, 0) for name in CUES])


class PolarityFeatures(NamedTuple):
    reporting: csr_array
    body_denial: csr_array
    headline_denial: csr_array
    cues: csr_array
    """For the cue network."""


def compute_features(
    batch: PairBatch, rows: np.ndarray, statistics: WordStatistics, vocabulary: CueVocabulary
) -> PolarityFeatures:
    """Return the features of the pairs at `rows` in `batch`."""
    content, analyzed_headlines = batch.headline_tokens.content, {}
    headline_indices = batch.headline_indices[rows].tolist()
    for index in set(headline_indices):
        terms = np.unique(content.terms[content.starts[index] : content.starts[index + 1]])
        analyzed_headlines[index] = vocabulary.count_cues([batch.headlines[index]]), terms, statistics.get_idf(terms)
    bodies = [batch.bodies[index] for index in batch.body_indices[rows].tolist()]
    cue_rows, body_bags = [], []
    for index, body in zip(headline_indices, bodies, strict=True):
        coverage = body.compute_coverage(*analyzed_headlines[index][1:])
        positions, count = np.arange(len(coverage)), len(coverage)
        by_coverage = 0.6 ** np.argsort(np.argsort(-coverage, kind="stable"))
        uniform = np.full(count, count**-0.5 if count < 50 else 7 / count)
        poolings = np.stack([0.6**positions, 0.85**positions, by_coverage, coverage * 0.92**positions, uniform])
        summary = [np.log(min(count, 100) / 15) / 2, coverage.max() - 0.5, coverage[0] - 0.5]
        cue_rows.append(np.append(np.sqrt(poolings @ body.cue_counts.cues), summary))
        body_bags.append(body.cue_counts.compute_bag(0.7**positions + by_coverage))
    headline_counts, width = [analyzed_headlines[index][0] for index in headline_indices], len(vocabulary.common_words)
    body_cues, headline_cues = (
        np.array(cue_rows),
        np.concatenate([counts.cues for counts in headline_counts]).clip(0, 1),
    )
    body_words = _stack_bags([body.cue_counts for body in bodies], body_bags, width)
    headline_words = _stack_bags(headline_counts, [counts.compute_bag(np.ones(1)) for counts in headline_counts], width)
    bias = np.full((len(bodies), 1), _BIAS_SCALE)
    return PolarityFeatures(
        _join_columns(bias, 0.4 * body_cues, headline_cues, 1.3 * body_words, 1.3 * headline_words),
        _join_columns(bias, 0.7 * body_cues, 1.5 * body_words),
        _join_columns(bias, 2 * headline_cues, headline_words),
        _join_columns(bias / _BIAS_SCALE, body_cues, 2 * headline_cues),
    )


def predict_probabilities(features: PolarityFeatures, weights: Weights) -> np.ndarray:
    """Return the probabilities of agree, disagree and discuss for each row of `features`."""
    reporting, body_denial, headline_denial = _predict_factors(features[:3], weights["sides"])
    opposed = body_denial + headline_denial - 2 * body_denial * headline_denial
    reporting = expit((logit(reporting) + cue_network.compute_logits(features.cues.toarray(), weights["cues"])) / 2)
    return np.column_stack([(1 - reporting) * (1 - opposed), (1 - reporting) * opposed, reporting])


def fit_weights(features: PolarityFeatures, pairs: Sequence[StancePair], initial: Weights, seed: int) -> Weights:
    """Fit the `sides` and `cues` weights to the related `pairs`, from those in `initial` if it has them."""
    labels, repeat_counts, matrices = get_stance_labels(pairs), count_body_repeats(pairs), features[:3]
    sample_weights = CLASS_WEIGHTS[labels] / np.sqrt(repeat_counts)
    sample_weights *= (1 / repeat_counts).sum() / sample_weights.sum()
    takes_side = labels != DISCUSS

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        reporting, body, headline = _predict_factors(matrices, weights)
        opposed = body + headline - 2 * body * headline
        side_likelihood = np.where(labels == DISAGREE, opposed, 1 - opposed)
        opposed_gradient = takes_side * sample_weights * np.where(labels == DISAGREE, -1, 1) / side_likelihood
        logit_gradients = (
            sample_weights * (reporting - ~takes_side),
            opposed_gradient * (1 - 2 * headline) * body * (1 - body),
            opposed_gradient * (1 - 2 * body) * headline * (1 - headline),
        )
        gradient = np.concatenate([values @ matrix for values, matrix in zip(logit_gradients, matrices, strict=True)])
        return -sample_weights @ np.log(np.where(takes_side, (1 - reporting) * side_likelihood, reporting)), gradient

    initial_sides = initial.get("sides", _initialize_weights(matrices))
    return {
        "sides": minimize_with_l2_prior(compute_loss, initial_sides, penalty=1.0, max_steps=150),
        "cues": cue_network.fit_weights(
            features.cues.toarray(), ~takes_side, sample_weights, initial.get("cues"), seed
        ),
    }


def _stack_bags(counts: list[CueCounts], bags: list[np.ndarray], width: int) -> csr_array:
    offsets = lengths_to_offsets(np.array(list(map(len, bags))))
    word_ids = np.concatenate([item.word_ids for item in counts])
    return csr_array((np.concatenate(bags), word_ids, offsets), (len(counts), width))


def _join_columns(*blocks: np.ndarray | csr_array) -> csr_array:
    return hstack([csr_array(block) for block in blocks], format="csr")


def _predict_factors(matrices: Sequence[csr_array], weights: np.ndarray) -> list[np.ndarray]:
    blocks = np.split(weights, np.cumsum([matrix.shape[1] for matrix in matrices])[:-1])
    return [expit(matrix @ block).clip(1e-6, 1 - 1e-6) for matrix, block in zip(matrices, blocks, strict=True)]


def _initialize_weights(matrices: Sequence[csr_array]) -> np.ndarray:
    """Denial is rare and has cue words. From zero weights, denying and affirming would be symmetric."""
    reporting, body, headline = (np.zeros(matrix.shape[1]) for matrix in matrices)
    body[0], headline[0] = -5 / _BIAS_SCALE, -3 / _BIAS_SCALE
    body[1 : 1 + _POOLING_COUNT * len(CUES)] = np.tile(_DENIAL_PRIOR / 2, _POOLING_COUNT)
    headline[1 : 1 + len(CUES)] = 1.5 * _DENIAL_PRIOR
    return np.concatenate([reporting, body, headline])
