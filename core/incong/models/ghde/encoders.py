"""The hierarchical encoders: words to text vectors, and paragraph vectors to contextual ones."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from incong.models.ghde.gru import compute_final_states
from incong.models.ghde.initialization import (
    HALF_SIZE,
    HIDDEN_SIZE,
    fit_mirrored_projection,
    initialize_as_copy,
    initialize_as_sum,
)
from incong.models.ghde.packing import PackedTexts


class WordEncoder(nn.Module):
    """One GRU for headlines and one for paragraphs, over frozen word `vectors` and `feature_count` token features.

    On a CPU, the GRUs train in `training_dtype`.
    """

    def __init__(self, vectors: Tensor, feature_count: int = 0, training_dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors, requires_grad=False)
        self.headline = nn.GRU(vectors.shape[1] + feature_count, HIDDEN_SIZE)
        self.paragraph = nn.GRU(vectors.shape[1] + feature_count, HIDDEN_SIZE)
        self.training_dtype = training_dtype

    def forward(self, headlines: PackedTexts, paragraphs: PackedTexts) -> tuple[Tensor, Tensor]:
        return self.encode_texts(self.headline, headlines), self.encode_texts(self.paragraph, paragraphs)

    def encode_texts(self, gru: nn.GRU, texts: PackedTexts) -> Tensor:
        """Return the final state of `gru` for each of `texts`."""
        # Scoring uses float32, so that rounding does not make a score depend on its batch.
        dtype = self.training_dtype if self.training else torch.float32
        return compute_final_states(gru, self.embed_inputs(texts), texts, dtype)

    def embed_inputs(self, texts: PackedTexts) -> Tensor:
        """Return the word vector and token features of each distinct input of `texts`."""
        ids, features = (
            torch.as_tensor(array, device=self.vectors.device) for array in (texts.word_ids, texts.features)
        )
        return torch.cat([self.vectors.index_select(0, ids), features], dim=1)

    def initialize_weights(self, word_counts: Tensor) -> None:
        """Initialise both GRUs as sums of word vectors, given the corpus `word_counts`."""
        weight, bias = fit_mirrored_projection(self.vectors, word_counts)
        initialize_as_sum(self.headline, weight, bias, word_count=4)
        initialize_as_sum(self.paragraph, weight, bias, word_count=20)


class SentenceProjection(nn.Module):
    """One linear layer for headlines and one for paragraphs, over precomputed sentence vectors of `dimensions`."""

    def __init__(self, dimensions: int) -> None:
        super().__init__()
        self.headline, self.paragraph = nn.Linear(dimensions, HIDDEN_SIZE), nn.Linear(dimensions, HIDDEN_SIZE)

    def initialize_weights(self, sample_vectors: Tensor) -> None:
        """Initialise both layers as a PCA of `sample_vectors`."""
        weight, bias = fit_mirrored_projection(sample_vectors, torch.ones(len(sample_vectors)))
        for layer in (self.headline, self.paragraph):
            layer.load_state_dict({"weight": weight / 2, "bias": bias / 2})

    def forward(self, headlines: Any, paragraphs: Any) -> tuple[Tensor, Tensor]:
        device = self.headline.weight.device
        return (
            self.headline(torch.as_tensor(headlines, device=device)).tanh(),
            self.paragraph(torch.as_tensor(paragraphs, device=device)).tanh(),
        )


class ParagraphContextEncoder(nn.Module):
    """A bidirectional GRU over each article's paragraph vectors."""

    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(HIDDEN_SIZE, HALF_SIZE, bidirectional=True)
        initialize_as_copy(self.gru)

    def forward(self, paragraphs: Tensor, counts: Tensor) -> Tensor:
        offsets = (counts.cumsum(0) - counts).repeat_interleave(counts)
        time_steps = torch.arange(len(paragraphs), device=counts.device) - offsets
        length_ranks = counts.argsort(descending=True, stable=True).argsort().repeat_interleave(counts)
        order = (time_steps * len(counts) + length_ranks).argsort()
        states = self.gru(PackedSequence(paragraphs.index_select(0, order), time_steps.bincount().cpu()))[0].data
        return states.index_select(0, order.argsort())
