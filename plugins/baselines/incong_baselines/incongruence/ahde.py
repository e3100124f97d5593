"""`--arch ahde`: the attentive hierarchical dual encoder, equations 1 and 2 of the GHDE paper."""

import torch
from torch import nn

from incong.graph.message_passing import pool_segments
from incong.models.ghde.batch import Batch
from incong.models.ghde.encoders import ParagraphContextEncoder
from incong.models.ghde.initialization import HIDDEN_SIZE
from incong.models.ghde.network import Bilinear, Logits
from incong.models.ghde.recurrent import RecurrentEstimator


class Ahde(nn.Module):
    """The network over the word-level `encoder`. Its attribute names are the keys of the weights file."""

    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder
        self.headline, self.body = ParagraphContextEncoder(), ParagraphContextEncoder()
        # The paper's "ratios" of 0.7 and 0.9 are interpreted as keep probabilities.
        self.word_dropout, self.paragraph_dropout = nn.Dropout(0.3), nn.Dropout(0.1)
        self.of_headline, self.of_body = (nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE, bias=False) for _ in range(2))
        self.attention = nn.Linear(HIDDEN_SIZE, 1, bias=False)
        self.output = Bilinear(HIDDEN_SIZE, -0.1, 1.0)

    def forward(self, batch: Batch) -> Logits:
        headlines, paragraphs = map(self.word_dropout, self.encoder(batch.headlines, batch.paragraphs))
        counts = torch.as_tensor(batch.paragraph_counts, device=headlines.device)
        headlines = self.paragraph_dropout(self.headline(headlines, torch.ones_like(counts)))
        paragraphs = self.paragraph_dropout(self.body(paragraphs, counts))
        queries = self.of_headline(headlines).repeat_interleave(counts, dim=0)
        scores = self.attention((self.of_body(paragraphs) + queries).tanh())
        weights = (scores - pool_segments(scores.detach(), counts, "max").repeat_interleave(counts, dim=0)).exp()
        bodies = pool_segments(weights * paragraphs, counts, "sum") / pool_segments(weights, counts, "sum")
        return Logits(self.output.score_pairs(headlines, bodies))


class AhdeEstimator(RecurrentEstimator):
    def build_network(self, encoder: nn.Module) -> nn.Module:
        return Ahde(encoder)
