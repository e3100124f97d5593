import json
import random
import shutil
from pathlib import Path

import pytest

import incong
from incong.errors import IncongError
from incong.items import UNRELATED, StancePair
from incong.tasks.stance.scorer import StanceScorer
from incong.tasks.stance.splits import split_pairs
from incong.verifier import torch_encoder


def compute_fnc_score(model, rows, **options):
    return incong.evaluate(rows, model, resamples=0, **options).models[0].figures["fnc_score"]


@pytest.mark.parametrize("method", ["topic", "text"])
@pytest.mark.parametrize("seed", range(5))
def test_no_text_is_on_both_sides_of_a_split(method, seed):
    rng = random.Random(seed)
    topics = [(rng.randrange(30), rng.randrange(30)) for _ in range(400)] + [(n % 30,) * 2 for n in range(400)]
    pairs = [
        StancePair(
            f"{one} {rng.choice(('ferry', 'FERRY', 'bus'))}",
            f"{other} {rng.randrange(3)}",
            label=UNRELATED * (one != other),
        )
        for one, other in topics
    ]
    sides = split_pairs(pairs, method, 0.3, seed)
    keys = [lambda pair: pair.headline.lower(), lambda pair: pair.body] + [lambda pair: pair.body.split()[0]] * (
        method == "topic"
    )
    for key in keys:
        assert not {key(pair) for pair in sides[0]} & {key(pair) for pair in sides[1]}
    train, validation = (sum(pair.label != UNRELATED for pair in side) for side in sides)
    assert 0.1 < validation / (train + validation) < 0.5


def test_single_topic_set_is_split_by_text():
    train, validation = split_pairs(
        [StancePair(f"h{n}", f"b{m}", label=0) for n in range(9) for m in range(9)], "topic", 0.3, 0
    )
    assert train and validation and not {pair.body for pair in train} & {pair.body for pair in validation}


def test_fnc_files_and_ordinary_rows_train_the_same_model(cli, create_stance_rows, write_fnc_files, tmp_path):
    rows = create_stance_rows(60)
    stances, bodies = write_fnc_files(tmp_path, rows)
    assert cli("train", stances, "--bodies", bodies, "--lang", "en", "-o", tmp_path / "pair").exit_code == 0
    incong.train(rows, "en", tmp_path / "rows", task="stance")
    assert (tmp_path / "pair/stance.safetensors").read_bytes() == (tmp_path / "rows/stance.safetensors").read_bytes()
    assert compute_fnc_score(tmp_path / "pair", create_stance_rows(30, seed=1)) > 0.9
    assert "macro_f1" in json.loads((tmp_path / "pair/model.json").read_text())["figures"]
    with pytest.raises(IncongError, match="--set deep=true"):
        StanceScorer(tmp_path / "pair", deep=True).score_one(rows[0])


@pytest.mark.parametrize("lang", ["bn", "zh"])
def test_language_with_no_cue_lists_learns_from_its_common_words(create_stance_rows, tmp_path, lang):
    model = incong.train(create_stance_rows(250, lang=lang), lang, tmp_path / "model", task="stance")
    assert compute_fnc_score(model, create_stance_rows(30, seed=1, lang=lang)) > 0.75


def test_fine_tuning_follows_new_labels_and_keeps_the_verifier(create_stance_rows, tmp_path):
    rows = [row | {"stance": row["stance"].replace("discuss", "agree")} for row in create_stance_rows(70)]
    rows = [row | {"body": row["body"][:150]} for row in rows]
    model = incong.train(rows, output=tmp_path / "tuned", init="stance-en")
    assert compute_fnc_score(model, rows[:60]) > max(0.9, compute_fnc_score("stance-en", rows[:60]))
    assert "verifier" in incong.load(model).score_one(rows[0]).checks


def test_adapter_is_trained_saved_and_rejects_other_base_weights(create_stance_rows, create_entailment_model, tmp_path):
    base, rows = create_entailment_model(), [row | {"body": row["body"][:120]} for row in create_stance_rows(40)]
    options = {"deep": True, "deep_model": str(base), "deep_pairs": 60, "epochs": 4, "learning_rate": 0.02}
    model = incong.train(rows, "en", tmp_path / "model", task="stance", **options)
    losses = [json.loads(line)["loss"] for line in (model / "metrics.jsonl").read_text().splitlines()]
    assert losses[-1] < losses[0]
    lexical, deep = (StanceScorer(model, deep=on).score_one(rows[0]).probabilities for on in (False, True))
    assert lexical != deep
    torch_encoder._load_network.cache_clear()
    shutil.copy(create_entailment_model(seed=1) / "model.safetensors", base / "other")
    (base / "other").replace(base / "model.safetensors")
    with pytest.raises(IncongError, match="other weights"):
        StanceScorer(model, deep=True).score_one(rows[0])


def test_format_1_adapter_gives_its_released_probabilities(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2] / "fixtures" / "format_1_adapter")
    rows = [json.loads(line) for line in Path("expected.jsonl").read_text().splitlines()]
    results = incong.load("model", deep=True).score_many(rows)
    for row, result in zip(rows, results, strict=True):
        assert result.probabilities == pytest.approx(row["probabilities"], abs=1e-3)


def test_unlabelled_rows_raise_an_error_that_lists_the_labels(create_stance_rows, tmp_path):
    with pytest.raises(IncongError, match="agree, disagree, discuss or unrelated"):
        incong.train([row | {"stance": ""} for row in create_stance_rows(20)], "en", tmp_path / "model", task="stance")
