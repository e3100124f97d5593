"""The incongruence scorer: whether a headline matches its story."""

import pkgutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scipy.special import logit

from incong.errors import IncongError
from incong.items import Article
from incong.models.storage import Model
from incong.plugins.lazy import lazy
from incong.plugins.registry import get_registry
from incong.plugins.specs import BundledModel
from incong.preprocessing.articles import parse_article
from incong.preprocessing.story import Story, find_story
from incong.readers.schema import ARTICLES, ReadOptions, Row
from incong.results import FAST_NOTE, CheckResult, Failure, Finding, ParagraphScore
from incong.tasks.base import Task
from incong.tasks.incongruence.assessment import Assessment, assess_stories
from incong.tasks.incongruence.calibration import CLAIM, UNRELATED, read_calibration
from incong.tasks.incongruence.findings import FindingBuilder
from incong.tasks.incongruence.validation import calibrate_model, collect_predictions
from incong.tasks.scorer import Scorer, load_bundled_model
from incong.verifier.verifier import (
    Verifier,
    find_verifier,
    get_plugin_verifier,
    load_entailment_verifier,
    load_verifier,
)

UNSCORED = 0.5
"""The score of an article that cannot be checked."""
_STYLE_NOTE = "The headline's style is sensational. This does not change the score."
_NEAR_MISS_LOGIT_MARGIN = 0.6
_VERIFIER_BATCH_SIZE = 8


class Checker(Scorer[Article, CheckResult]):
    """Checks headlines against their stories.

    Args:
        model: A bundled model's name or a model directory. By default, the bundled model of each row's language.
        fast: Run the graph model alone, without the verifier.
        deep: Add the verifier's large model, which is downloaded on first use. A string names an entailment model, on
            the hub or in a directory, to use in place of the verifier.
        verifier: A plugin's verifier or a verifier directory, in place of the one that the model names.
        options: `lang`, `threshold` and `device`, as for every scorer.
    """

    task = "incongruence"
    schema = ARTICLES

    def __init__(
        self,
        model: str | Path | Model | None = None,
        *,
        fast: bool = False,
        deep: bool | str = False,
        verifier: str | Path | None = None,
        **options: Any,
    ) -> None:
        super().__init__(model, **options)
        if fast and (deep or verifier):
            raise IncongError("--fast runs the graph model alone, so it cannot be combined with --deep or --verifier.")
        self.fast, self.deep, self.verifier = fast, deep, verifier and find_verifier(verifier)
        self._verifiers: dict[str, Verifier | None] = {}
        if not fast and (deep or verifier or not self.model or read_calibration(self.model.metadata).verifier):
            self.batch_size = _VERIFIER_BATCH_SIZE

    def check(self, headline: str, body: str | Sequence[str]) -> CheckResult:
        """Check `headline` against `body`, which is text or a list of paragraphs. Raises `RowError` on bad input."""
        return self.score_one({"headline": headline, "body": body})

    def check_many(
        self, articles: Any, options: ReadOptions | None = None, **kwargs: Any
    ) -> Iterator[CheckResult | Failure]:
        """Yield one result for each of `articles`, in order. The arguments are those of `score_many`."""
        return self.score_many(articles, options, **kwargs)

    def parse(self, row: Row) -> Article:
        return parse_article(row, self.lang, self.model.estimator.settings.chunker if self.model else None)

    def score(self, model: Model, items: Sequence[Article]) -> list[CheckResult]:
        stories = [find_story(article, model.estimator.language) for article in items]
        results = [_create_unscored_result(model, *pair) for pair in zip(items, stories, strict=True)]
        if indices := [index for index, story in enumerate(stories) if story.status == "ok"]:
            assessments = assess_stories([stories[index] for index in indices], model, self.get_verifier(model))
            for index, assessment in zip(indices, assessments, strict=True):
                self._fill_result(
                    results[index],
                    assessment,
                    FindingBuilder(items[index], stories[index], model.estimator.language),
                    model,
                )
        _add_style_notes(results, stories, model.metadata.lang)
        return results

    def get_verifier(self, model: Model) -> Verifier | None:
        """Return the verifier that runs with `model`, if there is one."""
        if (lang := model.metadata.lang) not in self._verifiers:
            self._verifiers[lang] = None if self.fast else self._select_verifier(model)
        return self._verifiers[lang]

    def _select_verifier(self, model: Model) -> Verifier | None:
        if isinstance(self.deep, str):
            return load_entailment_verifier(self.deep, self.device)
        language = model.estimator.language
        name = self.verifier or read_calibration(model.metadata).verifier
        if name := name or (get_plugin_verifier(language.code) if self.deep else None):
            return load_verifier(name, language.code, deep=self.deep, device=self.device)
        if self.deep and language.entailment_model:
            return load_entailment_verifier(language.entailment_model, self.device)
        return None

    def _fill_result(self, result: CheckResult, assessment: Assessment, builder: FindingBuilder, model: Model) -> None:
        verifier, story = self.get_verifier(model), builder.story
        result.threshold, result.checks = self.get_threshold(model), assessment.checks
        result.score = assessment.score
        result.incongruent = result.score >= result.threshold
        result.near_miss = not result.incongruent and bool(
            logit(result.score) >= logit(result.threshold) - _NEAR_MISS_LOGIT_MARGIN
        )
        result.false_alarm_rate = assessment.calibration.false_alarm_rate if self.threshold is None else None
        for index, score in zip(story.paragraph_indices, assessment.paragraph_scores, strict=False):
            result.paragraphs[index].score = score
        if story.roundup and not (result.incongruent and assessment.checks):
            result.status, result.incongruent, result.near_miss = "roundup", False, False
        if result.incongruent:
            result.findings = [
                _create_finding(kind, score, assessment, builder) for kind, score in assessment.rank_kinds()
            ]
        if self.fast:
            result.notes.append(FAST_NOTE)
        elif self.deep and not (verifier and verifier.is_deep):
            result.notes.append(
                f"--deep has no larger model for {builder.language.name}, so only the default checks ran."
            )


def _create_unscored_result(model: Model, article: Article, story: Story) -> CheckResult:
    return CheckResult(
        id=article.id,
        lang=article.lang,
        model=model.metadata.name,
        headline=article.headline,
        score=UNSCORED,
        incongruent=False,
        status=story.status,
        paragraphs=[ParagraphScore(text, 0.0) for text in article.paragraphs],
        findings=[],
        checks=[],
        notes=story.notes,
    )


def _create_finding(kind: str, score: float, assessment: Assessment, builder: FindingBuilder) -> Finding:
    verification = assessment.verification
    if kind == UNRELATED:
        return builder.explain_unrelated(score, assessment.signals.unsupported_terms())
    if kind == CLAIM and verification:
        return builder.explain_verified_claim(score, verification.verdict)
    if kind == CLAIM:
        return builder.explain_lexical_claim(score, assessment.signals.unsupported_terms())
    return builder.explain_off_topic(
        score, assessment.paragraph_scores, verification.paragraph_logits if verification else {}
    )


def _add_style_notes(results: Sequence[CheckResult], stories: Sequence[Story], lang: str) -> None:
    if get_registry().find_all(BundledModel, task="style", lang=lang, default=True):
        predict_sensational = pkgutil.resolve_name("incong.tasks.style.scorer:predict_sensational")
        verdicts = predict_sensational(load_bundled_model("style", lang), [story.article.headline for story in stories])
        for result, is_sensational in zip(results, verdicts, strict=True):
            result.notes += [_STYLE_NOTE] * is_sensational


TASK = Task(
    scorer=Checker,
    default_arch="match",
    prepare=lazy("incong.tasks.incongruence.dataset:prepare_dataset"),
    calibrate=calibrate_model,
    collect_predictions=collect_predictions,
    corpus_help=(
        "Put news articles there, 500 or more, as JSON Lines or CSV with a headline and a body; they need no labels. "
        "Your own archive will do, as will Wikinews (dumps.wikimedia.org) or, for Bangla, the Prothom Alo corpus "
        "on Kaggle (Bangla Newspaper Dataset)."
    ),
)
