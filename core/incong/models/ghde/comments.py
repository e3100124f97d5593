"""GHDE on comments, as the Bangla paper uses it: each comment is the last paragraph of its post."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from incong.config import Settings
from incong.items import Article, Comment
from incong.models.estimator import Dataset, Estimator
from incong.models.ghde.estimator import GhdeEstimator
from incong.models.storage import Model
from incong.plugins.registry import get_registry
from incong.plugins.specs import ChunkerSpec
from incong.text.paragraphs import split_paragraphs
from incong.training.run import Run
from incong.utils.disk_list import DiskBackedList


class GhdeCommentEstimator(Estimator[Comment, float]):
    options: ClassVar[Mapping[str, Any]] = GhdeEstimator.options

    def __init__(self, settings: Settings, ghde: GhdeEstimator | None = None) -> None:
        super().__init__(settings)
        self.ghde = ghde or GhdeEstimator(settings)
        chunkers = get_registry().find_all(ChunkerSpec, lang=settings.lang, name=settings.chunker)
        self._chunk = chunkers[-1].chunk if chunkers else None

    def fit(self, data: Dataset[Comment], run: Run) -> None:
        train, validation = (
            DiskBackedList(map(self._create_article, split)) for split in (data.train, data.validation)
        )
        comments: dict[tuple[str, str], list[str]] = {}
        for item in data.corpus:
            comments.setdefault(item.post, []).append(item.comment)
        corpus = [Article(title, [body, *texts]) for (title, body), texts in comments.items()]
        self.ghde.fit(Dataset(train, validation, corpus), run)

    def predict(self, items: Sequence[Comment]) -> list[float]:
        return [(signals.paragraphs or [0.0])[-1] for signals in self.ghde.predict([*map(self._create_article, items)])]

    def save(self, directory: Path) -> None:
        self.ghde.save(directory)

    def load(self, directory: Path) -> None:
        self.ghde.load(directory)

    @property
    def trainable_parameters(self) -> int:
        return self.ghde.trainable_parameters

    def _create_article(self, item: Comment) -> Article:
        """The first paragraph is the headline of a post that has no title."""
        texts = split_paragraphs(item.post_body, self.language, self._chunk)
        headline, *paragraphs = [item.post_title, *texts] if item.post_title or not texts else texts
        paragraph_labels = [0] * len(paragraphs) + [item.label or 0]
        return Article(
            headline, [*paragraphs, item.comment], item.lang, label=item.label, paragraph_labels=paragraph_labels
        )


def convert_to_comment_model(model: Model) -> Model:
    """Return a GHDE `model` as a comments model with its paragraph calibration, and any other `model` unchanged."""
    if not isinstance(model.estimator, GhdeEstimator):
        return model
    slope, shift = model.metadata.calibration["paragraph"]
    # Remove the prior of swapped paragraphs, which are rare, to get probabilities on balanced classes.
    shift -= math.log(model.metadata.data["foreign_paragraph_odds"])
    metadata = replace(model.metadata, task="comments", threshold=0.5, calibration={"slope": slope, "shift": shift})
    return Model(metadata, GhdeCommentEstimator(model.estimator.settings, model.estimator))
