"""`--arch bde`: a bilinear layer over a frozen BERT's mean vectors for the headline and the body."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from incong.config import Settings
from incong.items import Article
from incong.models.estimator import Dataset
from incong.models.ghde.batch import Batch, build_batch
from incong.models.ghde.network import Bilinear, Logits
from incong.models.ghde.neural import NeuralEstimator
from incong.training.run import Run
from incong_baselines.incongruence.bert import OPTIONS, FrozenBert

_SAMPLE_SIZE = 500


class Bde(nn.Module):
    """Subtracts the headline and body `means`, which would dominate the bilinear layer, and normalises."""

    means: Tensor

    def __init__(self, means: Tensor) -> None:
        super().__init__()
        self.register_buffer("means", means)
        self.output = Bilinear(means.shape[1], -3.0, 1.0)

    def forward(self, batch: Batch) -> Logits:
        vectors = torch.as_tensor(np.stack([batch.headlines, batch.paragraphs]), device=self.means.device)
        return Logits(self.output.score_pairs(*nn.functional.normalize(vectors - self.means[:, None], dim=2)))


class BdeEstimator(NeuralEstimator):
    options: ClassVar[Mapping[str, Any]] = OPTIONS

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.reject_unsupported("tokenizer", "features", "embeddings")
        # Training encodes the initialisation sample and the validation rows twice.
        self._encode_text = lru_cache(maxsize=20_000)(self._compute_mean_vector)

    @cached_property
    def bert(self) -> FrozenBert:
        return FrozenBert(self.settings, "AutoModel")

    def initialize_network(self, data: Dataset[Article], run: Run) -> nn.Module:
        run.extra_metadata["bert"] = self.bert.name
        sample = self.create_batch(data.train[:: max(1, len(data.train) // _SAMPLE_SIZE)])
        return Bde(torch.from_numpy(np.stack([sample.headlines, sample.paragraphs]).mean(axis=1)))

    def restore_network(self, directory: Path, weights: dict[str, Tensor]) -> nn.Module:
        return Bde(weights["means"])

    def create_batch(self, articles: Sequence[Article]) -> Batch:
        merged = [
            replace(article, paragraphs=["\n".join(article.paragraphs)], paragraph_labels=None) for article in articles
        ]
        return build_batch(merged, lambda texts: np.stack([self._encode_text(text) for text in texts]))

    def create_optimizer(self, parameters: list[nn.Parameter]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(parameters, lr=self.settings.learning_rate)

    def _compute_mean_vector(self, text: str) -> np.ndarray:
        """Average the hidden states of the tokens of `text`, excluding special tokens."""
        tokens = self.bert.tokenize_text(text)
        sums = [self.bert.run_model(window)[1 : len(window) + 1].sum(0) for window in self.bert.split_windows(tokens)]
        return torch.stack(sums).sum(0).numpy() / len(tokens)
