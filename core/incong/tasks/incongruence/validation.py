"""A trained model on labelled articles: its calibration, threshold and predictions."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import batched

import numpy as np

from incong.errors import RowError
from incong.items import Article
from incong.metrics.classification import BinaryPredictions
from incong.models.estimator import Dataset
from incong.models.storage import Model
from incong.preprocessing.articles import parse_labelled_article
from incong.readers.schema import Row
from incong.results import CheckResult
from incong.tasks.incongruence.calibration import (
    combine_log_ratios,
    compute_outlet_threshold,
    compute_threshold,
    fit_calibration,
)
from incong.utils.progress import track_progress


def calibrate_model(model: Model, data: Dataset[Article]) -> BinaryPredictions:
    """Set the calibration and threshold of `model` from `data.validation`, and return its predictions there."""
    articles, signals = [], []
    for indices in track_progress(list(batched(range(len(data.validation)), 256)), "Calibrating"):
        batch = [data.validation[index] for index in indices]
        # Dropping the text and the explanation closures bounds memory.
        signals += [replace(signal, unsupported_terms=list) for signal in model.estimator.predict(batch)]
        articles += [replace(article, paragraphs=[""] * len(article.paragraphs)) for article in batch]
    rate = model.estimator.settings.false_alarm_rate
    calibration = fit_calibration(articles, signals, rate)
    calibration.verifier = model.metadata.calibration.get("verifier")
    scores = calibration.compute_scores(combine_log_ratios(calibration.compute_evidence(articles, signals)))
    is_negative = np.array([not article.label for article in articles])
    paragraph_counts = np.array([len(article.paragraphs) for article in articles])
    outlets = np.array([article.outlet or "" for article in articles])
    model.metadata.calibration = asdict(calibration)
    model.metadata.threshold = threshold = max(
        compute_threshold(scores[is_negative], paragraph_counts[is_negative], rate),
        compute_outlet_threshold(scores[is_negative], outlets[is_negative], rate),
    )
    predictions = BinaryPredictions()
    for article, signal, score in zip(articles, signals, scores.tolist(), strict=True):
        has_paragraphs = article.paragraph_labels and signal.paragraphs is not None
        paragraphs = (article.paragraph_labels, signal.paragraphs) if has_paragraphs else ()
        predictions.add(article.label or 0, score, score >= threshold, article.kind, np.array(paragraphs))
    return predictions


def collect_predictions(pairs: Iterable[tuple[Row, CheckResult]]) -> BinaryPredictions:
    """Pair the label of each row in `pairs` with its result."""
    predictions = BinaryPredictions()
    for row, result in pairs:
        texts, scores = zip(*((paragraph.text, paragraph.score) for paragraph in result.paragraphs), strict=True)
        expected = parse_labelled_article({**row, "paragraphs": list(texts)}, result.lang)
        if expected.label is None:
            raise RowError("The row has no label.", "bad_label")
        paragraphs = (expected.paragraph_labels, scores) if expected.paragraph_labels and any(scores) else ()
        predictions.add(expected.label, result.score, result.incongruent, expected.kind, paragraphs)
    return predictions
