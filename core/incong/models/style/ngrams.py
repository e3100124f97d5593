"""`--arch ngrams`, the default for style. Scoring needs neither torch nor scikit-learn."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from incong.config import Settings
from incong.errors import IncongError
from incong.items import Headline
from incong.models.estimator import Dataset
from incong.models.style.base import StyleEstimator, TokenAttributions
from incong.models.style.hashing import TextBatch, normalize_headline
from incong.models.style.mixture import GatingNetwork, LinearExperts, load_mixture, save_mixture

if TYPE_CHECKING:
    from incong.training.run import Run

_DEFAULT_OPTIONS: dict[str, Any] = {"grams": 150_000, "caution": 0.0, "cues": "", "encoder": False}
"""See `MixtureOptions`."""


class NgramEstimator(StyleEstimator):
    """A mixture of linear experts over hashed n-grams."""

    options: ClassVar[Mapping[str, Any]] = {**_DEFAULT_OPTIONS, "emphasis.*": 1.0}
    experts: LinearExperts
    gating: GatingNetwork

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        settings.reject_unsupported("chunker")
        for name in ("tokenizer", "features"):
            if getattr(settings, name):
                raise IncongError(f"{settings.arch} hashes characters, so it cannot use --{name}. Add --arch cnn.")

    def fit(self, data: Dataset[Headline], run: Run) -> None:
        from incong.models.style.train_mixture import MixtureOptions, fit_mixture

        options = MixtureOptions(**{name: self.option(name) for name in _DEFAULT_OPTIONS})
        initial = (self.experts, self.gating) if hasattr(self, "gating") else None
        self.experts, self.gating = fit_mixture(data.train, self.language, options, initial, run)

    def predict(self, items: Sequence[Headline]) -> list[float]:
        if not items:
            return []
        _, batch = self._create_batch(items)
        return self.gating.combine_logits(self.experts.compute_logits(batch)).tolist()

    def compute_attributions(self, items: Sequence[Headline]) -> list[TokenAttributions]:
        """Attribute the logit of the default mixture component to the tokens of each of `items`."""
        texts, batch = self._create_batch(items)
        expert_weights = self.gating.component_weights[:, 0]
        cumulative_sums = np.cumsum(self.experts.compute_character_attributions(batch, expert_weights)).tolist()
        attributions = []
        for text, offset in zip(texts, batch.starts.tolist(), strict=True):
            token_attributions, end = [], 0
            for token in self.language.pieces(text):
                if token.strip() and (start := text.find(token, end)) >= 0:
                    end = start + len(token)
                    token_attributions.append((token, cumulative_sums[offset + end] - cumulative_sums[offset + start]))
            attributions.append(token_attributions)
        return attributions

    def save(self, directory: Path) -> None:
        save_mixture(directory, self.experts, self.gating)

    def load(self, directory: Path) -> None:
        self.experts, self.gating = load_mixture(directory)
        # Mismatched array shapes must fail while loading, not on the first row.
        self.predict([Headline("", self.language.code)])

    @property
    def trainable_parameters(self) -> int:
        return sum(array.size for array in (self.experts.weights, self.experts.biases, *self.gating))

    def _create_batch(self, items: Sequence[Headline]) -> tuple[list[str], TextBatch]:
        texts = [normalize_headline(item.text, self.language) for item in items]
        return texts, TextBatch(texts, self.language, self.experts.clusters)
