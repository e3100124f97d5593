import json
import shutil

import numpy as np
import pytest
import torch
from corpus import create_corpus

import incong
from incong.models.match.network import Inputs, Network
from incong.models.storage import find_model, read_metadata
from incong.preprocessing.articles import parse_article
from incong.tasks.incongruence.calibration import compute_outlet_threshold


def write_json_lines(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def dataset_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("generated") / "set"
    incong.generate(create_corpus("bn", 300, seed=1), "bn", directory, sampling="random")
    return directory


def test_train_without_sources_reads_the_default_data_directory(cli, dataset_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "data/bn" in cli("train", "--lang", "bn").stderr
    write_json_lines(tmp_path / "data/bn/news.jsonl", create_corpus("bn", 150))
    assert cli("train", "--lang", "bn", "--epochs", 2).exit_code == 0
    metadata = json.loads(cli("info", "models/bn", "--json").stdout)
    assert metadata["trainable_parameters"] > 10_000
    assert metadata["figures"]["false_alarms"] <= 0.03
    assert (
        incong.evaluate(dataset_directory / "train.jsonl", "models/bn", resamples=0).models[0].figures["auroc"] > 0.95
    )


def test_fine_tuning_keeps_word_statistics_and_excludes_test_split(dataset_directory, tmp_path):
    directory = incong.train(dataset_directory, output=tmp_path / "tuned", init="bn", epochs=1)
    metadata = read_metadata(directory)
    sizes = [
        len((dataset_directory / f"{name}.jsonl").read_bytes().splitlines()) for name in ("train", "validation", "test")
    ]
    assert [metadata.data[name] for name in ("train", "validation", "test_rows")] == sizes
    shipped = find_model("bn")
    is_unchanged = [
        (directory / name).read_bytes() == (shipped / name).read_bytes()
        for name in ("words.safetensors", "network.safetensors")
    ]
    assert is_unchanged == [True, False]


def test_token_features_change_default_model_scores(tmp_path):
    rows = create_corpus("zh", 60)
    plain = incong.train(rows, "zh", tmp_path / "plain", epochs=1)
    tagged = incong.train(rows, "zh", tmp_path / "tagged", epochs=1, features="pos")
    assert read_metadata(tagged).settings["features"] == ["pos"]
    assert read_metadata(tagged).trainable_parameters > read_metadata(plain).trainable_parameters
    assert (
        next(incong.load(tagged, fast=True).check_many(rows)).score
        != next(incong.load(plain, fast=True).check_many(rows)).score
    )


def test_undersized_corpus_error_states_the_minimum(tmp_path):
    with pytest.raises(incong.IncongError, match="at least 20"):
        incong.train(create_corpus("en", 5), "en", tmp_path / "model")


def test_torch_and_numpy_logits_agree():
    estimator = incong.load("en", fast=True).model.estimator
    weights = {name: torch.tensor(values) for name, values in estimator.weights.items()}
    for _, inputs in estimator.extract_features([parse_article(row) for row in create_corpus("en", 8)]).iter_groups():
        numpy_logits, torch_logits = (
            Network(estimator.weights)(inputs),
            Network(weights, torch)(Inputs(*map(torch.tensor, inputs))),
        )
        assert numpy_logits.kinds == pytest.approx(torch_logits.kinds.numpy(), abs=1e-3)
        assert numpy_logits.paragraphs == pytest.approx(torch_logits.paragraphs.numpy(), abs=1e-3)


def test_threshold_command_achieves_the_requested_false_positive_rate(cli, tmp_path):
    archive = write_json_lines(tmp_path / "archive.jsonl", create_corpus("en", 200))
    assert cli("threshold", archive, "--fast", "--false-alarm-rate", "10%", "-o", tmp_path / "tuned").exit_code == 0
    results = list(incong.load(tmp_path / "tuned", fast=True).check_many(archive))
    assert sum(result.incongruent for result in results) == 20
    assert (results[0].model, results[0].false_alarm_rate) == ("tuned", 0.1)
    assert "needs 3,000 articles" in cli("threshold", archive, "--fast", "--false-alarm-rate", "0.001").stderr


def test_corrupt_weights_exit_with_usage_error(cli, tmp_path):
    directory = shutil.copytree(find_model("en"), tmp_path / "model")
    (directory / "network.safetensors").write_bytes(b"truncated")
    result = cli("check", "--model", directory, "--headline", "Ferry fares double", "--body", "The fares double.")
    assert result.exit_code == 2
    assert "damaged" in result.stderr


def test_embeddings_file_initializes_term_vectors(tmp_path):
    rows = create_corpus("en", 60)
    word = max(rows[0]["headline"].lower().split(), key=len)
    (tmp_path / "good.txt").write_text(f"{word} 0 3 0\n")
    (tmp_path / "other.txt").write_text("নদী 0 3 0\n", encoding="utf-8")
    settings = {"epochs": 0, "vector_epochs": 0, "dimensions": 3}
    directory = incong.train(rows, "en", tmp_path / "model", embeddings=str(tmp_path / "good.txt"), **settings)
    statistics = incong.load(directory).model.estimator.statistics
    assert statistics.unit_vectors[statistics.lexicon.encode([word]).terms[0]] == pytest.approx([0, 1, 0], abs=1e-3)
    with pytest.raises(incong.IncongError, match="none of the corpus's words"):
        incong.train(rows, "en", tmp_path / "none", embeddings=str(tmp_path / "other.txt"), **settings)


def test_outlet_threshold_limits_large_outlets_to_twice_the_false_positive_rate():
    outlets = np.repeat(["wire", "features", "tiny"], [5000, 600, 20])
    scores = np.random.default_rng(0).random(len(outlets)) * np.repeat([0.5, 0.8, 1], [5000, 600, 20])
    flagged = scores >= compute_outlet_threshold(scores, outlets, 0.03)
    assert flagged[outlets == "features"].sum() == 36


def test_articles_without_headline_overlap_are_skipped_and_counted(cli, tmp_path):
    rows = create_corpus("en", 60)
    unrelated_rows = [{**row, "headline": f"Quixotic zeugma {index}"} for index, row in enumerate(rows[:20])]
    (tmp_path / "news.json").write_text(json.dumps(unrelated_rows + rows[20:]))
    result = cli("train", tmp_path / "news.json", "--lang", "en", "--epochs", 0, "-o", tmp_path / "model")
    skipped_count = read_metadata(tmp_path / "model").data["cryptic"]
    assert 10 <= skipped_count <= 20
    assert f"{skipped_count} row(s) whose headline shares no word" in result.stderr
