"""`--arch bert-nsp`: BERT's next-sentence prediction for the headline and the body."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

from incong.items import Article
from incong.models.estimator import Dataset, Estimator, Signals
from incong.training.run import Run
from incong.utils.progress import track_progress
from incong_baselines.incongruence.bert import OPTIONS, FrozenBert


class NspEstimator(Estimator[Article, Signals]):
    """Has no trainable weights. Its model directory holds only the calibration and the BERT model's name."""

    options: ClassVar[Mapping[str, Any]] = OPTIONS

    @cached_property
    def bert(self) -> FrozenBert:
        return FrozenBert(self.settings, "AutoModelForNextSentencePrediction")

    def fit(self, data: Dataset[Article], run: Run) -> None:
        self.settings.reject_unsupported("tokenizer", "features", "embeddings")
        run.extra_metadata["bert"] = self.bert.name

    def predict(self, items: Sequence[Article]) -> list[Signals]:
        return [
            Signals({"off_topic_paragraph": self._compute_logit(article)}) for article in track_progress(items, "BERT")
        ]

    def save(self, directory: Path) -> None:
        pass

    def load(self, directory: Path) -> None:
        pass

    @property
    def trainable_parameters(self) -> int:
        return 0

    def _compute_logit(self, article: Article) -> float:
        """Return the log odds of BERT's random-sentence class, averaged over windows of `article`."""
        body = self.bert.tokenize_text("\n".join(article.paragraphs))
        return fmean(
            float(self.bert.run_model(headline, window).diff())
            for headline in self.bert.split_windows(
                self.bert.tokenize_text(article.headline), self.bert.max_length // 2
            )
            for window in self.bert.split_windows(body, len(headline))
        )
