"""`--arch xgb`: boosted trees over TF-IDF and SVD features."""

import math
import time
from collections.abc import Mapping, Sequence
from itertools import batched
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from incong.config import Settings
from incong.extras import import_optional
from incong.items import Article
from incong.metrics.classification import compute_auroc
from incong.models.estimator import Dataset, Estimator, Signals
from incong.preprocessing.tokenization import create_tokenizer
from incong.training.checkpoint import TrainerState
from incong.training.run import Run
from incong.utils.progress import track_progress
from incong_baselines.incongruence.tfidf import TopicFeatures

_TREES_FILE = "trees.json"
_TREES_PER_EPOCH = 10


class XgbEstimator(Estimator[Article, Signals]):
    options: ClassVar[Mapping[str, Any]] = {"max_depth": 6, "colsample_bytree": 0.6}

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.reject_unsupported("features", "embeddings")
        self._xgboost = import_optional("xgboost")
        self.features = TopicFeatures(create_tokenizer(settings))
        self.trees: Any = None

    def fit(self, data: Dataset[Article], run: Run) -> None:
        settings = self.settings
        if not self.features.vocabulary:
            self.features.fit(data.corpus or data.train, settings.seed)
        training, validation = self._build_matrix(data.train), self._build_matrix(data.validation)
        parameters = {"objective": "binary:logistic", "eta": settings.learning_rate, "seed": settings.seed}
        parameters |= {name: self.option(name) for name in self.options}
        trees = self.trees = self._xgboost.train(parameters, training, 0, xgb_model=self.trees)
        state, deadline = TrainerState(), time.monotonic() + 60 * (settings.minutes or math.inf)
        while (
            state.epoch < settings.epochs
            and state.epochs_since_best < settings.patience
            and time.monotonic() < deadline
        ):
            trees = self._xgboost.train(parameters, training, _TREES_PER_EPOCH, xgb_model=trees)
            state.step, state.loss = 1, float(trees.eval(training).rpartition(":")[2])
            state.finish_epoch("trees", {"auroc": compute_auroc(validation.get_label(), trees.predict(validation))})
            run.record_metrics(**state.history[-1])
            self.trees = self.trees if state.epochs_since_best else trees

    def predict(self, items: Sequence[Article]) -> list[Signals]:
        logits = self.trees.predict(self._build_matrix(items), output_margin=True).tolist() if items else []
        return [Signals({"off_topic_paragraph": logit}) for logit in logits]

    def save(self, directory: Path) -> None:
        self.features.save(directory)
        self.trees.save_model(directory / _TREES_FILE)

    def load(self, directory: Path) -> None:
        self.features.load(directory)
        self.trees = self._xgboost.Booster(model_file=directory / _TREES_FILE)

    @property
    def trainable_parameters(self) -> int:
        """The number of leaves."""
        return sum(tree.count("leaf=") for tree in self.trees.get_dump())

    def _build_matrix(self, articles: Sequence[Article]) -> Any:
        rows = [self.features.extract_features(batch) for batch in batched(track_progress(articles, "Features"), 2000)]
        return self._xgboost.DMatrix(np.concatenate(rows), [article.label or 0 for article in articles])
