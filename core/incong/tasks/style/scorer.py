"""Headline style: whether a headline is clickbait, regardless of its story."""

from collections.abc import Sequence
from functools import partial

from incong.errors import RowError
from incong.items import Headline
from incong.metrics.classification import LabelledPredictions
from incong.models.estimator import Dataset
from incong.models.storage import Model
from incong.models.style.base import StyleEstimator
from incong.preprocessing.articles import parse_binary_label
from incong.readers.schema import ARTICLES, COMMON, HEADLINE, LABELS, Row, Schema
from incong.results import StyleResult
from incong.tasks import binary_classification
from incong.tasks.base import Task
from incong.tasks.scorer import Scorer
from incong.tasks.style.dataset import CORPUS_HELP, parse_headline, prepare_dataset
from incong.tasks.style.highlights import select_highlights
from incong.text.outlets import strip_outlet

HEADLINES = Schema({**COMMON, **HEADLINE, **LABELS, "outlet": ARTICLES.fields["outlet"]}, required=(("headline",),))


def predict_sensational(model: Model, headlines: Sequence[str]) -> list[bool]:
    """Return whether `model` flags each of `headlines`, without detecting languages or computing highlights."""
    items = [_create_model_input(model, headline) for headline in headlines]
    return [score >= model.metadata.threshold for score in _compute_scores(model, items)]


class StyleScorer(Scorer[Headline, StyleResult]):
    """Scores rows that have a `headline`.

    >>> StyleScorer().score_one({"headline": "17 things only ferry commuters will understand"}).sensational
    True
    """

    task = "style"
    schema = HEADLINES
    batch_size = 512

    def parse(self, row: Row) -> Headline:
        return parse_headline(row, self.lang)

    def get_model(self, lang: str) -> Model:
        try:
            return super().get_model(lang)
        except RowError as error:
            if error.code != "no_model":
                raise
            raise RowError(f"{error} {CORPUS_HELP}", error.code) from None

    def score(self, model: Model, items: Sequence[Headline]) -> list[StyleResult]:
        estimator, threshold = model.estimator, self.get_threshold(model)
        inputs = [_create_model_input(model, item.text, item.outlet) for item in items]
        results = [
            StyleResult(
                id=item.id,
                lang=item.lang,
                model=model.metadata.name,
                headline=item.text,
                score=score,
                sensational=score >= threshold,
            )
            for item, score in zip(items, _compute_scores(model, inputs), strict=True)
        ]
        flagged_indices = [index for index, result in enumerate(results) if result.sensational]
        if flagged_indices and isinstance(estimator, StyleEstimator):
            attributions = estimator.compute_attributions([inputs[index] for index in flagged_indices])
            for index, token_attributions in zip(flagged_indices, attributions, strict=True):
                results[index].words = select_highlights(items[index].text, token_attributions, estimator.language)
        return results


def calibrate_model(model: Model, data: Dataset[Headline]) -> LabelledPredictions:
    """Calibrate `model` on `data.validation` for balanced classes. The threshold keeps the training class prior."""
    logits, labels = model.estimator.predict(data.validation), [item.label or 0 for item in data.validation]
    return binary_classification.calibrate_model(
        model, logits, labels, getattr(model.estimator, "decision_boundary", None)
    )


def _create_model_input(model: Model, headline: str, outlet: str | None = None) -> Headline:
    return Headline(strip_outlet(headline, model.estimator.language, outlet), model.metadata.lang)


def _compute_scores(model: Model, items: Sequence[Headline]) -> list[float]:
    return binary_classification.compute_probabilities(model, model.estimator.predict(items))


TASK = Task(
    scorer=StyleScorer,
    default_arch="ngrams",
    prepare=prepare_dataset,
    calibrate=calibrate_model,
    collect_predictions=partial(
        binary_classification.collect_binary_predictions, flag="sensational", read_label=parse_binary_label
    ),
    corpus_help=CORPUS_HELP,
)
