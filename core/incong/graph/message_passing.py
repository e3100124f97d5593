"""Message passing. This is the only module that imports DGL; on a GPU, torch computes the same sums."""

import os
import warnings
from functools import cache
from types import ModuleType

import torch

from incong.extras import import_optional

LIBRARIES = ("auto", "dgl", "torch")
_EDGE_CHUNK_SIZE = 100_000


@cache
def _import_dgl() -> ModuleType:
    # Without this variable DGL prints a notice and writes ~/.dgl/config.json.
    os.environ["DGLBACKEND"] = "pytorch"
    with warnings.catch_warnings(action="ignore"):
        return import_optional("dgl")


def select_library(device: torch.device, requested: str = "auto") -> str:
    """Resolve the `requested` library for `device`. PyPI's DGL has no CUDA kernels, so "auto" is torch on a GPU."""
    if requested == "torch" or (requested == "auto" and device.type != "cpu"):
        return "torch"
    _import_dgl()
    return "dgl"


class WeightedGraph:
    """An undirected graph on `node_count` nodes, with self-loops of weight 1 and symmetric GCN normalisation.

    `edges` has one column for each of `weights`, and `library` is one of `LIBRARIES`.
    """

    def __init__(self, edges: torch.Tensor, weights: torch.Tensor, node_count: int, library: str = "auto") -> None:
        loops = torch.arange(node_count, device=edges.device)
        self.source, self.target = torch.cat([edges, edges.flip(0), loops.expand(2, -1)], dim=1)
        weights = torch.cat([weights, weights, weights.new_ones(node_count)])
        scale = weights.new_zeros(node_count).index_add(0, self.target, weights).rsqrt()
        self.weights = (weights * scale.index_select(0, self.source) * scale.index_select(0, self.target))[:, None]
        self._dgl = _import_dgl() if select_library(edges.device, library) == "dgl" else None
        self._graph = self._dgl.graph((self.source, self.target), num_nodes=node_count) if self._dgl else None

    def propagate(self, features: torch.Tensor) -> torch.Tensor:
        """Return z_i = sum_j e_ij h_j / sqrt(d_i d_j) for the node `features` h and the weighted degrees d."""
        if self._dgl:
            return self._dgl.ops.u_mul_e_sum(self._graph, features, self.weights)
        total = torch.zeros_like(features)
        chunks = (tensor.split(_EDGE_CHUNK_SIZE) for tensor in (self.source, self.target, self.weights))
        for source, target, weights in zip(*chunks, strict=True):
            total.index_add_(0, target, features.index_select(0, source) * weights)
        return total


def compute_edge_dot_products(edges: torch.Tensor, sources: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Return the dot product of `sources[i]` and `targets[j]` for each column (i, j) of `edges`."""
    chunks = edges.split(_EDGE_CHUNK_SIZE, dim=1)
    return torch.cat([(sources.index_select(0, i) * targets.index_select(0, j)).sum(1) for i, j in chunks])


def pool_segments(values: torch.Tensor, sizes: torch.Tensor, reduction: str) -> torch.Tensor:
    """Apply the `reduction` "sum", "mean" or "max" to each run of `sizes` consecutive rows of `values`."""
    segment_ids = torch.repeat_interleave(sizes).view(-1, *[1] * (values.dim() - 1)).expand_as(values)
    initial = values.new_full((len(sizes), *values.shape[1:]), -torch.inf if reduction == "max" else 0)
    return initial.scatter_reduce(
        0, segment_ids, values, "amax" if reduction == "max" else reduction, include_self=False
    )
