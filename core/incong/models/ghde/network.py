"""The GHDE network and loss. Numbers in parentheses refer to the paper's equations."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from incong.graph.edges import build_edges
from incong.graph.message_passing import WeightedGraph, compute_edge_dot_products, pool_segments
from incong.models.ghde.batch import UNLABELLED, Batch
from incong.models.ghde.encoders import ParagraphContextEncoder
from incong.models.ghde.initialization import HALF_SIZE, HIDDEN_SIZE, initialize_as_identity

LAYER_COUNT = 3


@dataclass
class Logits:
    articles: Tensor
    paragraphs: Tensor | None = None
    edges: Tensor | None = None
    """For each paragraph, the logit of its edge to the headline."""


class Bilinear(nn.Module):
    """Computes `a W b + bias` for vectors of `size`, with `W` initialised to `scale` times the identity.

    `nn.Bilinear` gives the same values far more slowly.
    """

    def __init__(self, size: int, scale: float, bias: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(scale * torch.eye(size))
        self.bias = nn.Parameter(torch.tensor([bias]))

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        return compute_edge_dot_products(edges, nodes @ self.weight, nodes) + self.bias

    def score_pairs(self, first: Tensor, second: Tensor) -> Tensor:
        """Apply the form to each row of `first` with the same row of `second`."""
        return ((first @ self.weight) * second).sum(1) + self.bias


class Ghde(nn.Module):
    """The network over the node `encoder`, with the edges of `structure` and message passing in `library`."""

    def __init__(self, encoder: nn.Module, structure: str = "headline", library: str = "auto") -> None:
        super().__init__()
        self.structure, self.library = structure, library
        self.encoder = encoder
        self.context = ParagraphContextEncoder()
        self.edge = Bilinear(HIDDEN_SIZE, 0.3)
        self.layers = nn.ModuleList(nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE) for _ in range(LAYER_COUNT))
        self.fusion = nn.Linear(LAYER_COUNT * HIDDEN_SIZE, HIDDEN_SIZE)
        self.hidden, self.last = nn.Linear(3 * HIDDEN_SIZE, HIDDEN_SIZE), nn.Linear(HIDDEN_SIZE, HALF_SIZE)
        self.output = Bilinear(HALF_SIZE, -0.3, 1.5)
        initialize_as_identity(self.layers, self.fusion, self.hidden, self.last)

    def forward(self, batch: Batch) -> Logits:
        headlines, paragraphs = self.encoder(batch.headlines, batch.paragraphs)
        counts = torch.as_tensor(batch.paragraph_counts, device=headlines.device)
        edges = torch.as_tensor(build_edges(batch.paragraph_counts, self.structure), device=headlines.device)
        headline_edges = edges[:, : len(paragraphs)]
        node_indices = torch.cat([(counts + 1).cumsum(0) - counts - 1, headline_edges[1]])
        nodes = torch.cat([headlines, self.context(paragraphs, counts)]).index_select(0, node_indices.argsort())

        edge_logits = self.edge(nodes, edges)  # (3)
        graph = WeightedGraph(edges, edge_logits.sigmoid(), len(nodes), self.library)
        outputs = []
        for layer in self.layers:
            nodes = (layer(graph.propagate(nodes)) + nodes).relu()  # (5), (6)
            outputs.append(nodes)

        local_features = self.fusion(torch.cat(outputs, dim=1))
        global_features = torch.cat(
            [pool_segments(local_features, counts + 1, "max"), pool_segments(local_features, counts + 1, "sum")], dim=1
        )
        node_states = self.last(
            self.hidden(torch.cat([local_features, global_features.repeat_interleave(counts + 1, dim=0)], dim=1)).relu()
        )
        scores = self.output(node_states, headline_edges)  # (7)
        return Logits(pool_segments(scores, counts, "max"), scores, edge_logits[: len(paragraphs)])  # (8)


def compute_ghde_loss(logits: Logits, batch: Batch, supervision: str = "article", edge_weight: float = 0.1) -> Tensor:
    """Return equation (9) for `logits`, averaged over `batch`.

    `supervision` is "article" or "paragraph", and `edge_weight` scales the edge loss. An article without paragraph
    labels contributes only its article loss.
    """
    counts, labels, paragraph_labels = (
        torch.as_tensor(array, device=logits.articles.device)
        for array in (batch.paragraph_counts, batch.labels, batch.paragraph_labels)
    )
    is_labelled, paragraph_labels = (paragraph_labels != UNLABELLED).float(), paragraph_labels.clamp(min=0)
    loss = cross_entropy(logits.articles, labels, reduction="none")
    if supervision == "paragraph" and logits.paragraphs is not None:
        paragraph_loss = pool_segments(
            cross_entropy(logits.paragraphs, paragraph_labels, reduction="none"), counts, "mean"
        )
        loss = torch.where(pool_segments(is_labelled, counts, "max") > 0, paragraph_loss, loss)
    if logits.edges is not None:
        edge_loss = cross_entropy(logits.edges, 1 - paragraph_labels, is_labelled, reduction="none")  # (4)
        loss = loss + edge_weight * pool_segments(edge_loss, counts, "sum")
    return loss.mean()
