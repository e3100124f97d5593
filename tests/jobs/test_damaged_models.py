"""A damaged model gives an error, and never a score."""

import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import incong
from incong.models.storage import read_metadata, update_checksums

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format_1"
WEIGHT_FILES = {
    "incongruence-match": "network.safetensors",
    "stance-two-step": "stance.safetensors",
    "style-ngrams": "weights.safetensors",
    "comments-overlap": "weights.safetensors",
}


@pytest.fixture
def copy_fixture(tmp_path):
    return lambda name: shutil.copytree(FIXTURES / name, tmp_path / name)


def fill_weights_with_nan(path):
    tensors = load_file(path)
    names = [name for name, values in tensors.items() if values.dtype.kind == "f" and name != "related"]
    save_file(tensors | {name: tensors[name] * np.nan for name in names}, path)


def test_trained_model_has_a_checksum_for_each_file_and_ignores_added_files(tmp_path):
    directory = incong.train(FIXTURES / "generated", "en", tmp_path / "model", arch="xgb", epochs=1)
    names = {path.name for path in directory.iterdir()} - {"model.json", "metrics.jsonl"}
    assert read_metadata(directory).data["checksums"].keys() == names != set()
    (directory / "notes.txt").write_text("Trained for the Tarnwick desk.")
    assert incong.load(directory).model.metadata.format_version == 1


@pytest.mark.parametrize("name", ["network.safetensors", "words.safetensors", "vocabulary.txt"])
def test_changed_or_missing_file_is_named(copy_fixture, name):
    directory = copy_fixture("incongruence-match")
    update_checksums(directory)
    content = bytearray((directory / name).read_bytes())
    content[-2] ^= 1
    (directory / name).write_bytes(content)
    with pytest.raises(incong.IncongError, match=f"damaged.*{name} does not match its checksum"):
        incong.load(directory)
    (directory / name).unlink()
    with pytest.raises(incong.IncongError, match=f"{name} is missing"):
        incong.load(directory)


@pytest.mark.parametrize("name", WEIGHT_FILES)
def test_nan_weights_fail_to_load_or_give_error_rows(copy_fixture, name):
    directory = copy_fixture(name)
    fill_weights_with_nan(directory / WEIGHT_FILES[name])
    with pytest.raises(incong.IncongError, match="contains NaN"):
        incong.load(directory)
    update_checksums(directory)  # Now only the check on results is left.
    results = list(incong.load(directory).score_many(FIXTURES / f"{name.split('-')[0]}.input.jsonl"))
    failures = [result for result in results if isinstance(result, incong.Failure)]
    assert {failure.code for failure in failures} == {"non_finite_score"}
    json.dumps([result.to_dict() for result in results], default=vars, allow_nan=False)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("threshold", math.nan, "threshold cannot be nan"),
        ("threshold", "high", "threshold cannot be 'high'"),
        ("settings", {"lang": "en", "seed": "x"}, "seed cannot be 'x'"),
        ("data", {"checksums": 3}, "checksums cannot be 3"),
        ("format_version", 2, "Upgrade incong"),
    ],
)
def test_invalid_metadata_is_reported(copy_fixture, key, value, message):
    path = copy_fixture("style-ngrams") / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    with pytest.raises(incong.IncongError, match=message):
        incong.load(path.parent)
