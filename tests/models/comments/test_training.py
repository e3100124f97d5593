import json
import random

import numpy as np
import pytest
import torch
from corpus import create_corpus

import incong
from incong.errors import IncongError
from incong.models.comments.network import compute_logits, initialize_weights


def generate_rows(post_count, seed):
    rng, articles = random.Random(seed), create_corpus("en", post_count, seed)
    for article in articles:
        for label in (0, 0, 0, 1):
            words = (rng.choice(articles) if label else article)["body"].split()
            post = {"post_title": article["headline"], "post_body": article["body"][:300]}
            yield post | {"comment": " ".join(rng.sample(words, 14)), "label": label}


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("labelled", {"dimensions": 16}),
        ("labelled", {"dimensions": 16, "arch": "overlap"}),
        ("labelled", {"init": "comments-en"}),
        ("threads", {"dimensions": 16}),
        ("articles", {"dimensions": 16}),
    ],
)
def test_trained_model_separates_held_out_comments(tmp_path, source, options):
    rows = list(generate_rows(80, 0))
    if source == "threads":
        rows = [row | {"label": None} for row in rows if not row["label"]]
    elif source == "articles":
        rows = tmp_path / "news.jsonl"
        rows.write_text("".join(json.dumps(row) + "\n" for row in create_corpus("en", 80)), "utf-8")
    directory = incong.train(rows, "en", tmp_path / "model", task="comments", epochs=5, **options)
    assert incong.evaluate(list(generate_rows(40, 1)), directory, resamples=1).models[0].figures["auroc"] > 0.85


def test_too_few_posts_are_refused(tmp_path):
    with pytest.raises(IncongError, match="8 different posts"):
        incong.train(list(generate_rows(3, 0)), "en", tmp_path / "model", task="comments")


def test_tokenizer_error_names_an_architecture_that_supports_it(tmp_path):
    with pytest.raises(IncongError, match=r"--tokenizer.*--arch ghde"):
        incong.train(list(generate_rows(20, 0)), "en", tmp_path / "model", task="comments", tokenizer="stanza")


def test_numpy_and_torch_logits_are_equal():
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(size=array.shape) for name, array in initialize_weights(5, rng).items()}
    features = rng.normal(size=(4, 5))
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    actual = compute_logits(tensors, torch.tensor(features), torch.tanh).numpy()
    assert actual == pytest.approx(compute_logits(weights, features))
