"""Model directories and generated datasets of format version 1 load and give the results that they gave on release."""

import json
from pathlib import Path

import pytest

import incong

FIXTURES = Path(__file__).parent / "fixtures" / "format_1"
MODEL_NAMES = sorted(path.parent.name for path in FIXTURES.glob("*/model.json"))


def get_scores(result):
    if "probabilities" in result:
        return list(result["probabilities"].values())
    return [result["score"], *(paragraph["score"] for paragraph in result.get("paragraphs", ()))]


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_released_model_gives_the_same_scores(name):
    results = incong.load(FIXTURES / name).score_many(FIXTURES / f"{name.split('-')[0]}.input.jsonl")
    actual = [json.loads(json.dumps(result.to_dict(), default=vars)) for result in results]
    expected = map(json.loads, (FIXTURES / f"{name}.expected.jsonl").read_text().splitlines())
    for actual_result, expected_result in zip(actual, expected, strict=True):
        assert get_scores(actual_result) == pytest.approx(get_scores(expected_result), abs=1e-4)


def test_released_dataset_trains_and_evaluates(tmp_path):
    dataset = FIXTURES / "generated"
    model_directory = incong.train(dataset, "en", tmp_path / "model", epochs=1)
    (test_file,) = dataset.glob("test.*")
    evaluation = incong.evaluate(test_file, model_directory, resamples=1)
    assert evaluation.rows > 0
    assert evaluation.models[0].failures == []
