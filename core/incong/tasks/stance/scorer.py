"""Stance: whether a body agrees with a headline, disagrees, only discusses it, or is unrelated."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from incong.errors import IncongError
from incong.items import STANCES, StancePair
from incong.models.stance.estimator import TwoStepEstimator
from incong.models.storage import Model
from incong.readers.schema import ReadOptions, Row
from incong.results import StanceResult
from incong.tasks.base import Task
from incong.tasks.scorer import Scorer
from incong.tasks.stance.dataset import DATA_HELP, collect_predictions, parse_pair, predict_validation, prepare_dataset
from incong.tasks.stance.fnc import HEADLINES, ROWS, BodyTable

_VERIFIER_BATCH_SIZE = 32


class StanceScorer(Scorer[StancePair, StanceResult]):
    """Predicts the stance of a body towards a headline.

    Args:
        model: A bundled model's name or a model directory.
        fast: Run the lexical model alone, without the verifier.
        deep: Add a large model, which is downloaded on first use.
        bodies: A table of bodies, for rows that name their body by id as the Fake News Challenge's do.
        read: How to read `bodies`.
        options: `lang` and `device`, as for every scorer.

    >>> story = "Reports that the Tarnwick ferry sank are a hoax, the coastguard said. The ferry is in port."
    >>> StanceScorer().score_one({"headline": "Tarnwick ferry sinks", "body": story}).stance
    'disagree'
    """

    task = "stance"
    schema = ROWS
    batch_size = 1024

    def __init__(
        self,
        model: str | Path | Model | None = None,
        *,
        fast: bool = False,
        deep: bool = False,
        bodies: str | Path | None = None,
        read: ReadOptions | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model, **options)
        if self.threshold is not None:
            raise IncongError("Stance has no threshold: the most probable of the four classes is the result.")
        if fast and deep:
            raise IncongError("--fast runs the lexical model alone, so it cannot be combined with --deep.")
        self.fast, self.deep, self.bodies = fast, deep, BodyTable(bodies, read) if bodies else None
        if self.bodies:
            self.schema = HEADLINES  # type: ignore[misc]
        if not fast and (deep or not self.model or self.model.estimator.settings.options.get("verifier")):
            self.batch_size = _VERIFIER_BATCH_SIZE

    def parse(self, row: Row) -> StancePair:
        return parse_pair(self.bodies.join_body(row) if self.bodies else row, self.lang)

    def score(self, model: Model, items: Sequence[StancePair]) -> list[StanceResult]:
        estimator, checks = model.estimator, ["stance"]
        if isinstance(estimator, TwoStepEstimator):
            encoder = None if self.fast else estimator.deep_encoder if self.deep else estimator.default_encoder
            predictions = estimator.predict_with(items, encoder)
            checks += ["verifier"] * (encoder is not None) + ["entailment"] * self.deep
        elif self.deep:
            raise IncongError(f"The architecture {model.metadata.arch} has no --deep.")
        else:
            predictions = list(estimator.predict(items))
        return [
            StanceResult(
                id=item.id,
                body_id=item.body_id,
                lang=item.lang,
                model=model.metadata.name,
                headline=item.headline,
                stance=STANCES[int(prediction.probabilities.argmax())],
                probabilities=dict(zip(STANCES, prediction.probabilities.astype(float).round(7).tolist(), strict=True)),
                sentences=prediction.sentences,
                checks=list(checks),
            )
            for item, prediction in zip(items, predictions, strict=True)
        ]


TASK = Task(
    scorer=StanceScorer,
    default_arch="two-step",
    prepare=prepare_dataset,
    calibrate=predict_validation,
    collect_predictions=collect_predictions,
    corpus_help=DATA_HELP,
)
