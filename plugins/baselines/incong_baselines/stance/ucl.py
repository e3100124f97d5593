"""`--arch ucl` and `--arch ucl-ensemble`: one hidden layer over term frequencies, alone or in an ensemble of three."""

from collections.abc import Sequence
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from scipy.sparse import csr_array, hstack
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize
from torch import Tensor, nn
from torch.nn import functional

from incong.config import Settings
from incong.items import STANCES, StancePair, get_stance_labels
from incong.metrics.stance import StancePredictions
from incong.models.estimator import Dataset
from incong.models.stance.base import deduplicate_texts
from incong.training.devices import select_device
from incong.training.run import Run
from incong.training.trainer import count_trainable_parameters, fit_network
from incong_baselines.stance import base
from incong_baselines.stance.indicator_words import CUE_WORDS, find_informative_words

_WEIGHTS_FILE, _TERMS_FILE = "weights.safetensors", "terms.json"
_MAX_TERMS, _HIDDEN_SIZE, _DROPOUT, _WEIGHT_DECAY = 5000, 100, 0.4, 1e-5


class Network(nn.Module):
    def __init__(self, input_size: int) -> None:
        super().__init__()
        self.hidden = nn.EmbeddingBag(input_size, _HIDDEN_SIZE, mode="sum", include_last_offset=True)
        nn.init.normal_(self.hidden.weight, std=input_size**-0.5)
        self.bias = nn.Parameter(torch.zeros(_HIDDEN_SIZE))
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(_HIDDEN_SIZE, len(STANCES)))

    def forward(self, rows: csr_array) -> Tensor:
        arrays = (rows.indices.astype(np.int64), rows.indptr.astype(np.int64), rows.data.astype(np.float32))
        return self.output(
            self.hidden(*(torch.as_tensor(array, device=self.bias.device) for array in arrays)) + self.bias
        )


class UclEstimator(base.Baseline):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.reject_unsupported("embeddings")
        self.networks = nn.ModuleList()

    def select_indicator_words(self, bodies: list[list[str]]) -> list[list[str]]:
        """Return, for each network, the words that it gets presence indicators for, given the training `bodies`."""
        return [[]]

    def fit(self, data: Dataset[StancePair], run: Run) -> None:
        if not self.networks:
            texts = list(dict.fromkeys(text for pair in data.train for text in (pair.headline, pair.body)))
            terms = (
                CountVectorizer(analyzer=self._get_content_words, max_features=_MAX_TERMS)
                .fit(texts)
                .get_feature_names_out()
            )
            vectorizer = TfidfVectorizer(analyzer=self._get_content_words).fit(texts)
            idf = dict(zip(vectorizer.get_feature_names_out().tolist(), vectorizer.idf_.tolist(), strict=True))
            indicator_words = self.select_indicator_words(
                [self.get_words(body) for body in deduplicate_texts([pair.body for pair in data.train])[0]]
            )
            self._build_networks(terms.tolist(), idf, indicator_words)
        order = np.random.default_rng(self.settings.seed).permutation(len(data.train))
        batch_indices = [list(rows) for rows in batched(order.tolist(), self.settings.batch_size)]
        labels = torch.as_tensor(get_stance_labels(data.train), device=select_device(self.settings.device))
        inputs = zip(self.networks, self._build_inputs(data.train), self._build_inputs(data.validation), strict=True)
        for number, (network, train, validation) in enumerate(inputs, 1):
            fit_network(
                network,
                [(train[rows], labels[rows]) for rows in batch_indices],
                partial(_compute_loss, network),
                partial(_compute_metrics, network, validation, data.validation),
                run,
                optimizer=torch.optim.Adam(
                    network.parameters(), self.settings.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
                ),
                clip=5,
                stage=f"network{number}",
            )

    @torch.no_grad()
    def predict_probabilities(self, pairs: Sequence[StancePair]) -> np.ndarray:
        inputs = zip(self.networks, self._build_inputs(pairs), strict=True)
        return np.mean([network(rows).softmax(1).cpu().numpy() for network, rows in inputs], axis=0)

    def _get_content_words(self, text: str) -> list[str]:
        return [word for word in self.get_words(text) if word not in self.language.stopwords]

    def _build_inputs(self, pairs: Sequence[StancePair]) -> list[csr_array]:
        """Return each network's input for `pairs`: both texts' term frequencies, their cosine, and the indicators."""
        texts, rows = deduplicate_texts([text for pair in pairs for text in (pair.headline, pair.body)])
        left, right = rows[::2], rows[1::2]
        frequencies = normalize(
            CountVectorizer(analyzer=self._get_content_words, vocabulary=self.terms).transform(texts)
        )
        tfidf = self._compute_tfidf(texts)
        common_blocks = [frequencies[left], frequencies[right], csr_array((tfidf[left] * tfidf[right]).sum(1)[:, None])]
        inputs = []
        for words in self.indicator_words:
            word_sets = (set(self.get_words(text)) if words else set() for text in texts)
            indicators = csr_array(np.array([[word in word_set for word in words] for word_set in word_sets], float))
            inputs.append(csr_array(hstack([*common_blocks, indicators[left], indicators[right]], format="csr")))
        return inputs

    def _compute_tfidf(self, texts: list[str]) -> csr_array:
        """The papers fit IDF on the test text too. Here an unseen word gets the maximum IDF instead."""
        words = sorted({word for text in texts for word in self._get_content_words(text)}) or [""]
        counts = csr_array(CountVectorizer(analyzer=self._get_content_words, vocabulary=words).transform(texts))
        max_idf = max(self.idf.values())
        return csr_array(normalize(counts * np.array([self.idf.get(word, max_idf) for word in words])))

    def _build_networks(self, terms: list[str], idf: dict[str, float], indicator_words: list[list[str]]) -> None:
        self.terms, self.idf, self.indicator_words = terms, idf, indicator_words
        self.networks = nn.ModuleList(Network(2 * len(terms) + 1 + 2 * len(words)) for words in indicator_words)
        self.networks.to(select_device(self.settings.device)).eval()

    def save(self, directory: Path) -> None:
        base.write_json(directory / _TERMS_FILE, {"terms": self.terms, "idf": self.idf, "flags": self.indicator_words})
        save_file(self.networks.state_dict(), directory / _WEIGHTS_FILE)

    def load(self, directory: Path) -> None:
        stored = base.read_json(directory / _TERMS_FILE)
        self._build_networks(stored["terms"], stored["idf"], stored["flags"])
        self.networks.load_state_dict(load_file(directory / _WEIGHTS_FILE))

    @property
    def trainable_parameters(self) -> int:
        return count_trainable_parameters(self.networks)


class EnsembleEstimator(UclEstimator):
    def select_indicator_words(self, bodies: list[list[str]]) -> list[list[str]]:
        return [[], CUE_WORDS, find_informative_words(bodies, self.language.stopwords)]


def _compute_loss(network: nn.Module, batch: tuple[csr_array, Tensor]) -> Tensor:
    return functional.cross_entropy(network(batch[0]), batch[1])


def _compute_metrics(network: nn.Module, rows: csr_array, pairs: Sequence[StancePair]) -> dict[str, float]:
    return StancePredictions(get_stance_labels(pairs), network(rows).argmax(1).cpu().numpy()).compute_metrics()
