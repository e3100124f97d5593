import random
import shutil

import numpy as np
import pytest
import torch
from corpus import create_corpus

import incong
from incong.errors import IncongError
from incong.models.storage import read_metadata
from incong.models.style.mixture import GatingNetwork
from incong_zh.sentiment import Sentiment, compute_token_scores

CUES = {"bn": "অবিশ্বাস্য", "zh": "震惊", "en": "astounding"}


def create_rows(lang, count=240, seed=0):
    rng = random.Random(seed)
    rows = [{"headline": row["headline"], "label": rng.randint(0, 1)} for row in create_corpus(lang, count, seed)]
    return [row | {"headline": f"{CUES[lang]} " * row["label"] + row["headline"]} for row in rows]


def compute_accuracy(model_directory, lang):
    return incong.evaluate(create_rows(lang, 60, seed=1), model_directory, resamples=1).models[0].figures["accuracy"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"encoder": True},
        {"embeddings": "corpus"},
        {"arch": "cnn", "dimensions": 16, "batch_size": 16, "learning_rate": 0.01},
    ],
)
def test_trained_model_classifies_and_highlights_the_cue(tmp_path, settings):
    model_directory = incong.train(create_rows("bn"), "bn", tmp_path / "model", task="style", **settings)
    assert compute_accuracy(model_directory, "bn") > 0.9
    scorer, rows = incong.load(model_directory), create_rows("bn", 12, seed=2)
    batch_results = list(scorer.score_many(rows))
    assert [scorer.score_one(row).score for row in rows] == pytest.approx(
        [result.score for result in batch_results], abs=1e-5
    )
    top_words = {max(result.words, key=lambda word: word.weight).text for result in batch_results if result.sensational}
    assert top_words == {CUES["bn"]}


def test_fine_tuning_preserves_the_initial_ranking(tmp_path):
    model_directory = incong.train(create_rows("en"), "en", tmp_path / "model", task="style", init="style-en")
    assert compute_accuracy(model_directory, "en") > 0.9
    scorer = incong.load(model_directory)
    positive, negative = "17 things only ferry commuters will understand", "Court sentences former mayor for fraud"
    assert scorer.score_one({"headline": positive}).score > scorer.score_one({"headline": negative}).score


def test_emphasis_weights_conflicting_outlet_labels(tmp_path):
    rows = [row | {"outlet": "wire"} for row in create_rows("en", 400)]
    rows += [row | {"outlet": "blog", "label": 1 - row["label"]} for row in create_rows("en", 160, seed=3)]
    unweighted = incong.train(rows, "en", tmp_path / "unweighted", task="style", epochs=3)
    weighted = incong.train(
        rows, "en", tmp_path / "weighted", task="style", epochs=3, config={"emphasis": {"blog": 50}}
    )
    assert compute_accuracy(unweighted, "en") > 0.7 > compute_accuracy(weighted, "en")
    with pytest.raises(IncongError, match=r"emphasis\.blgo must name an outlet"):
        incong.train(rows, "en", tmp_path / "typo", task="style", config={"emphasis.blgo": 2})


def test_outlet_level_labels_train_gate_experts_with_bounded_influence(tmp_path):
    rows = [row | {"outlet": "farm" if row["label"] else "wire"} for row in create_rows("en", 900)]
    model_directory = incong.train(rows, "en", tmp_path / "model", task="style", epochs=3)
    assert compute_accuracy(model_directory, "en") > 0.9
    gating = incong.load(model_directory).model.estimator.gating
    assert gating.component_weights.shape == (2, 2)
    assert gating.gate_weights[-1].any() and not gating.component_weights[-1].any()


def test_gating_network_gives_the_same_logits_in_numpy_and_torch():
    rng = np.random.default_rng(0)
    gating = GatingNetwork(*(rng.normal(size=shape) for shape in ((5, 3), 3, (5, 3), 3)))
    expert_logits = rng.normal(scale=300, size=(20, 5))
    actual = GatingNetwork(*map(torch.tensor, gating)).combine_logits(torch.tensor(expert_logits), torch)
    assert actual.numpy() == pytest.approx(gating.combine_logits(expert_logits))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tokenizer": "jieba"}, "--tokenizer.*--arch cnn"),
        ({"features": "pos"}, "--features.*--arch cnn"),
        ({"grams": 0}, "grams cannot be 0"),
        ({"caution": -1.0}, "caution cannot be -1"),
        ({"cues": "missing.txt"}, "cues .*missing.txt"),
        ({"arch": "cnn", "filters": 0}, "filters cannot be 0"),
        ({"arch": "cnn", "kernels": []}, r"kernels cannot be \[\]"),
        ({"arch": "cnn", "dropout": 1.5}, "dropout cannot be 1.5"),
        ({"arch": "cnn", "activation": "gelu"}, "activation cannot be 'gelu'.*'tanh'"),
    ],
)
def test_invalid_setting_error_names_the_setting(tmp_path, settings, message):
    with pytest.raises(IncongError, match=message):
        incong.train(create_rows("zh", 60), "zh", tmp_path / "model", task="style", **settings)


def test_single_class_is_rejected(tmp_path):
    with pytest.raises(IncongError, match="0 sensational"):
        incong.train([row | {"label": 0} for row in create_rows("en", 30)], "en", tmp_path / "model", task="style")


def test_token_scores_match_the_papers_example():
    lexicon = {"創新": 0.382573, "日增": 0.0381147, "新高": 0.0}
    scores = compute_token_scores(["日本", "單日", "增", "1584", "例", "確診", "創新", "高", " ", "東京"], lexicon)
    assert scores == pytest.approx([0, 0.019057, 0.0381147, 0, 0, 0, 0.286929, 0, 0, 0], abs=5e-6)


@pytest.mark.parametrize(
    ("encoding", "header"), [("utf-16", ""), ("big5", ""), ("utf-8-sig", "Word,Score,Pos,Neu,Neg,Non,Not\r\n")]
)
def test_antusd_loads_in_each_encoding_and_matches_both_scripts(tmp_path, encoding, header):
    path = tmp_path / "opinion_word.csv"
    path.write_bytes(
        f"{header}創新,0.382573,5,0,0,0,0\r\n日增,0.0381147,1,0,0,0,0\r\n新高,0,0,1,0,0,0\r\n\r\n".encode(encoding)
    )
    for scores in Sentiment({"sentiment.lexicon": str(path)})(
        [["單日", "增", "創新", "高"], ["单日", "增", "创新", "高"]]
    ):
        assert scores[:, 0] == pytest.approx([0.019057, 0.0381147, 0.286929, 0], abs=5e-6)


def test_invalid_lexicon_error_names_the_cause(tmp_path):
    (tmp_path / "words.csv").write_text("好,0.5\n壞,很多\n", "utf-8")
    with pytest.raises(IncongError, match=r"words\.csv, line 2"):
        Sentiment({"sentiment.lexicon": tmp_path / "words.csv"})([["好"]])
    with pytest.raises(IncongError, match=r"sentiment\.lexicon=PATH"):
        incong.train(create_rows("zh", 60), output=tmp_path / "model", arch="content-farm", tokenizer="jieba")


def test_content_farm_preset_has_expected_parameter_count_and_stores_its_lexicon(tmp_path):
    lexicon = tmp_path / "ntusd"
    lexicon.mkdir()
    (lexicon / "positive.txt").write_text("快樂\n", "utf-8")
    (lexicon / "negative.txt").write_text("震驚\n", "utf-8")
    options = {"tokenizer": "jieba", "sentiment.lexicon": str(lexicon), "batch_size": 16, "learning_rate": 0.01}
    model_directory = incong.train(create_rows("zh"), output=tmp_path / "model", arch="content-farm", config=options)
    shutil.rmtree(lexicon)
    assert read_metadata(model_directory).trainable_parameters == (400 + 11 + 1) * (2 + 3 + 4) * 2 + 6 + 6 + 1
    assert compute_accuracy(model_directory, "zh") > 0.9
    assert incong.load(model_directory).model.estimator.tokenizer(["日本 东京"]) == [["日本", " ", "东京"]]
