import math

import numpy as np
import pytest
import torch

from incong.graph.edges import MAX_EDGE_DISTANCE, STRUCTURES, build_edges
from incong.graph.message_passing import WeightedGraph, pool_segments, select_library

CPU = torch.device("cpu")


@pytest.mark.parametrize("library", ["torch", "dgl"])
def test_propagation_matches_equation_5(library):
    # A headline with two paragraphs. With self-loops the degrees are 1.75, 1.5 and 1.25.
    graph = WeightedGraph(torch.tensor([[0, 0], [1, 2]]), torch.tensor([0.5, 0.25]), 3, library)
    first, second = 0.5 / math.sqrt(1.75 * 1.5), 0.25 / math.sqrt(1.75 * 1.25)
    expected = [1 / 1.75 + first * 2 + second * 4, first * 1 + 2 / 1.5, second * 1 + 4 / 1.25]
    assert graph.propagate(torch.tensor([[1.0], [2.0], [4.0]])).flatten().tolist() == pytest.approx(expected)


@pytest.mark.parametrize("structure", STRUCTURES)
def test_dgl_and_torch_agree_on_values_and_gradients(structure):
    torch.manual_seed(0)
    counts = torch.randint(1, 9, (7,)).numpy()
    edges = torch.as_tensor(build_edges(counts, structure))
    weights = torch.rand(edges.shape[1], requires_grad=True)
    features = torch.randn(counts.sum() + len(counts), 5, requires_grad=True)
    results = []
    for library in ("dgl", "torch"):
        graph = WeightedGraph(edges, weights, len(features), library)
        output = graph.propagate(graph.propagate(features).relu())
        assert ("GSpMM" in type(output.grad_fn).__name__) == (library == "dgl")
        results.append((output, *torch.autograd.grad(output.square().sum(), (features, weights))))
    torch.testing.assert_close(*results)


def test_default_library_is_dgl_on_cpu_and_torch_on_gpu():
    assert select_library(CPU) == "dgl"
    assert select_library(torch.device("cuda")) == "torch"


def test_each_structure_builds_the_expected_edges():
    def list_edges(structure):
        return sorted(map(tuple, build_edges([3, 1], structure).T.tolist()))

    star = [(0, 1), (0, 2), (0, 3), (4, 5)]
    assert list_edges("headline") == star
    assert list_edges("neighbour") == sorted([*star, (1, 2), (2, 3)])
    assert list_edges("all") == sorted([*star, (1, 2), (1, 3), (2, 3)])


def test_all_pairs_edge_count_is_linear_in_paragraph_count():
    assert build_edges([2000], "all").shape[1] <= 2000 * (MAX_EDGE_DISTANCE + 1)


@pytest.mark.parametrize("reduction", ["sum", "mean", "max"])
def test_pool_segments_matches_per_segment_reduction(reduction):
    values, sizes = -torch.rand(9, 4), torch.tensor([1, 5, 3])
    expected = [getattr(np, reduction)(segment.numpy(), axis=0) for segment in values.split(sizes.tolist())]
    np.testing.assert_allclose(pool_segments(values, sizes, reduction), expected, rtol=1e-5)
