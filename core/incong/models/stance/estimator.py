"""`--arch two-step`: relatedness, then the side, with the verifier as a second opinion on both."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import vstack

from incong.config import Settings
from incong.errors import IncongError
from incong.extras import explain_missing_modules
from incong.items import UNRELATED, StancePair, StancePrediction, get_stance_labels
from incong.models.estimator import Dataset
from incong.models.stance import mixing, polarity, relatedness
from incong.models.stance.base import StanceEstimator
from incong.models.stance.bodies import BodyAnalyzer, PairBatch
from incong.models.stance.cue_features import CueVocabulary
from incong.models.stance.term_statistics import find_statistics, load_statistics
from incong.utils.progress import track_progress
from incong.verifier.cross_encoder import CrossEncoder
from incong.verifier.pairs import STANCE_CUE_SCALE, build_stance_pair
from incong.verifier.verifier import ADAPTER_FILE, load_verifier

if TYPE_CHECKING:
    from incong.training.run import Run

_WEIGHTS_FILE, _VOCABULARY_FILE, _FORMAT_1_ADAPTER_FILE = "stance.safetensors", "wording.json", "adapter.safetensors"
_MIN_RELATED_LOGIT = -3.0
"""Below this the pair is unrelated, and its side is not predicted."""
_REPORTED_SENTENCES = 3
_BATCH_SIZE = 2048
_MAX_MIXING_PAIRS = 5000


@dataclass
class _LexicalOutput:
    batch: PairBatch
    related_logits: np.ndarray
    side_probabilities: np.ndarray
    candidate_rows: np.ndarray
    """The pairs that may be related."""


class TwoStepEstimator(StanceEstimator):
    options: ClassVar[Mapping[str, Any]] = {
        **StanceEstimator.options,
        "statistics": "",
        "verifier": "",
        "deep": False,
        "deep_model": "",
        "deep_pairs": 12_000,
        "deep_rank": 8,
    }

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.reject_unsupported("features", "embeddings", "tokenizer", "chunker")
        if min(self.option("deep_pairs"), self.option("deep_rank")) < 1:
            raise IncongError("The settings deep_pairs and deep_rank must be above 0.")
        self.weights: dict[str, np.ndarray] = {}
        self.adapter_path: Path | None = None

    def fit(self, data: Dataset[StancePair], run: Run) -> None:
        related_pairs = [pair for pair in data.train if pair.label != UNRELATED]
        if not self.weights:
            self.statistics, run.extra_metadata["word_statistics"] = find_statistics(
                self.option("statistics"), data, self.language
            )
            self.analyzer = BodyAnalyzer(
                self.statistics.lexicon, CueVocabulary.from_pairs(self.language, related_pairs)
            )
        batches = map(self.analyzer.create_batch, track_progress(list(batched(data.train, _BATCH_SIZE)), "Matching"))
        features = np.concatenate([relatedness.compute_features(batch, self.statistics) for batch in batches])
        self.weights["related"] = relatedness.fit_weights(features, data.train, self.weights.get("related"))
        blocks = [
            self._compute_polarity_features(self.analyzer.create_batch(pairs), np.arange(len(pairs)))
            for pairs in track_progress(list(batched(related_pairs, _BATCH_SIZE)), "Counting cues")
        ]
        stacked = polarity.PolarityFeatures(*(vstack(matrices, format="csr") for matrices in zip(*blocks, strict=True)))
        self.weights |= polarity.fit_weights(stacked, related_pairs, self.weights, self.settings.seed)
        if self.default_encoder:
            self.fit_mixing(data.validation[:_MAX_MIXING_PAIRS], self.default_encoder)
        if self.option("deep"):
            from incong.models.stance.train_adapter import train_adapter

            self.adapter_path = train_adapter(
                self._get_deep_model(), self.option("deep_rank"), self.option("deep_pairs"), self.analyzer, data, run
            )

    def fit_mixing(self, pairs: Sequence[StancePair], encoder: CrossEncoder) -> None:
        """Fit the weights that combine `encoder` with the lexical model, on the held-out `pairs`."""
        output = self._predict_lexically(pairs)
        if len(rows := output.candidate_rows):
            inputs = (output.related_logits[rows], output.side_probabilities[rows], _run_encoder(encoder, output))
            self.weights["mixing"] = mixing.fit_weights(*inputs, get_stance_labels(pairs)[rows])

    def predict(self, items: Sequence[StancePair]) -> list[StancePrediction]:
        return self.predict_with(items, self.default_encoder)

    def predict_with(self, pairs: Sequence[StancePair], encoder: CrossEncoder | None) -> list[StancePrediction]:
        """Predict `pairs` with the lexical model, and with `encoder` if there is one."""
        return [
            prediction for batch in batched(pairs, _BATCH_SIZE) for prediction in self._predict_batch(batch, encoder)
        ]

    @cached_property
    def default_encoder(self) -> CrossEncoder | None:
        name = self.option("verifier")
        return load_verifier(name, self.language.code).encoder if name else None

    @cached_property
    @explain_missing_modules()
    def deep_encoder(self) -> CrossEncoder:
        """The model's own adapter if it has one, and otherwise its verifier's large model."""
        from incong.models.stance.format_1_adapter import Format1AdapterEncoder
        from incong.verifier.torch_encoder import TorchCrossEncoder

        if self.adapter_path:
            encoder_class = TorchCrossEncoder if self.adapter_path.name == ADAPTER_FILE else Format1AdapterEncoder
            return encoder_class(self._get_deep_model(), self.adapter_path, self.settings.device)
        if name := self.option("verifier"):
            return load_verifier(name, self.language.code, deep=True, device=self.settings.device).encoder
        raise IncongError("This model has no adapter for --deep. Train it with --set deep=true.")

    def save(self, directory: Path) -> None:
        self.statistics.save(directory)
        vocabulary = {"common": self.analyzer.vocabulary.common_words, "cues": self.analyzer.vocabulary.cues}
        (directory / _VOCABULARY_FILE).write_text(json.dumps(vocabulary, ensure_ascii=False), encoding="utf-8")
        save_file(self.weights, directory / _WEIGHTS_FILE)
        if self.adapter_path:
            shutil.copyfile(self.adapter_path, directory / self.adapter_path.name)

    def load(self, directory: Path) -> None:
        self.statistics = load_statistics(directory, self.language)
        stored = json.loads((directory / _VOCABULARY_FILE).read_text(encoding="utf-8"))
        self.analyzer = BodyAnalyzer(
            self.statistics.lexicon, CueVocabulary(self.language, stored["common"], stored["cues"])
        )
        self.weights = load_file(directory / _WEIGHTS_FILE)
        adapter_paths = (directory.resolve() / name for name in (ADAPTER_FILE, _FORMAT_1_ADAPTER_FILE))
        self.adapter_path = next(filter(Path.exists, adapter_paths), None)

    @property
    def trainable_parameters(self) -> int:
        adapter = load_file(self.adapter_path) if self.adapter_path else {}
        return sum(values.size for values in (self.weights | adapter).values())

    def _get_deep_model(self) -> str:
        if not (name := self.option("deep_model") or self.language.entailment_model):
            raise IncongError(f"{self.language.name} has no entailment model. Name one with --set deep_model=NAME.")
        return name

    def _compute_polarity_features(self, batch: PairBatch, rows: np.ndarray) -> polarity.PolarityFeatures:
        return polarity.compute_features(batch, rows, self.statistics, self.analyzer.vocabulary)

    def _predict_lexically(self, pairs: Sequence[StancePair]) -> _LexicalOutput:
        batch = self.analyzer.create_batch(pairs)
        related_logits = relatedness.compute_features(batch, self.statistics) @ self.weights["related"]
        side_probabilities = np.full((len(pairs), 3), 1 / 3)
        if len(rows := np.flatnonzero(related_logits > _MIN_RELATED_LOGIT)):
            side_probabilities[rows] = polarity.predict_probabilities(
                self._compute_polarity_features(batch, rows), self.weights
            )
        return _LexicalOutput(batch, related_logits, side_probabilities, rows)

    def _predict_batch(self, pairs: Sequence[StancePair], encoder: CrossEncoder | None) -> list[StancePrediction]:
        output = self._predict_lexically(pairs)
        related, sides, rows = output.related_logits, output.side_probabilities, output.candidate_rows
        if encoder and len(rows):
            is_fitted = "mixing" in self.weights and encoder is self.default_encoder
            weights = self.weights["mixing"] if is_fitted else mixing.DEFAULT_WEIGHTS
            related[rows], sides[rows] = mixing.mix_logits(
                related[rows], sides[rows], _run_encoder(encoder, output), weights
            )
        predictions = [StancePrediction(row) for row in mixing.compute_probabilities(related, sides)]
        for row in rows.tolist():
            if predictions[row].probabilities.argmax() != UNRELATED:
                headline, body = output.batch.get_pair(row)
                evidence = body.index.select_evidence(
                    headline, cue_scale=STANCE_CUE_SCALE, max_count=_REPORTED_SENTENCES
                )
                predictions[row].sentences = [sentence.text for sentence in evidence]
        return predictions


def _run_encoder(encoder: CrossEncoder, output: _LexicalOutput) -> np.ndarray:
    pairs = map(output.batch.get_pair, output.candidate_rows.tolist())
    outputs = encoder.predict([build_stance_pair(headline, body.index).pair for headline, body in pairs])
    return np.array([item.logits for item in outputs], float)
