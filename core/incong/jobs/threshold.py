"""`incong.set_threshold`: the threshold for a chosen false-positive rate, from an unlabelled archive."""

import logging
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from incong.errors import IncongError
from incong.jobs.fine_tuning import MIN_FALSE_POSITIVES
from incong.models.storage import copy_model, find_model, read_metadata
from incong.readers.schema import ReadOptions
from incong.results import Failure
from incong.tasks import create_scorer
from incong.tasks.incongruence.calibration import compute_threshold
from incong.tasks.scorer import Scorer
from incong.utils.atomic_write import StagingDirectory, validate_output_directory
from incong.utils.progress import track_progress

log = logging.getLogger(__name__)


@dataclass
class Threshold:
    value: float
    false_alarm_rate: float
    """The fraction of the archive that it flags, which is at most the requested rate."""
    articles: int
    model: str


def set_threshold(
    inputs: Any,
    false_alarm_rate: float = 0.02,
    output: str | Path | None = None,
    *,
    model: str | Path | None = None,
    lang: str | None = None,
    fast: bool = False,
    deep: bool | str = False,
    verifier: str | Path | None = None,
    force: bool = False,
    read: ReadOptions | None = None,
) -> Threshold:
    """Return the threshold that flags `false_alarm_rate` of `inputs`, whose articles are assumed to be congruent.

    With `output`, a copy of `model` with that threshold is written there; `force` replaces an existing one. `lang`,
    `fast`, `deep`, `verifier` and `read` are as for `check`.
    """
    if not 0 < false_alarm_rate < 1:
        raise IncongError(f"false_alarm_rate must be between 0 and 1, such as 0.02, not {false_alarm_rate}.")
    with StagingDirectory(Path(output)) if output else nullcontext():
        if output:
            validate_output_directory(Path(output), force)
        scorer = create_scorer("incongruence", model, lang=lang, fast=fast, deep=deep, verifier=verifier)
        threshold = _measure_threshold(scorer, inputs, read, false_alarm_rate)
        if output:
            _write_model_copy(find_model(model or threshold.model, "incongruence"), Path(output), threshold)
    return threshold


def _measure_threshold(scorer: Scorer[Any, Any], inputs: Any, read: ReadOptions | None, rate: float) -> Threshold:
    scores, paragraph_counts, model_names, skipped_count = [], [], set(), 0
    for result in track_progress(scorer.score_many(inputs, read), "Scoring the archive"):
        if isinstance(result, Failure) or not result.checks:
            skipped_count += 1
            continue
        scores.append(result.score)
        paragraph_counts.append(len(result.paragraphs))
        model_names.add(result.model)
    if skipped_count:
        log.warning("Skipped %s row(s) that could not be scored.", f"{skipped_count:,}")
    if len(model_names) > 1:
        names = ", ".join(sorted(model_names))
        raise IncongError(f"The archive needs several models ({names}). Choose one with --model.")
    if len(scores) < (min_count := round(MIN_FALSE_POSITIVES / rate)):
        raise IncongError(f"A rate of {rate:g} needs {min_count:,} articles or more, not {len(scores):,}.")
    value = compute_threshold(np.array(scores), np.array(paragraph_counts), rate)
    return Threshold(value, float(np.mean(np.array(scores) >= value)), len(scores), model_names.pop())


def _write_model_copy(source: Path, destination: Path, threshold: Threshold) -> None:
    metadata = read_metadata(source)
    metadata.name, metadata.threshold = destination.resolve().name, threshold.value
    metadata.calibration["false_alarm_rate"] = threshold.false_alarm_rate
    metadata.data["threshold_from"] = {"model": threshold.model, "articles": threshold.articles}
    # The other metrics were measured at the old threshold.
    metadata.figures = {name: value for name, value in metadata.figures.items() if name.endswith("auroc")}
    copy_model(source, destination, metadata)
