"""`--arch cnn`: a text CNN over word vectors and the token features that plugins register."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import batched
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from incong.config import Settings, validate_value
from incong.features.embeddings import load_word_vectors
from incong.features.term_statistics import l2_normalize
from incong.items import Headline
from incong.metrics.classification import compute_auroc
from incong.models.estimator import Dataset
from incong.models.style.base import StyleEstimator, TokenAttributions
from incong.models.style.cnn_network import DECISION_BOUNDARIES, CnnOptions, PaddedBatch, TextCnn
from incong.preprocessing.tokenization import TokenFeatures, create_tokenizer
from incong.preprocessing.vocabulary import Vocabulary, count_words, create_key_function
from incong.training.devices import select_device
from incong.training.run import Run
from incong.training.trainer import count_trainable_parameters, create_cosine_warmup_schedule, fit_network
from incong.utils.disk_list import DiskBackedList

_WEIGHTS_FILE = "weights.safetensors"
_INFERENCE_BATCH_SIZE = 256


class CnnEstimator(StyleEstimator):
    """Trains and runs a `TextCnn`, with the tokeniser and token features of its settings."""

    options: ClassVar[Mapping[str, Any]] = asdict(CnnOptions())
    network: TextCnn

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.reject_unsupported("chunker")
        self.cnn_options = CnnOptions(**{name: self.option(name) for name in self.options})
        validate_value(self.cnn_options, CnnOptions, "The setting")
        self.decision_boundary = DECISION_BOUNDARIES[self.cnn_options.activation]
        self.device = select_device(settings.device)
        self.tokenizer, self.features = create_tokenizer(settings), TokenFeatures(settings)
        self.get_key = create_key_function(self.language)
        self.vocabulary = Vocabulary()

    def fit(self, data: Dataset[Headline], run: Run) -> None:
        self.features([[]])  # Report a missing lexicon before the word vectors are trained.
        token_lists = self._tokenize(data.train)
        if not hasattr(self, "network"):
            texts = [list(map(self.get_key, tokens)) for tokens in token_lists]
            counts = count_words(texts, self.cnn_options.min_count)
            vectors = load_word_vectors(counts, texts, self.settings, self.cnn_options.dimensions)
            run.extra_metadata["vectors"] = vectors.metadata
            self.vocabulary = Vocabulary(counts)
            # Unit vectors have the same scale as the token features. Row 0 is for unknown words.
            self._build_network(torch.tensor(np.pad(l2_normalize(vectors.matrix), ((1, 0), (0, 0)))))
        batch_size = self.settings.batch_size
        train_batches = DiskBackedList(
            self._pad_batch(data.train[start : start + batch_size], token_lists[start : start + batch_size])
            for start in range(0, len(token_lists), batch_size)
        )
        validation_batches = list(self._iter_batches(data.validation))

        def validate() -> dict[str, float]:
            outputs = torch.cat([self.network(batch) for batch in validation_batches])
            labels = torch.cat([batch.labels for batch in validation_batches])
            loss = self.network.compute_loss(outputs, labels).item()
            return {"fit": -loss, "auroc": compute_auroc(labels.cpu().numpy(), outputs.cpu().numpy())}

        fit_network(
            self.network,
            train_batches,
            lambda batch: self.network.compute_loss(self.network(batch), batch.labels),
            validate,
            run,
            schedule=create_cosine_warmup_schedule(self.settings.epochs),
        )

    @torch.no_grad()
    def predict(self, items: Sequence[Headline]) -> list[float]:
        return [output for batch in self._iter_batches(items) for output in self.network(batch).tolist()]

    def compute_attributions(self, items: Sequence[Headline]) -> list[TokenAttributions]:
        """Return gradient times input for `items`, which is exact for a piecewise linear network, up to its biases."""
        token_lists = self._tokenize(items)
        batch = self._pad_batch(items, token_lists)
        inputs = self.network.embed_tokens(batch).detach().requires_grad_()
        (gradient,) = torch.autograd.grad(self.network(batch, inputs).sum(), inputs)
        return [
            list(zip(map(self.get_key, tokens), weights, strict=False))
            for tokens, weights in zip(token_lists, (gradient * inputs).sum(-1).tolist(), strict=True)
        ]

    def save(self, directory: Path) -> None:
        save_file({name: value.cpu() for name, value in self.network.state_dict().items()}, directory / _WEIGHTS_FILE)
        self.vocabulary.save(directory)
        for feature in self.features.features:
            getattr(feature, "save", lambda _: None)(directory)

    def load(self, directory: Path) -> None:
        weights = load_file(directory / _WEIGHTS_FILE)
        self.vocabulary = Vocabulary.load(directory)
        self._build_network(torch.zeros(len(self.vocabulary) + 1, weights["words.weight"].shape[1]))
        self.network.load_state_dict(weights)
        for feature in self.features.features:
            getattr(feature, "load", lambda _: None)(directory)

    @property
    def trainable_parameters(self) -> int:
        return count_trainable_parameters(self.network)

    def _build_network(self, word_vectors: torch.Tensor) -> None:
        self.network = TextCnn(word_vectors, self.features.width, self.cnn_options).to(self.device).eval()

    def _tokenize(self, items: Sequence[Headline]) -> list[list[str]]:
        # Lower-casing precedes tagging, because Title Case would leak the outlet through the tags.
        return self.tokenizer([item.text.lower() for item in items])

    def _iter_batches(self, items: Sequence[Headline]) -> Iterator[PaddedBatch]:
        return (self._pad_batch(group, self._tokenize(group)) for group in batched(items, _INFERENCE_BATCH_SIZE))

    def _pad_batch(self, items: Sequence[Headline], token_lists: Sequence[list[str]]) -> PaddedBatch:
        lengths = [max(1, len(tokens)) for tokens in token_lists]
        word_ids = np.zeros((len(token_lists), max(lengths)), np.int64)
        features = np.zeros((*word_ids.shape, self.features.width), np.float32)
        for row, (tokens, token_features) in enumerate(zip(token_lists, self.features(token_lists), strict=True)):
            word_ids[row, : len(tokens)] = self.vocabulary.encode_words(map(self.get_key, tokens))
            features[row, : len(tokens)] = token_features
        labels = [float(item.label or 0) for item in items]
        return PaddedBatch(
            *(torch.tensor(array, device=self.device) for array in (word_ids, features, lengths, labels))
        )
