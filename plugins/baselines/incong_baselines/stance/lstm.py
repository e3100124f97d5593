"""`--arch bilstm` and `--arch conditional-lstm`. As in the paper, they score a body by its first 150 words."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from incong.items import STANCES, StancePair, get_stance_labels
from incong.metrics.stance import StancePredictions
from incong.models.estimator import Dataset
from incong.training.devices import select_device
from incong.training.run import Run
from incong.training.trainer import count_trainable_parameters, fit_network
from incong_baselines.stance.augmentation import WINDOW_SIZE
from incong_baselines.stance.embedding_baseline import EmbeddingBaseline

_WEIGHTS_FILE = "weights.safetensors"
_HIDDEN_SIZE, _DENSE_SIZE, _MAX_HEADLINE_WORDS = 100, 512, 24
_MAX_VALIDATION_PAIRS = 2000


def _pad_texts(texts: Sequence[Tensor], length: int, side: str = "right") -> Tensor:
    """Pad `texts` on `side` to the fixed `length`, so that a pair's result does not depend on its batch."""
    padded = texts[0].new_zeros(len(texts), length, texts[0].shape[1])
    for row, text in enumerate(texts):
        start = length - len(text) if side == "left" else 0
        padded[row, start : start + len(text)] = text
    return padded


def _select_final_states(states: Tensor, texts: Sequence[Tensor]) -> Tensor:
    return states[range(len(texts)), [max(0, len(text) - 1) for text in texts]]


def _create_directional_lstms(input_size: int) -> nn.ModuleList:
    return nn.ModuleList(nn.LSTM(input_size, _HIDDEN_SIZE, batch_first=True) for _ in range(2))


def _create_classifier(input_size: int) -> nn.Module:
    return nn.Sequential(nn.Linear(input_size, _DENSE_SIZE), nn.ReLU(), nn.Linear(_DENSE_SIZE, len(STANCES)))


class Bilstm(nn.Module):
    def __init__(self, input_size: int) -> None:
        super().__init__()
        self.readers, self.classify = _create_directional_lstms(input_size), _create_classifier(2 * _HIDDEN_SIZE)

    def forward(self, headlines: list[Tensor], bodies: list[Tensor]) -> Tensor:
        texts, outputs = [torch.cat(pair) for pair in zip(headlines, bodies, strict=True)], []
        for lstm in self.readers:
            outputs.append(_select_final_states(lstm(_pad_texts(texts, _MAX_HEADLINE_WORDS + WINDOW_SIZE))[0], texts))
            texts = [text.flip(0) for text in texts]
        return self.classify(torch.cat(outputs, 1))


class Conditional(nn.Module):
    """The body LSTM starts from the headline's final state, then attends to it (Rocktäschel et al., 2016)."""

    def __init__(self, input_size: int) -> None:
        super().__init__()
        self.headline_readers, self.body_readers = (
            _create_directional_lstms(input_size),
            _create_directional_lstms(input_size),
        )
        self.keys, self.query = nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE), nn.Linear(_HIDDEN_SIZE, _HIDDEN_SIZE)
        self.weigh, self.classify = nn.Linear(_HIDDEN_SIZE, 1), _create_classifier(4 * _HIDDEN_SIZE)

    def forward(self, headlines: list[Tensor], bodies: list[Tensor]) -> Tensor:
        outputs = []
        for headline_lstm, body_lstm in zip(self.headline_readers, self.body_readers, strict=True):
            words = _pad_texts(headlines, _MAX_HEADLINE_WORDS, "left")
            states, headline_state = headline_lstm(words)
            body_state = _select_final_states(body_lstm(_pad_texts(bodies, WINDOW_SIZE), headline_state)[0], bodies)
            scores = self.weigh(torch.tanh(self.keys(states) + self.query(body_state)[:, None]))
            outputs += [body_state, (scores.masked_fill(~words.any(2, keepdim=True), -1e4).softmax(1) * states).sum(1)]
            headlines, bodies = [text.flip(0) for text in headlines], [text.flip(0) for text in bodies]
        return self.classify(torch.cat(outputs, 1))


class BilstmEstimator(EmbeddingBaseline):
    network_class: ClassVar[type[Bilstm | Conditional]] = Bilstm
    network: nn.Module

    def fit(self, data: Dataset[StancePair], run: Run) -> None:
        if not self.vectors:
            self.fit_embeddings(data.train, run)
            self._build_network()
        validation = list(data.validation)[:: 1 + len(data.validation) // _MAX_VALIDATION_PAIRS]

        def compute_loss(pairs: list[StancePair]) -> Tensor:
            return functional.cross_entropy(
                self._compute_logits(pairs), torch.as_tensor(get_stance_labels(pairs), device=self.device)
            )

        batches = list(map(list, batched(self.augment_pairs(data.train), self.settings.batch_size)))
        fit_network(
            self.network,
            batches,
            compute_loss,
            lambda: StancePredictions.from_pairs(validation, self.predict(validation)).compute_metrics(),
            run,
        )

    @torch.no_grad()
    def predict_probabilities(self, pairs: Sequence[StancePair]) -> np.ndarray:
        return torch.cat([self._compute_logits(batch) for batch in batched(pairs, 64)]).softmax(1).cpu().numpy()

    def _compute_logits(self, pairs: Sequence[StancePair]) -> Tensor:
        def embed_text(text: str, max_words: int) -> Tensor:
            return torch.as_tensor(self.embed_words(self.get_words(text)[:max_words]), device=self.device)

        return self.network(
            [embed_text(pair.headline, _MAX_HEADLINE_WORDS) for pair in pairs],
            [embed_text(pair.body, WINDOW_SIZE) for pair in pairs],
        )

    def _build_network(self) -> None:
        self.device = select_device(self.settings.device)
        self.network = self.network_class(self.dimensions).to(self.device).eval()

    def save(self, directory: Path) -> None:
        super().save(directory)
        save_file(
            {name: value.cpu().clone() for name, value in self.network.state_dict().items()}, directory / _WEIGHTS_FILE
        )

    def load(self, directory: Path) -> None:
        super().load(directory)
        self._build_network()
        self.network.load_state_dict(load_file(directory / _WEIGHTS_FILE))

    @property
    def trainable_parameters(self) -> int:
        return count_trainable_parameters(self.network)


class ConditionalEstimator(BilstmEstimator):
    network_class = Conditional
