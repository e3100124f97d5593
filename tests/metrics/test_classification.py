import math

import numpy as np
import pytest
from sklearn import metrics

from incong.jobs.evaluation.comparison import bootstrap_metrics, compute_intervals
from incong.metrics.classification import BinaryPredictions


def create_predictions(rows):
    predictions = BinaryPredictions()
    for row in rows:
        predictions.add(*row)
    return predictions


def sample_rows(rng, count):
    """Scores have one digit, so that many tie."""
    rows = []
    for label in [0, 1, 1, *rng.integers(2, size=count - 3)]:
        score, paragraph_labels = round(rng.random() + 0.3 * label, 1), [label, *[0] * rng.integers(1, 4)]
        kind = ("near", "far")[len(rows) % 2] if label else "intact"
        rows.append((label, score, score > 0.6, kind, [paragraph_labels, rng.random(len(paragraph_labels)).round(1)]))
    return rows


@pytest.mark.parametrize("seed", range(5))
def test_metrics_match_scikit_learn(seed):
    rows = sample_rows(np.random.default_rng(seed), 60)
    labels, scores, flagged, kinds = (np.array(column) for column in list(zip(*rows, strict=True))[:4])
    near = kinds != "far"
    expected = {
        "auroc": metrics.roc_auc_score(labels, scores),
        "accuracy": metrics.accuracy_score(labels, flagged),
        "unweighted_accuracy": metrics.balanced_accuracy_score(labels, flagged),
        "precision": metrics.precision_score(labels, flagged),
        "recall": metrics.recall_score(labels, flagged),
        "f1": metrics.f1_score(labels, flagged),
        "false_alarms": flagged[labels == 0].mean(),
        "near_auroc": metrics.roc_auc_score(labels[near], scores[near]),
        "far_recall": flagged[kinds == "far"].mean(),
        "paragraph_auroc": metrics.roc_auc_score(*np.hstack([row[4] for row in rows])),
        "far_paragraph_auroc": metrics.roc_auc_score(*np.hstack([row[4] for row in rows if row[3] == "far"])),
    }
    actual = create_predictions(rows).compute_metrics()
    assert {name: actual[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_resample_metrics_equal_those_of_the_resampled_rows(seed):
    rng = np.random.default_rng(seed)
    rows, indices = sample_rows(rng, 40), rng.integers(40, size=40)
    assert create_predictions(rows).compute_metrics(indices) == pytest.approx(
        create_predictions(rows[index] for index in indices).compute_metrics()
    )


def test_recall_interval_matches_the_binomial_interval():
    predictions = create_predictions((1, 0.5, number % 5 > 0) for number in range(400))
    intervals = compute_intervals(
        ["recall", "auroc"], bootstrap_metrics(predictions, ["recall", "auroc"], 1000, seed=0)
    )
    assert intervals == {"recall": pytest.approx((0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02), abs=0.006)}
    assert math.isnan(predictions.compute_metrics()["auroc"])
