"""Compares the batched GHDE with a per-article reference implementation of the paper's equations."""

import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy

from incong.items import Article
from incong.models.ghde.batch import build_batch
from incong.models.ghde.encoders import WordEncoder
from incong.models.ghde.gru import compute_final_states, run_native_gru
from incong.models.ghde.network import Ghde, compute_ghde_loss
from incong.models.ghde.packing import EncodedText, pack_texts
from incong.training.trainer import count_trainable_parameters

ARTICLES = [
    Article("1 2 3", ["4 5", "6 7 8 9 4", "1"], label=1, paragraph_labels=[0, 1, 0]),
    Article("9", ["3 3 3 3 3 3 2"], label=0),
    Article("5 6", ["2 8", "7", "9 9 1", "4 6 2 1"], label=1, paragraph_labels=[1, 0, 0, 1]),
]


def parse_ids(text):
    return np.array(text.split(), np.int32)


def create_batch(articles):
    return build_batch(
        articles,
        lambda texts: pack_texts([EncodedText(parse_ids(text), np.zeros((len(parse_ids(text)), 0))) for text in texts]),
    )


def create_random_network(structure="headline"):
    torch.manual_seed(0)
    network = Ghde(WordEncoder(torch.randn(10, 300)), structure)
    for parameter in network.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, std=0.05)
    return network


def compute_reference_scores(network, article, structure):
    encoder = network.encoder

    def encode_text(gru, text):
        return gru(encoder.vectors[parse_ids(text)])[1][0]

    paragraphs = network.context.gru(
        torch.stack([encode_text(encoder.paragraph, text) for text in article.paragraphs])
    )[0]
    h = torch.cat([encode_text(encoder.headline, article.headline)[None], paragraphs])
    e = (h @ network.edge.weight @ h.T + network.edge.bias).sigmoid()
    i, j = torch.meshgrid(*[torch.arange(len(h))] * 2, indexing="ij")
    has_edge = (i < j) & ((i == 0) | (j - i <= {"headline": 0, "neighbour": 1, "all": 99}[structure]))
    a = e * has_edge + (e * has_edge).T + torch.eye(len(h))
    a = a / (a.sum(1)[:, None] * a.sum(1)).sqrt()
    outputs = []
    for layer in network.layers:
        outputs.append(h := (layer(a @ h) + h).relu())
    local = network.fusion(torch.cat(outputs, 1))
    fused = torch.cat([local, local.amax(0).expand_as(local), local.sum(0).expand_as(local)], 1)
    v = network.last(network.hidden(fused).relu())
    return (v[0] @ network.output.weight @ v[1:].T + network.output.bias).sigmoid(), e[0, 1:]


def test_parameter_count_matches_the_paper():
    assert count_trainable_parameters(create_random_network()) == 1_214_702


@pytest.mark.parametrize(
    ("structure", "supervision", "edge_loss"),
    [("headline", "article", 0.1), ("neighbour", "paragraph", 0.0), ("all", "paragraph", 0.1)],
)
def test_scores_loss_and_gradients_match_equations_3_to_9(structure, supervision, edge_loss):
    network, batch = create_random_network(structure), create_batch(ARTICLES)
    logits = network(batch)
    scores, losses = [], []
    for article in ARTICLES:
        y, e = compute_reference_scores(network, article, structure)
        paragraph_labels = torch.tensor(article.paragraph_labels or [0.0]).float()
        loss_arguments = (
            (y.max(), torch.tensor(float(article.label))) if supervision == "article" else (y, paragraph_labels)
        )
        losses.append(
            binary_cross_entropy(*loss_arguments)
            + edge_loss * binary_cross_entropy(e, 1 - paragraph_labels, reduction="sum")
        )
        scores.append(y)
    torch.testing.assert_close(logits.paragraphs.sigmoid(), torch.cat(scores))
    torch.testing.assert_close(logits.articles.sigmoid(), torch.stack([y.max() for y in scores]))
    loss, expected_loss = compute_ghde_loss(logits, batch, supervision, edge_loss), torch.stack(losses).mean()
    torch.testing.assert_close(loss, expected_loss)
    trainable = [parameter for parameter in network.parameters() if parameter.requires_grad]
    torch.testing.assert_close(torch.autograd.grad(loss, trainable), torch.autograd.grad(expected_loss, trainable))


def test_positive_article_without_paragraph_labels_has_only_article_loss():
    batch = create_batch([Article("1 2", ["3", "4 5"], label=1)])
    logits = create_random_network()(batch)
    for supervision in ("article", "paragraph"):
        torch.testing.assert_close(compute_ghde_loss(logits, batch, supervision), -logits.articles.sigmoid().log()[0])


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.03)])
@pytest.mark.parametrize("seed", range(3))
def test_packed_recurrence_matches_torch_gru(seed, dtype, tolerance):
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    encoder = WordEncoder(torch.randn(12, 6), feature_count=2)
    lengths = rng.integers(1, 30, rng.integers(1, 40))
    texts = [
        EncodedText(rng.integers(12, size=length, dtype=np.int32), rng.integers(2, size=(length, 2)).astype("f"))
        for length in lengths
    ]
    gru, packed = encoder.paragraph, pack_texts(texts)
    reference_states = torch.stack(
        [gru(torch.cat([encoder.vectors[text.word_ids], torch.tensor(text.features)], 1))[1][0] for text in texts]
    )
    torch.testing.assert_close(run_native_gru(gru, encoder.embed_inputs(packed), packed), reference_states)
    packed_states, output_grad = (
        compute_final_states(gru, encoder.embed_inputs(packed), packed, dtype),
        torch.randn_like(reference_states),
    )
    actual, expected = (
        [states, *torch.autograd.grad(states, list(gru.parameters()), output_grad)]
        for states in (packed_states, reference_states)
    )
    for actual_tensor, expected_tensor in zip(actual, expected, strict=True):
        assert (actual_tensor - expected_tensor).norm() <= tolerance * expected_tensor.norm()
