"""The estimator of `--arch ghde`. The defaults follow the paper, and the options reproduce its Table 4 ablations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from incong.config import Settings
from incong.errors import IncongError
from incong.features.sentence_transformer import SentenceTransformerEncoder
from incong.graph.edges import STRUCTURES
from incong.graph.message_passing import LIBRARIES, select_library
from incong.items import Article
from incong.models.estimator import Dataset
from incong.models.ghde.batch import Batch, build_batch
from incong.models.ghde.encoders import SentenceProjection
from incong.models.ghde.network import Ghde, Logits, compute_ghde_loss
from incong.models.ghde.recurrent import RecurrentEstimator
from incong.models.ghde.text_encoding import collect_texts
from incong.training.run import Run

_SAMPLE_SIZE = 100
"""The number of articles whose sentence vectors initialise the projection."""


class GhdeEstimator(RecurrentEstimator):
    options: ClassVar[Mapping[str, Any]] = {
        **RecurrentEstimator.options,
        "supervision": "article",
        "edge_loss": 0.1,
        "edges": "headline",
        "node_encoder": "gru",
        "decay": 0.1,
        "decay_every": 3.0,
        "graph_library": "auto",
    }

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.supervision = self.get_choice("supervision", ("article", "paragraph"))
        self.structure = self.get_choice("edges", STRUCTURES)
        self.library = self.get_choice("graph_library", LIBRARIES)
        self.uses_word_encoder = self.option("node_encoder") == "gru"
        if not self.uses_word_encoder:
            settings.reject_unsupported("features", "embeddings")

    @cached_property
    def sentence_encoder(self) -> SentenceTransformerEncoder:
        return SentenceTransformerEncoder(self.option("node_encoder"), str(self.device))

    def fit(self, data: Dataset[Article], run: Run) -> None:
        for name in ("decay", "decay_every"):
            if self.option(name) <= 0:
                raise IncongError(f"{name} must be above 0, not {self.option(name)}.")
        if self.option("edge_loss") < 0:
            raise IncongError(f"edge_loss must be at least 0, not {self.option('edge_loss')}.")
        run.extra_metadata["graph_library"] = select_library(self.device, self.library)
        label_counts = Counter(label for article in data.validation for label in article.paragraph_labels or ())
        run.extra_metadata["foreign_paragraph_odds"] = round((label_counts[1] + 1) / (label_counts[0] + 1), 4)
        super().fit(data, run)

    def build_network(self, encoder: nn.Module) -> nn.Module:
        return Ghde(encoder, self.structure, self.library)

    def initialize_network(self, data: Dataset[Article], run: Run) -> nn.Module:
        if self.uses_word_encoder:
            return super().initialize_network(data, run)
        encoder = SentenceProjection(self.sentence_encoder.dimensions)
        sample = data.train[:: max(1, len(data.train) // _SAMPLE_SIZE)]
        encoder.initialize_weights(torch.from_numpy(self.sentence_encoder.encode_texts(collect_texts(sample))))
        return self.build_network(encoder)

    def restore_network(self, directory: Path, weights: dict[str, Tensor]) -> nn.Module:
        # The weights do not depend on the library, so a model trained with DGL also runs on a GPU.
        self.library = "torch" if self.library == "torch" else "auto"
        if self.uses_word_encoder:
            return super().restore_network(directory, weights)
        return self.build_network(SentenceProjection(self.sentence_encoder.dimensions))

    def create_batch(self, articles: Sequence[Article]) -> Batch:
        return (
            super().create_batch(articles)
            if self.uses_word_encoder
            else build_batch(articles, self.sentence_encoder.encode_texts)
        )

    def compute_loss(self, logits: Logits, batch: Batch) -> Tensor:
        return compute_ghde_loss(logits, batch, self.supervision, self.option("edge_loss"))

    def compute_learning_rate_factor(self, completed_epochs: float) -> float:
        return self.option("decay") ** (completed_epochs // self.option("decay_every"))
