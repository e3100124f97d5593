"""The base class of estimators whose network starts with a `WordEncoder`: GHDE and its predecessor AHDE."""

import logging
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from incong.errors import IncongError, create_unknown_name_error
from incong.features.embeddings import load_word_vectors
from incong.features.pretrained import CORPUS, find_vector_file
from incong.items import Article
from incong.models.estimator import Dataset
from incong.models.ghde.batch import Batch, build_batch
from incong.models.ghde.encoders import WordEncoder
from incong.models.ghde.initialization import apply_sif_weighting
from incong.models.ghde.neural import NeuralEstimator
from incong.models.ghde.packing import pack_texts
from incong.models.ghde.text_encoding import TextEncoder
from incong.preprocessing.vocabulary import Vocabulary
from incong.training.devices import select_precision
from incong.training.run import Run

log = logging.getLogger(__name__)


class RecurrentEstimator(NeuralEstimator):
    """A subclass implements `build_network`."""

    options: ClassVar[Mapping[str, Any]] = {
        "min_count": 8,
        "precision": "auto",
        "preferred_embeddings": "",
        "word_weights": "auto",
    }

    @abstractmethod
    def build_network(self, encoder: nn.Module) -> nn.Module:
        """Return the whole network, with `encoder` as its first level."""

    @cached_property
    def text_encoder(self) -> TextEncoder:
        return TextEncoder(self.settings)

    def get_choice(self, name: str, choices: Sequence[str]) -> str:
        """Return the option `name`, which must be one of `choices`."""
        if (value := self.option(name)) not in choices:
            raise create_unknown_name_error(f"{name} setting", value, choices)
        return value

    def fit(self, data: Dataset[Article], run: Run) -> None:
        run.extra_metadata["precision"] = str(self._select_dtype()).removeprefix("torch.")
        with self.text_encoder.enable_cache():
            super().fit(data, run)

    def initialize_network(self, data: Dataset[Article], run: Run) -> nn.Module:
        settings = replace(self.settings, embeddings=self.settings.embeddings or self._find_preferred_embeddings())
        min_count = self.option("min_count")
        counts, documents = self.text_encoder.fit_vocabulary(data.corpus or data.train, min_count)
        if not counts:
            raise IncongError(f"No word occurs min_count={min_count} times. Provide more text, or --set min_count=1.")
        vectors = load_word_vectors(counts, documents, settings)
        run.extra_metadata["embeddings"] = vectors.metadata
        matrix, word_counts = vectors.matrix, np.array(list(counts.values()))
        weighting = self.get_choice("word_weights", ("auto", "rarity", "none"))
        if weighting == "rarity" or (weighting == "auto" and settings.embeddings in (None, CORPUS)):
            matrix = apply_sif_weighting(matrix, word_counts)
        encoder = self._create_encoder(torch.from_numpy(np.pad(matrix, ((1, 0), (0, 0)))))
        encoder.initialize_weights(torch.from_numpy(np.pad(word_counts, (1, 0))))
        return self.build_network(encoder)

    def restore_network(self, directory: Path, weights: dict[str, Tensor]) -> nn.Module:
        vocabulary, vectors = Vocabulary.load(directory), weights["encoder.vectors"]
        if len(vocabulary) + 1 != len(vectors):
            raise ValueError(f"its vocabulary has {len(vocabulary):,} words, but its weights have {len(vectors) - 1:,}")
        self.text_encoder.vocabulary = vocabulary
        return self.build_network(self._create_encoder(vectors))

    def create_batch(self, articles: Sequence[Article]) -> Batch:
        return build_batch(articles, lambda texts: pack_texts(self.text_encoder.encode_texts(texts)))

    def save(self, directory: Path) -> None:
        super().save(directory)
        if self.text_encoder.vocabulary:
            self.text_encoder.vocabulary.save(directory)

    def _create_encoder(self, vectors: Tensor) -> WordEncoder:
        return WordEncoder(vectors, self.text_encoder.token_features.width, self._select_dtype())

    def _select_dtype(self) -> torch.dtype:
        """Return the dtype in which the word-level GRUs train on a CPU."""
        requested = self.get_choice("precision", ("auto", "float32", "bfloat16"))
        return select_precision(self.device) if requested == "auto" else getattr(torch, requested)

    def _find_preferred_embeddings(self) -> str | None:
        """Return the name of a preset's vectors if they can be downloaded. Unlike `embeddings`, they are optional."""
        if not (name := self.option("preferred_embeddings")):
            return None
        try:
            find_vector_file(name, self.language)
        except IncongError:
            log.warning("The paper's vectors, %s, cannot be downloaded. Training word2vec instead.", name)
            return None
        return name
