"""End-to-end tests of the papers' incongruence architectures: training, saving, loading and scoring."""

import json

import numpy as np
import pytest
from corpus import create_corpus
from tiny_bert import save_tiny_bert

import incong
from incong.errors import IncongError
from incong.metrics.classification import compute_auroc
from incong.models.storage import load_model, read_metadata
from incong.preprocessing.articles import parse_article

QUICK_SETTINGS = {"epochs": 1, "batch_size": 16, "precision": "float32"}


@pytest.fixture(scope="module")
def bert_directory(tmp_path_factory):
    return save_tiny_bert(tmp_path_factory.mktemp("bert"))


def predict_logits(model_directory, rows):
    model = load_model(model_directory)
    signals = model.estimator.predict([parse_article(row, model.metadata.lang) for row in rows])
    return [signal.article["off_topic_paragraph"] for signal in signals]


def assert_model_is_usable(model_directory, rows):
    """Check that the files are safe to load, and that scores are valid and independent of their batch."""
    assert {path.suffix for path in model_directory.iterdir()} <= {".json", ".jsonl", ".safetensors"}
    batch_logits = predict_logits(model_directory, rows)
    assert len(set(batch_logits)) > 1
    assert batch_logits[1] == pytest.approx(predict_logits(model_directory, rows[1:2])[0], abs=1e-4)
    assert all(0 <= result.score <= 1 for result in incong.load(model_directory, fast=True).check_many(rows))


@pytest.mark.parametrize(
    ("arch", "bert_option"),
    [("ghde", None), ("ahde", None), ("bde", "bert"), ("bert-nsp", "bert"), ("ghde", "node_encoder")],
)
def test_trained_network_is_batch_independent_and_reads_the_whole_body(tmp_path, bert_directory, arch, bert_option):
    settings = (QUICK_SETTINGS if arch in ("ghde", "ahde") else {"epochs": 1}) | (
        {bert_option: bert_directory} if bert_option else {}
    )
    model_directory = incong.train(create_corpus("en", 24), "en", tmp_path / "model", arch=arch, **settings)
    rows = create_corpus("en", 3)
    assert_model_is_usable(model_directory, rows)
    if arch != "ghde":  # GHDE takes the maximum over paragraphs, which a different last paragraph need not change.
        long_rows = [rows[0] | {"body": "\n\n".join([rows[0]["body"]] * 3 + [row["body"]])} for row in rows[:2]]
        assert len(set(predict_logits(model_directory, long_rows))) == 2


def test_xgb_ranks_mismatched_headlines_above_intact_articles(tmp_path):
    # XGB ignores out-of-vocabulary words, and each invented story has its own, so the training stories are reused.
    rows = create_corpus("en", 240)
    model_directory = incong.train(rows, "en", tmp_path / "model", arch="xgb", epochs=3)
    mismatched_rows = [row | {"headline": rows[index - 1]["headline"]} for index, row in enumerate(rows)]
    logits = np.array(predict_logits(model_directory, rows + mismatched_rows))
    assert compute_auroc(np.repeat([0, 1], len(rows)), logits) > 0.75
    assert_model_is_usable(model_directory, rows[:20])


def test_ghde_memorizes_a_small_dataset(tmp_path):
    # The labels are independent of the text, so they can only be memorised.
    rows = [row | {"label": index % 2, "split": "train"} for index, row in enumerate(create_corpus("en", 16))]
    rows = [row | {"body": "\n\n".join(row["body"].split("\n\n")[:2])} for row in rows]
    validation_rows = [row | {"split": "validation"} for row in rows]
    model_directory = incong.train(
        rows + validation_rows, "en", tmp_path / "model", arch="ghde", epochs=20, patience=20, decay=1, min_count=1
    )
    log = [json.loads(line) for line in (model_directory / "metrics.jsonl").read_text().splitlines()]
    assert log[0]["loss"] > 0.7
    assert log[-1]["auroc"] == 1 and log[-1]["validation_loss"] < 0.05
    assert read_metadata(model_directory).trainable_parameters == 1_214_702


def test_initialized_ghde_ranks_the_off_topic_paragraph_first(tmp_path):
    rows = create_corpus("en", 100)
    checker = incong.load(incong.train(rows, "en", tmp_path / "model", arch="ghde", epochs=0, min_count=2))
    hit_count = 0
    for row, donor in zip(rows[:20], rows[20:], strict=False):
        paragraphs = [*row["body"].split("\n\n"), donor["body"].split("\n\n")[0]]
        scores = [paragraph.score for paragraph in checker.check(row["headline"], paragraphs).paragraphs]
        hit_count += scores[-1] == max(scores)
    assert hit_count >= 14


def test_schedule_matches_the_paper_and_each_ablation_changes_logits(tmp_path):
    ablations = [{}, {"edge_loss": 0}, {"supervision": "paragraph"}, {"edges": "neighbour"}, {"edges": "all"}]
    rows = create_corpus("en", 22)
    model_directories = [
        incong.train(rows, "en", tmp_path / str(index), arch="ghde", **QUICK_SETTINGS, **options)
        for index, options in enumerate(ablations)
    ]
    assert len({predict_logits(model_directory, rows[:1])[0] for model_directory in model_directories}) == len(
        ablations
    )
    schedule = load_model(model_directories[0]).estimator.compute_learning_rate_factor
    assert [schedule(epochs) for epochs in (0, 2.9, 3, 6)] == pytest.approx([1, 1, 0.1, 0.01])


def test_features_and_tokenizer_are_recorded_and_change_logits(tmp_path, monkeypatch):
    rows = create_corpus("zh", 22)
    model_directory = incong.train(
        rows, "zh", tmp_path / "model", arch="ghde", features="pos", tokenizer="jieba", **QUICK_SETTINGS
    )
    metadata, original_logits = read_metadata(model_directory), predict_logits(model_directory, rows[:1])
    assert (metadata.tokenizer, metadata.settings["features"]) == ("jieba", ["pos"])
    assert metadata.trainable_parameters == 1_214_702 + 2 * 11 * 600
    monkeypatch.setattr("incong_zh.tagging.get_jieba_group", lambda token: "OTHER")
    assert predict_logits(model_directory, rows[:1]) != original_logits


def test_bghde_preset_applies_its_tokenizer_embeddings_and_chunker(tmp_path, monkeypatch):
    rows = [row | {"body": row["body"].replace("\n\n", " ") * 2} for row in create_corpus("bn", 24)]
    (tmp_path / "glove.txt").write_text("এবং" + " 0.5" * 300 + "\nএই" + " -0.5" * 300, "utf-8")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda repository, name: tmp_path / "glove.txt")
    model_directory = incong.train(rows, output=tmp_path / "model", arch="bghde", **QUICK_SETTINGS)
    metadata = read_metadata(model_directory)
    assert (metadata.lang, metadata.tokenizer, metadata.trainable_parameters) == ("bn", "bnlp", 1_214_702)
    assert metadata.data["embeddings"]["source"] == "bengali-glove"
    assert "।" not in json.loads((model_directory / "vocabulary.json").read_text("utf-8"))
    sentence = "নদীর পানি বেড়ে আরও একটি গ্রাম প্লাবিত হয়েছে।"
    for sentence_count, size in ((20, 3), (21, 5), (151, 10), (501, 20)):
        result = incong.load(model_directory).check("নদীর পানি বাড়ছে", " ".join([sentence] * sentence_count))
        assert result.paragraphs[0].text.count("।") == size


def test_vocabulary_size_mismatch_is_rejected(tmp_path):
    model_directory = incong.train(create_corpus("en", 22), "en", tmp_path / "model", arch="ghde", epochs=0)
    (model_directory / "vocabulary.json").write_text("[]")
    with pytest.raises(IncongError, match="damaged"):
        incong.load(model_directory)
