"""Comment relevance: whether a comment is about the post that it stands under."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from incong.errors import IncongError, RowError
from incong.items import Comment
from incong.metrics.calibration import fit_platt
from incong.metrics.classification import BinaryPredictions, LabelledPredictions
from incong.models.estimator import Dataset
from incong.models.storage import Model, find_model, load_model
from incong.readers.comment_exports.schema import COMMENTS
from incong.readers.reader import read_rows
from incong.readers.schema import ReadOptions, Row
from incong.results import CommentCategory, CommentResult, Failure
from incong.tasks.base import Task
from incong.tasks.binary_classification import SCORE_DECIMALS, collect_binary_predictions, compute_probabilities
from incong.tasks.comments.dataset import DATA_HELP, parse_comment_label, prepare_dataset
from incong.tasks.comments.markup import strip_markup
from incong.tasks.comments.posts import Posts
from incong.tasks.comments.rows import parse_comment
from incong.tasks.comments.rules import (
    MIN_CONTENT_WORDS,
    extract_content_words,
    find_words_not_in_post,
    is_other_language,
)
from incong.tasks.comments.spam import SPAM_THRESHOLD, assess_spam
from incong.tasks.comments.threads import ThreadSpool, attach_thread_samples
from incong.tasks.scorer import BatchMap, Scorer

_THRESHOLD = 0.55
_OFF_TOPIC_PRIOR = 0.25
"""Training classes are balanced, but most real comments are relevant. Scores are calibrated to this prior."""
_MIN_SPAM_SCORE = 0.95
_MAX_RELEVANT_WORD_LOGIT = math.log(0.35 / 0.65)
"""A comment with one content word is judged only if its log-odds on balanced classes are below this."""
_MAX_REPLY_LOGIT = math.log(3)
"""A reply whose log-odds against its parent exceed this has changed the topic, so the parent does not support it."""


class CommentScorer(Scorer[Comment, CommentResult]):
    """Scores each comment against its post and the other comments of that post in the same input.

    `post` is for comments that come without theirs: its text, or a file of one or more posts, read with `read`.
    `model` and `options` are those of `Scorer`.

    >>> scorer = CommentScorer(post="Ferry fares to double in May")
    >>> [result.category for result in scorer.score_many([{"comment": "The ferry is dear enough"}, {"comment": "👍"}])]
    ['relevant', 'too_short']
    """

    task = "comments"
    schema = COMMENTS
    requires_whole_input = True
    batch_size = 1024

    def __init__(
        self,
        model: str | Path | Model | None = None,
        *,
        post: str | Path | None = None,
        read: ReadOptions | None = None,
        **options: Any,
    ) -> None:
        if isinstance(model, str | Path):
            model = load_model(find_model(model, self.task), options.get("device", "auto"))
        if model and model.metadata.task == "incongruence":  # The Bangla paper scores comments with its news model.
            from incong.models.ghde.comments import convert_to_comment_model

            model = convert_to_comment_model(model)
        super().__init__(model, **options)
        self.posts = None if post is None else Posts(post, read or ReadOptions())

    def parse(self, row: Row) -> Comment:
        return parse_comment(row, self.lang, self.posts)

    def score_one(self, row: Row) -> CommentResult:
        """Score `row` as a thread of one comment. It passes through the reader, which redacts names."""
        (result,) = self.score_batch(list(read_rows([row], self.schema)))
        if isinstance(result, Failure):
            raise RowError(result.error, result.code)
        return result

    def score_batch(self, rows: Sequence[Row | Failure]) -> list[CommentResult | Failure]:
        """Return one result for each of `rows`, which are complete threads unless `score_batches` grouped them."""
        results = super().score_batch(attach_thread_samples(rows))
        for row, result in zip(rows, results, strict=True):
            if isinstance(result, CommentResult) and not isinstance(row, Failure):
                result.comment = row.get("display_comment", result.comment)
        return results

    def score_batches(
        self, batches: Iterable[list[Row | Failure]], map_batches: BatchMap = map
    ) -> Iterator[list[CommentResult | Failure]]:
        """Read all `batches` to a temporary file, score them by thread through `map_batches`, and restore the order."""
        read_error = None
        try:
            with closing(ThreadSpool()) as spool:
                try:
                    for batch in batches:
                        spool.add_batch(batch)
                except IncongError as error:  # The rows before a corrupt part of the input are still scored.
                    read_error = error
                for results in map_batches(self.score_batch, spool.iter_thread_batches(self.batch_size)):
                    spool.add_results(results)
                    yield from spool.iter_complete_batches()
                yield from spool.iter_complete_batches()
        except sqlite3.OperationalError as error:
            raise IncongError(f"Cannot store the comments in a temporary file: {error}. Set TMPDIR.") from error
        if read_error:
            raise read_error

    def score(self, model: Model, items: Sequence[Comment]) -> list[CommentResult]:
        language, threshold = model.estimator.language, self.get_threshold(model)
        language_codes = getattr(model.estimator, "language_codes", [language.code])
        stripped_items = _strip_items(items)
        scores = _compute_scores(model, stripped_items)
        logits = _convert_to_balanced_logits(model, scores)
        content_words = [extract_content_words(item.comment, language) for item in stripped_items]
        # A name from the post, such as a product's, does not put a comment in another language.
        is_foreign = [
            bool(words)
            and is_other_language(item.comment, language, language_codes)
            and bool(find_words_not_in_post(words, item.post))
            for item, words in zip(stripped_items, content_words, strict=True)
        ]
        is_readable = [bool(words) and not foreign for words, foreign in zip(content_words, is_foreign, strict=True)]
        assessments, results = assess_spam(items, logits, is_readable), []
        for index, item in enumerate(items):
            score, words, spam = scores[index], content_words[index], assessments[index]
            category: CommentCategory
            reason: str | None
            if spam.score >= SPAM_THRESHOLD:
                category, reason, score = "spam", spam.reason, max(score, _MIN_SPAM_SCORE)
            elif is_foreign[index] and (len(words) >= MIN_CONTENT_WORDS or not words[0].isascii()):
                category, reason = "other_language", f"The model judges only comments in: {', '.join(language_codes)}."
            elif len(words) < MIN_CONTENT_WORDS and (
                not is_readable[index] or score >= threshold or logits[index] > _MAX_RELEVANT_WORD_LOGIT
            ):
                category, reason = "too_short", "The comment has too few words that could indicate a topic."
            elif score >= threshold:
                category, reason = "off_topic", _describe_off_topic(item)
            else:
                category, reason = "relevant", None
            if category in ("too_short", "other_language"):
                # The model's score is unreliable here. The order of these comments is preserved, below 0.5.
                score = min(score, round(0.489 + score / 100, SCORE_DECIMALS))
            results.append(
                CommentResult(
                    id=item.id,
                    lang=item.lang,
                    model=model.metadata.name,
                    post_id=item.post_id,
                    comment=item.comment,
                    score=score,
                    off_topic=category in ("off_topic", "spam"),
                    category=category,
                    spam_score=round(spam.score, 4),
                    reason=reason,
                    notes=list(item.notes),
                )
            )
        return results


def _describe_off_topic(item: Comment) -> str:
    return "The comment's topic does not match the post" + (" or the rest of its thread." if item.thread[1:] else ".")


def _strip_items(items: Sequence[Comment]) -> list[Comment]:
    """Return `items` without markup in their comments, parents and thread samples."""
    samples = {sample: tuple(map(strip_markup, sample)) for sample in {item.thread for item in items}}
    return [
        Comment(
            *item.post,
            strip_markup(item.comment),
            item.lang,
            parent=item.parent and strip_markup(item.parent),
            thread=samples[item.thread],
        )
        for item in items
    ]


def _convert_to_balanced_logits(model: Model, scores: Sequence[float]) -> list[float]:
    probabilities = np.clip(scores, 1e-6, 1 - 1e-6)
    return (np.log(probabilities / (1 - probabilities)) - model.metadata.calibration.get("prior_shift", 0)).tolist()


def _compute_scores(model: Model, items: Sequence[Comment]) -> list[float]:
    """A reply that stays on its parent's topic is also scored together with the parent, and gets the lower score."""
    replies = {index: item for index, item in enumerate(items) if item.parent}
    joined = [replace(item, comment=f"{item.parent}\n{item.comment}") for item in replies.values()]
    under_parent = [replace(item, post_title="", post_body=item.parent, thread=()) for item in replies.values()]
    scores = compute_probabilities(model, model.estimator.predict([*items, *joined, *under_parent]))
    joined_scores = scores[len(items) : len(items) + len(replies)]
    parent_logits = _convert_to_balanced_logits(model, scores[len(items) + len(replies) :])
    # A model with a prior seldom flags a lone comment, so it needs positive evidence that the reply is on topic.
    max_logit = _MAX_REPLY_LOGIT + model.metadata.calibration.get("prior_shift", 0)
    for index, joined_score, parent_logit in zip(replies, joined_scores, parent_logits, strict=True):
        if parent_logit < max_logit:
            scores[index] = min(scores[index], joined_score)
    return scores[: len(items)]


def calibrate_model(model: Model, data: Dataset[Comment]) -> LabelledPredictions:
    """Set the calibration and threshold of `model` from `data.validation`, and return its predictions there."""
    logits, labels = model.estimator.predict(data.validation), [item.label or 0 for item in data.validation]
    slope, shift = fit_platt(logits, labels)
    prior_shift = math.log(_OFF_TOPIC_PRIOR / (1 - _OFF_TOPIC_PRIOR))
    model.metadata.calibration |= {"slope": slope, "shift": shift + prior_shift, "prior_shift": prior_shift}
    model.metadata.threshold = _THRESHOLD
    predictions = BinaryPredictions()
    for label, score in zip(labels, compute_probabilities(model, logits), strict=True):
        predictions.add(label, score, score >= _THRESHOLD)
    return predictions


TASK = Task(
    scorer=CommentScorer,
    default_arch="thread",
    prepare=prepare_dataset,
    calibrate=calibrate_model,
    collect_predictions=partial(collect_binary_predictions, flag="off_topic", read_label=parse_comment_label),
    corpus_help=DATA_HELP,
)
