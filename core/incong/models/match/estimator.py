"""The estimator of `--arch match`."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from safetensors.numpy import load_file, save_file

from incong.features.term_statistics import WordStatistics
from incong.graph.builder import LEAD_PARAGRAPH_COUNT
from incong.items import Article
from incong.models.estimator import Dataset, Estimator, Signals
from incong.models.match.explanations import find_unsupported_terms
from incong.models.match.inputs import BatchFeatures
from incong.models.match.mentions import build_relation_table
from incong.models.match.network import KINDS, Network, initialize_weights
from incong.plugins.specs import Tokenizer
from incong.preprocessing.tokenization import TokenFeatures, create_tokenizer

if TYPE_CHECKING:
    from incong.training.run import Run

_NETWORK_FILE = "network.safetensors"
_CONDITIONING_WEIGHT = 0.5
"""How far paragraph logits are conditioned on the article having an off-topic paragraph, from 0 to 1."""


class MatchEstimator(Estimator[Article, Signals]):
    """Scores articles with numpy alone; only `fit` imports torch."""

    options: ClassVar[dict[str, Any]] = {
        "start": "shipped",  # The initial weights: those trained on all built-in languages, `scratch`, or a file.
        "terms": 80_000,
        "vector_terms": 31_000,
        "dimensions": 128,
        "vector_epochs": 3,
    }
    statistics: WordStatistics
    weights: dict[str, np.ndarray]

    def fit(self, data: Dataset[Article], run: Run) -> None:
        from incong.models.match.train import fit_match

        fit_match(self, data, run)

    def extract_features(self, articles: Sequence[Article], statistics: WordStatistics | None = None) -> BatchFeatures:
        """Return the features of `articles` under `statistics`, by default the model's."""
        return BatchFeatures(articles, statistics or self.statistics, self._relation_table, self.token_features)

    def predict(self, items: Sequence[Article]) -> list[Signals]:
        features, network = self.extract_features(items), Network(self.weights)
        section_logits: list[list[np.ndarray]] = [[] for _ in items]
        paragraph_logits = [np.full(len(article.paragraphs), np.inf, np.float32) for article in items]
        word_logits = {}
        for sections, inputs in features.iter_groups():
            logits = network(inputs)
            conditioned_logits = logits.paragraphs + _CONDITIONING_WEIGHT * np.logaddexp(0, -logits.kinds[:, :1])
            for row, section in enumerate(sections):
                section_logits[section.article_index].append(logits.kinds[row])
                word_logits[section.article_index] = logits.words[row]
                indices = section.node_indices[1:] - 1
                # Every section repeats the lead paragraphs, which take their logits from the first section.
                start = LEAD_PARAGRAPH_COUNT if indices[-1] >= len(indices) else 0
                paragraph_logits[section.article_index][indices[start:]] = conditioned_logits[row, start:]
        return [
            Signals(
                dict(zip(KINDS, _merge_sections(section_logits[index]), strict=True)),
                paragraph_logits[index].tolist(),
                partial(find_unsupported_terms, features.claims, index, word_logits[index]),
            )
            for index in range(len(items))
        ]

    def save(self, directory: Path) -> None:
        self.statistics.save(directory)
        save_file(self.weights, directory / _NETWORK_FILE)

    def load(self, directory: Path) -> None:
        self.statistics = WordStatistics.load(directory, self.language, self.tokenizer)
        self.weights = load_file(directory / _NETWORK_FILE)
        if _get_shapes(self.weights) != _get_shapes(initialize_weights(self.token_features.width, 0)):
            raise ValueError(f"the tensors in {_NETWORK_FILE} do not match the network's names and shapes")

    @property
    def trainable_parameters(self) -> int:
        return sum(values.size for values in self.weights.values())

    @cached_property
    def tokenizer(self) -> Tokenizer | None:
        """The plugin tokenizer that the settings name, or None for the language's own."""
        return None if self.settings.tokenizer in (None, "default") else create_tokenizer(self.settings)

    @cached_property
    def token_features(self) -> TokenFeatures:
        return TokenFeatures(self.settings)

    @cached_property
    def _relation_table(self) -> np.ndarray:
        return build_relation_table(self.statistics.lexicon)


def _get_shapes(weights: dict[str, np.ndarray]) -> dict[str, tuple[int, ...]]:
    return {name: values.shape for name, values in weights.items()}


def _merge_sections(section_logits: list[np.ndarray]) -> list[float]:
    """An article is off topic if any section is, and unrelated to its headline only if every section is."""
    if len(section_logits) == 1:
        return section_logits[0].tolist()
    off_topic, unrelated, claim = np.array(section_logits, float).T
    return [float(off_topic.max()), float(unrelated.min()), float(claim[0])]
