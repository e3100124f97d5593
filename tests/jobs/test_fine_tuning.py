import pytest
from corpus import create_corpus

import incong
from incong.models.storage import read_metadata


def create_rows(count, seed=0, positive_every=2):
    """Positives have their neighbour's headline."""
    rows = create_corpus("en", count, seed)
    labels = [int(index % positive_every == 1) for index in range(count)]
    return [
        row | {"label": label, "headline": f"{rows[index - label]['headline']}{' again' * label}"}
        for index, (row, label) in enumerate(zip(rows, labels, strict=True))
    ]


@pytest.fixture(scope="module")
def initial_model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models") / "initial"
    return incong.train(create_rows(60), "en", directory, epochs=1, vector_epochs=0)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (create_rows(31), "200 distinct rows, and the input has 31"),
        (create_rows(31) * 10, "200 distinct rows, and the input has 31"),
        (create_rows(200, positive_every=20), "only 2 have label 1"),
    ],
)
def test_too_few_rows_are_refused(initial_model, tmp_path, rows, message):
    with pytest.raises(incong.IncongError, match=message):
        incong.train(rows, output=tmp_path / "tuned", init=initial_model)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("learning_rate", "expected"), [(0.0001, "tuned"), (30, "initial")])
def test_tuned_weights_are_kept_unless_they_validate_below_the_initial_ones(
    initial_model, tmp_path, learning_rate, expected
):
    rows = create_rows(200, seed=1)
    directory = incong.train(
        rows, output=tmp_path / "tuned", init=initial_model, batch_size=4, learning_rate=learning_rate
    )
    data = read_metadata(directory).data
    assert (data["fine_tuning"]["kept"], data["started_from"]) == (expected, "initial")
    assert read_metadata(directory).threshold == read_metadata(initial_model).threshold, "too few rows to set one"
    before, after = (
        [result.score for result in incong.load(model, fast=True).check_many(rows[:9])]
        for model in (initial_model, directory)
    )
    assert (before == after) == (expected == "initial")
