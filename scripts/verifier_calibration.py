"""The weights that join a shipped verifier to its language's graph model, fitted on validation stories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from random import Random

import numpy as np
from rewritten import read_corpus_rows
from scipy.optimize import brentq
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from verifier_data import read_written_pairs

from incong.items import Article
from incong.metrics.classification import compute_auroc
from incong.models.estimator import Dataset
from incong.models.storage import Model
from incong.preprocessing.articles import parse_article
from incong.preprocessing.story import find_story
from incong.tasks.incongruence.calibration import CLAIM, OFF_TOPIC, UNRELATED, combine_log_ratios, read_calibration
from incong.tasks.incongruence.verification import collect_features, revise_evidence, verify_articles
from incong.verifier.cross_encoder import CrossEncoder
from incong.verifier.verifier import Verifier, VerifierWeights

TARGET_RATES = {"en": 0.028, "bn": 0.032, "zh": 0.024}
"""The fraction of real validation articles that the default check may flag."""
GRAPH_RATE_FRACTION = 0.45
"""The most of that rate that off-topic paragraphs and unrelated headlines may use together."""
CLAIM_SHARPNESS = 1.5
"""Scales the claim evidence, so that weak doubt about a real headline does not mask the graph model's evidence."""
GATE_QUANTILE = 0.88
SWAP_KINDS = ("random", "similar", "stray", "advert")


@dataclass
class ValidationSample:
    groups: np.ndarray
    """For each article: real, faithful, false, headline, or one of `SWAP_KINDS`."""
    features: dict[str, np.ndarray]

    def mask_groups(self, *names: str) -> np.ndarray:
        return np.isin(self.groups, names)

    def compute_log_ratios(self, weights: VerifierWeights | None) -> np.ndarray:
        evidence = {kind: self.features[kind] for kind in (OFF_TOPIC, UNRELATED, CLAIM)}
        return combine_log_ratios(revise_evidence(evidence, self.features, weights) if weights else evidence)


def sample_articles(data: Path, model: Model, dataset: Dataset[Article], real_count: int) -> list[Article]:
    """Return up to `real_count` real validation articles, with written and swapped ones. `kind` names the group."""
    language, rng = model.estimator.language, Random(0)
    training_ids = {article.id for article in dataset.corpus}
    rows = (row for row in read_corpus_rows(data, language.code) if row["id"] not in training_ids)
    stories = (find_story(parse_article(row, language.code), language) for row in rows)
    real = [replace(story.article, kind="real") for story in stories if story.status == "ok" and not story.roundup]
    pairs = [pair for pair in read_written_pairs(data, language) if pair.article.id not in training_ids]
    groups = [
        (real, 1),
        ([replace(pair.article, headline=pair.render_headline(1), kind="false") for pair in pairs], 0.25),
        ([replace(pair.article, headline=pair.render_headline(0), kind="faithful") for pair in pairs], 0.12),
        ([article for article in dataset.validation if article.kind == "headline"], 0.12),
        ([article for article in dataset.validation if article.kind in SWAP_KINDS], 0.15),
    ]
    return [item for group, ratio in groups for item in rng.sample(group, min(len(group), int(ratio * real_count)))]


def score_articles(articles: Sequence[Article], model: Model, encoder: CrossEncoder, gate: float) -> ValidationSample:
    """Run `model` and `encoder` on `articles`. Off-topic evidence above `gate` gets a second opinion."""
    calibration, verifier = (
        read_calibration(model.metadata),
        Verifier(encoder, VerifierWeights(paragraph={"gate": gate})),
    )
    blocks = []
    for batch in batched(articles, 128):
        signals = model.estimator.predict(batch)
        evidence = calibration.compute_evidence(batch, signals)
        blocks.append(
            collect_features(evidence, verify_articles(batch, signals, evidence, model.estimator.language, verifier))
        )
    features = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    return ValidationSample(np.array([article.kind for article in articles]), features)


def find_gate(articles: Sequence[Article], model: Model) -> float:
    """Return the off-topic evidence that `GATE_QUANTILE` of the real `articles` stay below."""
    real = [article for article in articles if article.kind == "real"]
    evidence = read_calibration(model.metadata).compute_evidence(real, model.estimator.predict(real))
    return float(np.quantile(evidence[OFF_TOPIC], GATE_QUANTILE))


def get_threshold_evidence(model: Model) -> float:
    """Return the log likelihood ratio at which `model` flags an article."""
    slope, bias = read_calibration(model.metadata).article
    return float((logit(model.metadata.threshold) - bias) / slope)


def fit_weights(sample: ValidationSample, model: Model, gate: float) -> VerifierWeights:
    """Fit weights under which the threshold of `model` flags its language's target rate of real articles."""
    threshold, rate = get_threshold_evidence(model), TARGET_RATES[model.metadata.lang]
    is_real, is_headline = sample.mask_groups("real"), sample.mask_groups("headline")
    claim = _fit_linear(
        sample,
        ("unsupported", "contradicted", CLAIM),
        sample.mask_groups("false"),
        sample.mask_groups("real", "faithful"),
    )
    claim = {name: CLAIM_SHARPNESS * weight for name, weight in claim.items()}
    unrelated = _fit_linear(sample, ("unsupported", "absent", UNRELATED), is_headline, is_real)
    # The two models together give an unrelated headline the median evidence that the graph model alone gave.
    fitted = sum(weight * sample.features[name] for name, weight in unrelated.items())
    unrelated["bias"] += float(np.median(sample.features[UNRELATED][is_headline]) - np.median(fitted[is_headline]))
    weights = VerifierWeights(claim, unrelated)
    if (has_opinion := ~np.isnan(sample.features["paragraph"])).any():
        is_swap = has_opinion & sample.mask_groups(*SWAP_KINDS)
        linear = _fit_linear(sample, (OFF_TOPIC, "paragraph"), is_swap, has_opinion & is_real)
        slope = min(1.0, linear["paragraph"] / max(linear[OFF_TOPIC], 0.5))
        weights.paragraph = {
            "gate": gate,
            "slope": slope,
            "bias": -slope * float(np.quantile(sample.features["paragraph"][is_swap], 0.2)),
        }

    def compute_margin(claim_shift: float, offset: float, target_rate: float) -> float:
        shifted = replace(weights, claim=claim | {"bias": claim["bias"] + claim_shift}, offset=offset)
        return float(np.quantile(sample.compute_log_ratios(shifted)[is_real], 1 - target_rate)) - threshold

    if compute_margin(-50, 0, GRAPH_RATE_FRACTION * rate) > 0:
        weights.offset = brentq(lambda offset: compute_margin(-50, offset, GRAPH_RATE_FRACTION * rate), -10, 0)
    claim["bias"] += brentq(lambda shift: compute_margin(shift, weights.offset, rate), -20, 20)
    for coefficients in (weights.claim, weights.unrelated, weights.paragraph):
        coefficients.update({name: round(value, 4) for name, value in coefficients.items()})
    return replace(weights, offset=round(weights.offset, 4))


def compute_metrics(sample: ValidationSample, model: Model, weights: VerifierWeights | None) -> dict[str, float]:
    """Return each group's flag rate, and its AUROC against real articles. Without `weights`, the graph model's."""
    log_ratios, metrics = sample.compute_log_ratios(weights), {}
    for group in ("real", "faithful", "false", "headline", "random", "similar"):
        metrics[f"{group}_flagged"] = np.mean(log_ratios[sample.mask_groups(group)] >= get_threshold_evidence(model))
        if group not in ("real", "faithful"):
            is_used = sample.mask_groups(group, "real")
            metrics[f"{group}_auroc"] = compute_auroc(sample.mask_groups(group)[is_used], log_ratios[is_used])
    return {name: round(float(value), 3) for name, value in metrics.items()}


def _fit_linear(
    sample: ValidationSample, names: Sequence[str], is_positive: np.ndarray, is_negative: np.ndarray
) -> dict[str, float]:
    is_used = is_positive | is_negative
    inputs = np.column_stack([sample.features[name][is_used] for name in names])
    regression = LogisticRegression(alpha=3.0, class_weight="balanced").fit(inputs, is_positive[is_used])
    return dict(zip([*names, "bias"], [*regression.coef_[0].tolist(), regression.intercept_.item()], strict=True))
