"""Learning curves, ROC curves and calibration, as PNG files (the `plots` extra)."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from incong.errors import IncongError
from incong.extras import import_optional
from incong.jobs.evaluation.comparison import ModelMetrics
from incong.metrics.classification import BinaryPredictions
from incong.training.run import METRICS_FILE

type EpochLogs = dict[str, list[dict[str, Any]]]
_CALIBRATION_BINS = 10


def prepare_plots(directory: Path) -> None:
    """Import matplotlib and create `directory`, so that either fails before the scoring starts."""
    import_optional("matplotlib")
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise IncongError(f"Cannot create the directory {directory} for plots: {error.strerror}.") from error


def write_plots(models: Sequence[ModelMetrics], directory: Path) -> list[Path]:
    """Write the plots for `models` to `directory`, and return their paths. ROC and calibration need two classes."""
    predictions = {
        model.name: model.predictions
        for model in models
        if isinstance(model.predictions, BinaryPredictions) and len(set(model.predictions.labels)) == 2
    }
    logs = {name: rows for model in models for name, rows in _read_epoch_logs(model).items()}
    plots: list[tuple[str, Callable[[Any, Any], None], object]] = [
        ("learning.png", _draw_learning_curves, logs),
        ("roc.png", _draw_roc_curves, predictions),
        ("calibration.png", _draw_calibration_curves, predictions),
    ]
    return [_save_plot(directory / name, draw, data) for name, draw, data in plots if data]


def _save_plot(path: Path, draw: Callable[[Any, Any], None], data: object) -> Path:
    figure = import_optional("matplotlib.figure").Figure(figsize=(6, 5.5), layout="constrained")
    draw(figure, data)
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        for label in axes.legend(fontsize="small").get_texts():
            label.set_parse_math(False)
    figure.savefig(path, dpi=130)
    return path


def _read_epoch_logs(model: ModelMetrics) -> EpochLogs:
    """Return the logged epochs of each training stage, keyed by legend label."""
    path = model.directory and model.directory / METRICS_FILE
    stages: EpochLogs = {}
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines() if path and path.is_file() else ()):
        if "epoch" in row and "loss" in row:
            stages.setdefault(row.get("stage", ""), []).append(row)
    return {f"{model.name} {stage}" if len(stages) > 1 else model.name: rows for stage, rows in stages.items()}


def _draw_learning_curves(figure: Any, logs: EpochLogs) -> None:
    figure.set_figwidth(11)
    loss_axes, metric_axes = figure.subplots(1, 2)
    for name, rows in logs.items():
        epochs = [row["epoch"] for row in rows]
        (line,) = loss_axes.plot(epochs, [row["loss"] for row in rows], "o-", label=name)
        if "validation_loss" in rows[0]:
            loss_axes.plot(epochs, [row["validation_loss"] for row in rows], "x--", color=line.get_color())
        metric = next((key for key in rows[0] if key not in ("stage", "epoch", "loss")), "loss")
        metric_axes.plot(epochs, [row[metric] for row in rows], "o-", label=f"{name}: {metric}")
    loss_axes.set(xlabel="Epoch", title="Training loss (dashed: validation)")
    metric_axes.set(xlabel="Epoch", title="Validation metric")
    for axes in (loss_axes, metric_axes):
        axes.xaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)


def _draw_roc_curves(figure: Any, predictions_by_model: dict[str, BinaryPredictions]) -> None:
    from sklearn.metrics import roc_curve

    axes = _create_unit_axes(figure, title="ROC", xlabel="False-positive rate", ylabel="Recall")
    for name, predictions in predictions_by_model.items():
        label = f"{name} ({predictions.compute_metrics()['auroc']:.3f})"
        axes.plot(*roc_curve(predictions.labels, predictions.scores)[:2], label=label)


def _draw_calibration_curves(figure: Any, predictions_by_model: dict[str, BinaryPredictions]) -> None:
    axes = _create_unit_axes(figure, title="Calibration, classes balanced", xlabel="Score", ylabel="Fraction positive")
    for name, predictions in predictions_by_model.items():
        labels, scores = np.array(predictions.labels, int), np.array(predictions.scores)
        # Scores are calibrated on balanced classes, so each class gets half of the weight.
        weights = 1 / np.bincount(labels)[labels]
        bins = np.minimum(scores * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
        totals, score_sums, label_sums = (np.bincount(bins, weights * values) for values in (1, scores, labels))
        has_rows = totals > 0
        axes.plot(score_sums[has_rows] / totals[has_rows], label_sums[has_rows] / totals[has_rows], "o-", label=name)


def _create_unit_axes(figure: Any, **labels: str) -> Any:
    axes = figure.subplots(subplot_kw={"xlim": (0, 1), "ylim": (0, 1.01), **labels})
    axes.plot([0, 1], [0, 1], ":", color="grey")
    return axes
