import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from corpus import create_corpus

import incong
from incong.errors import IncongError
from incong.verifier import export
from incong.verifier.cross_encoder import OnnxCrossEncoder
from incong.verifier.encoding import TextPair, encode_pair
from incong.verifier.pretrained import load_pretrained, prune_vocabulary

PAIRS = [TextPair("the ferry left early " * count, "ferry lost") for count in (1, 2, 9)]


@pytest.fixture(scope="module")
def verifier_directory(create_entailment_model, tmp_path_factory):
    options = {"encoder": str(create_entailment_model()), "examples": 96, "epochs": 3, "learning_rate": 0.003}
    return incong.train(
        create_corpus("en", 30), "en", tmp_path_factory.mktemp("verifier") / "model", arch="verifier", **options
    )


def test_trained_verifier_replaces_the_default_one(verifier_directory):
    losses = [json.loads(line)["loss"] for line in (verifier_directory / "metrics.jsonl").read_text().splitlines()]
    assert losses[-1] < losses[0]
    (row,) = create_corpus("en", 1, seed=1)
    custom, default = (incong.load("en", verifier=name).score_one(row) for name in (verifier_directory, None))
    assert "verifier" in custom.checks
    assert custom.score != default.score


def test_verifier_of_another_language_is_rejected(verifier_directory):
    with pytest.raises(IncongError, match="is for en, not for bn"):
        incong.load("bn", verifier=verifier_directory).score_one(create_corpus("bn", 1)[0])


def test_damaged_verifier_is_an_error(verifier_directory, tmp_path):
    directory = Path(shutil.copytree(verifier_directory, tmp_path / "copy"))
    content = bytearray((directory / "weights-0.bin").read_bytes())
    content[10] ^= 0xFF
    (directory / "weights-0.bin").write_bytes(content)
    with pytest.raises(IncongError, match="damaged"):
        incong.load("en", verifier=directory).score_one(create_corpus("en", 1)[0])


@pytest.mark.parametrize("model_type", ["deberta-v2", "bert"])
def test_exported_graph_matches_transformers_at_any_length(create_entailment_model, tmp_path, model_type):
    network, tokenizer = load_pretrained(create_entailment_model(model_type))
    export.export_network(network, tokenizer, PAIRS[:1], tmp_path)
    expected = network.predict([encode_pair(pair, tokenizer) for pair in PAIRS])
    actual = OnnxCrossEncoder(tmp_path).predict(PAIRS)
    np.testing.assert_allclose([item.logits for item in actual], [item.logits for item in expected], atol=0.1)


def test_export_fails_without_parity(create_entailment_model, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_MIN_QUANTIZED_SIZE", 256)
    monkeypatch.setattr(export, "_MAX_WEIGHT_CODE", 1)
    with pytest.raises(IncongError, match="differ from the trained network"):
        export.export_network(*load_pretrained(create_entailment_model()), PAIRS, tmp_path)


def test_separator_in_text_is_not_a_special_token(create_entailment_model):
    _, tokenizer = load_pretrained(create_entailment_model())
    token_ids = encode_pair(TextPair("one [SEP] two", "three"), tokenizer).token_ids.tolist()
    assert token_ids.count(tokenizer.token_to_id("[SEP]")) == 2


def test_pruned_vocabulary_keeps_the_logits_of_its_texts():
    network, tokenizer = load_pretrained("cross-encoder/nli-deberta-v3-xsmall")
    pair = TextPair("The ferry sank on Monday.", "Ferry stays afloat")
    (expected,) = network.predict([encode_pair(pair, tokenizer)])
    pruned = prune_vocabulary(network, tokenizer, [pair.premise, pair.hypothesis], 2000)
    assert pruned.get_vocab_size() == 2000
    np.testing.assert_allclose(network.predict([encode_pair(pair, pruned)])[0].logits, expected.logits, atol=1e-4)


def test_unusable_encoder_error_names_the_cause(create_entailment_model):
    with pytest.raises(IncongError, match="its labels are good, bad"):
        load_pretrained(create_entailment_model(labels=("good", "bad")), require_entailment=True)
    directory = create_entailment_model("bert")
    (directory / "model.safetensors").rename(directory / "pytorch_model.bin")
    with pytest.raises(IncongError, match=r"cannot be loaded.*safetensors"):
        load_pretrained(directory)
