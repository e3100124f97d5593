"""Calibration: from an architecture's logits to one score.

Each kind of finding is calibrated separately against congruent articles, which makes it a log likelihood ratio. Their
weighted sum is the ratio for any finding, so low evidence of one kind cannot cancel high evidence of another.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from incong.errors import IncongError
from incong.items import Article, get_finding_kinds
from incong.metrics.calibration import fit_platt
from incong.models.estimator import Signals
from incong.models.storage import ModelMetadata

type LinearMap = Sequence[float]
"""A slope and a bias."""
type Evidence = dict[str, np.ndarray]
"""For each kind of finding, each article's weighted log likelihood ratio."""

OFF_TOPIC, UNRELATED, CLAIM = "off_topic_paragraph", "unrelated_headline", "unsupported_claim"
KIND_PRIORS = {OFF_TOPIC: 0.3, UNRELATED: 0.55, CLAIM: 0.15}
"""Chosen on validation data. Real headlines paraphrase, so a lexical claim check is the noisiest."""
MAX_SHORT_PARAGRAPHS = 3
_MIN_POSITIVES, _MIN_GROUP_SIZE, _MIN_OUTLET_SIZE = 10, 100, 500
_DECIMALS = 6


@dataclass
class Calibration:
    """The field names are keys of `calibration` in model.json."""

    kinds: dict[str, LinearMap] = field(default_factory=dict)
    brief: float = 0.0
    """Added to a short article's evidence, so that one threshold gives it the same false-positive rate."""
    article: LinearMap = (1.0, 0.0)
    paragraph: LinearMap = (1.0, 0.0)
    false_alarm_rate: float | None = None
    """The fraction of congruent articles that the model's threshold was set to flag."""
    verifier: str | None = None
    """The name or directory of the verifier that runs with the model by default."""

    def compute_evidence(self, articles: Sequence[Article], signals: Sequence[Signals]) -> Evidence:
        """Convert the `signals` of `articles` to log likelihood ratios."""
        evidence = {}
        for kind in signals[0].article:
            slope, bias = self.kinds.get(kind, (1.0, 0.0))
            evidence[kind] = slope * np.array([signal.article[kind] for signal in signals]) + bias
            evidence[kind] += self.brief * _mask_short_articles(articles)
        return evidence

    def compute_scores(self, log_ratios: np.ndarray) -> np.ndarray:
        """Convert `log_ratios` to article scores from 0 to 1."""
        return expit(self.article[0] * log_ratios + self.article[1]).round(_DECIMALS)

    def compute_paragraph_scores(self, logits: Sequence[float] | np.ndarray) -> np.ndarray:
        """Convert paragraph `logits` to scores from 0 to 1."""
        return expit(self.paragraph[0] * np.asarray(logits, float) + self.paragraph[1]).round(_DECIMALS)


def read_calibration(metadata: ModelMetadata) -> Calibration:
    """Return the calibration in `metadata`."""
    # Format 1 may store `deep`, the weights of an untuned entailment model. The verifier has its own.
    stored = {key: value for key, value in metadata.calibration.items() if key != "deep"}
    try:
        return Calibration(**stored)
    except TypeError as error:
        raise IncongError(f"The calibration of the model {metadata.name} is damaged: {error}") from error


def combine_log_ratios(evidence: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return each article's log likelihood ratio for a finding of any kind in `evidence`."""
    return np.logaddexp.reduce(list(evidence.values()))


def fit_calibration(articles: Sequence[Article], signals: Sequence[Signals], false_positive_rate: float) -> Calibration:
    """Fit a calibration to the labelled `articles` and their `signals`."""
    calibration = Calibration(false_alarm_rate=false_positive_rate)
    labels = np.array([article.label for article in articles])
    expected_kinds = [get_finding_kinds(article) for article in articles]
    kinds = list(signals[0].article)
    for kind in kinds if len(kinds) > 1 else ():
        is_positive = np.array([kind in expected for expected in expected_kinds])
        logits, is_used = np.array([signal.article[kind] for signal in signals]), is_positive | (labels == 0)
        has_enough = is_positive.sum() >= _MIN_POSITIVES
        slope, bias = fit_platt(logits[is_used], is_positive[is_used]) if has_enough else (1.0, 0.0)
        calibration.kinds[kind] = slope, bias + float(np.log(KIND_PRIORS.get(kind, min(KIND_PRIORS.values()))))
    log_ratios = combine_log_ratios(calibration.compute_evidence(articles, signals))
    is_short = _mask_short_articles(articles)
    groups = [log_ratios[(labels == 0) & mask] for mask in (is_short, ~is_short)]
    if min(map(len, groups)) >= _MIN_GROUP_SIZE:
        calibration.brief = float(np.diff([np.quantile(group, 1 - false_positive_rate) for group in groups])[0])
    calibration.article = fit_platt(log_ratios + calibration.brief * is_short, labels)
    labelled_paragraphs = [
        (logit, label)
        for article, signal in zip(articles, signals, strict=True)
        if article.paragraph_labels and signal.paragraphs is not None
        for logit, label in zip(signal.paragraphs, article.paragraph_labels, strict=True)
    ]
    if labelled_paragraphs:
        paragraph_logits, paragraph_labels = np.array(labelled_paragraphs).T
        calibration.paragraph = fit_platt(paragraph_logits, paragraph_labels, balanced=False)
    return calibration


def compute_threshold(negative_scores: np.ndarray, paragraph_counts: np.ndarray, false_positive_rate: float) -> float:
    """Return the lowest threshold that holds congruent articles, and short and long ones separately, to the rate."""
    is_short = paragraph_counts <= MAX_SHORT_PARAGRAPHS
    groups = [
        group for group in (negative_scores[is_short], negative_scores[~is_short]) if len(group) >= _MIN_GROUP_SIZE
    ]
    return max(_compute_threshold_at_rate(group, false_positive_rate) for group in (negative_scores, *groups))


def compute_outlet_threshold(negative_scores: np.ndarray, outlets: np.ndarray, false_positive_rate: float) -> float:
    """Return the lowest threshold that holds each large outlet to twice the rate. Features score above wire stories."""
    names, counts = np.unique(outlets, return_counts=True)
    groups = (negative_scores[outlets == name] for name in names[counts >= _MIN_OUTLET_SIZE])
    return max((_compute_threshold_at_rate(group, 2 * false_positive_rate) for group in groups), default=0.0)


def _compute_threshold_at_rate(scores: np.ndarray, rate: float) -> float:
    max_unflagged = np.sort(scores)[max(0, len(scores) - 1 - int(rate * len(scores)))]
    return min(1.0, round(float(max_unflagged) + 10**-_DECIMALS, _DECIMALS))


def _mask_short_articles(articles: Sequence[Article]) -> np.ndarray:
    return np.array([len(article.paragraphs) <= MAX_SHORT_PARAGRAPHS for article in articles])
