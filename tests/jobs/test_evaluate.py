import csv
import json

import numpy as np
import pandas
import polars
import pyarrow
import pytest
from corpus import create_corpus
from datasets import Dataset
from matplotlib import image
from sklearn.metrics import roc_auc_score

import incong


def create_labelled_rows(count, seed):
    """Every other article has its neighbour's headline."""
    rows = create_corpus("en", count, seed)
    return [row | {"label": n % 2, "headline": rows[n - n % 2]["headline"]} for n, row in enumerate(rows)]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    directory = tmp_path_factory.mktemp("models")
    settings_by_name = {"first": {"seed": 0}, "second": {"seed": 1}, "shallow": {"seed": 2, "max_depth": 1}}
    return [
        incong.train(create_labelled_rows(60, 0), "en", directory / name, arch="xgb", epochs=2, **settings)
        for name, settings in settings_by_name.items()
    ]


def test_metrics_match_the_scores_of_check(models):
    rows = create_labelled_rows(40, 1)
    scores = [result.score for result in incong.load(models[0]).check_many(rows)]
    assert incong.evaluate(rows, models[0]).figures["auroc"] == pytest.approx(roc_auc_score([0, 1] * 20, scores))
    assert incong.evaluate(rows, models[0], threshold=0).figures["false_alarms"] == 1


def test_models_are_compared_and_only_seeds_are_averaged(cli, models, tmp_path):
    command = [
        "evaluate",
        write_rows(tmp_path / "test.jsonl", create_labelled_rows(40, 1)),
        *(f"--model={model}" for model in models),
    ]
    command += ["--resamples", 50]
    evaluation = json.loads(cli(*command, "--json").stdout)
    (mean,) = evaluation["means"]
    assert mean["models"] == ["first", "second"]
    assert mean["figures"]["f1"] == pytest.approx(
        np.mean([model["figures"]["f1"] for model in evaluation["models"][:2]])
    )
    header, *lines = cli(*command).stdout.splitlines()
    assert header.split()[:6] == ["first", "second", "shallow", "mean", "of", "2"]
    first = evaluation["models"][0]
    cell = "{:.3f} [{:.3f}, {:.3f}]".format(first["figures"]["accuracy"], *first["intervals"]["accuracy"])
    assert cell in next(line for line in lines if line.startswith("accuracy"))


def test_plots_contain_the_model_curve(cli, models, tmp_path):
    rows = write_rows(tmp_path / "test.jsonl", create_labelled_rows(20, 1))
    assert cli("evaluate", rows, "--model", models[0], "--resamples", 0, "--plots", tmp_path / "plots").exit_code == 0
    for name in ("learning", "roc", "calibration"):
        pixels = image.imread(tmp_path / "plots" / f"{name}.png")
        assert (pixels[..., 2] - pixels[..., 0] > 0.4).sum() > 200, "the model's blue line is missing"


def test_invalid_rows_are_counted_and_excluded(cli, models, tmp_path):
    rows = create_labelled_rows(20, 1)
    rows[1]["kind"] = "\x1b[2Jwiped"
    invalid_rows = [rows[0] | {"label": "maybe"}, rows[0] | {"label": None}, rows[0] | {"body": ""}]
    result = cli(
        "evaluate", write_rows(tmp_path / "test.jsonl", rows + invalid_rows), "--model", models[0], "--resamples", 0
    )
    assert result.exit_code == 1
    assert [line.split()[-1] for line in result.stdout.splitlines()[1:3]] == ["20", "3"]
    assert all(code in result.stderr for code in ("bad_label", "no_label", "empty_body"))
    assert r"\x1b[2Jwiped_auroc" in result.stdout


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (create_corpus("en", 3), [], "incong generate"),
        ([row | {"label": 1, "lang": "bn"} for row in create_corpus("bn", 3)], [], "could score none of the 3 rows"),
        (create_labelled_rows(2, 0), ["--task", "style"], "not for style"),
    ],
)
def test_unusable_input_is_reported(cli, models, tmp_path, rows, flags, message):
    result = cli("evaluate", write_rows(tmp_path / "test.jsonl", rows), "--model", models[0], *flags)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("task", ["style", "comments"])
def test_other_tasks_use_their_shipped_models(task):
    story = "The Tarnwick ferry will raise its fares in May, the harbour board said. Season tickets for the ferry stay."
    rows = {
        "style": [
            {"headline": "Tarnwick council approves harbour budget", "label": 0},
            {"headline": "17 Things You Won't Believe Your Cat Is Thinking", "label": 1},
        ],
        "comments": [
            {"post_title": "Ferry fares to rise", "post_body": story, "comment": comment, "label": label}
            for label, comment in enumerate(["Ferry fares are too high already", "My pizza dough never turns crisp"])
        ],
    }
    assert incong.evaluate(rows[task], task=task, lang="en", resamples=0).figures["auroc"] == 1


def test_fnc_file_pair_is_evaluated(cli, tmp_path):
    stories = create_corpus("en", 2)
    tables = {
        "bodies.csv": [("Body ID", "articleBody"), *((n, row["body"]) for n, row in enumerate(stories))],
        "stances.csv": [
            ("Headline", "Body ID", "Stance"),
            *((stories[0]["headline"], n, "unrelated") for n in (0, 1, 9)),
        ],
    }
    for name, table in tables.items():
        with (tmp_path / name).open("w", newline="") as file:
            csv.writer(file).writerows(table)
    result = cli("evaluate", tmp_path / "stances.csv", "--bodies", tmp_path / "bodies.csv", "--lang", "en", "--json")
    (model,) = json.loads(result.stdout)["models"]
    assert (model["rows"], model["errors"], model["figures"]["accuracy"]) == (2, {"unknown_body": 1}, 0.5)


def test_option_that_the_task_lacks_is_an_error():
    with pytest.raises(incong.IncongError, match="style task has no --verifier"):
        incong.evaluate([{"headline": "Ferry fares rise", "label": 0}], task="style", verifier="en")


@pytest.mark.parametrize(
    "create_frame", [pandas.DataFrame, polars.DataFrame, pyarrow.Table.from_pylist, Dataset.from_list]
)
def test_data_frames_train_and_evaluate_as_their_rows_do(models, tmp_path, create_frame):
    model = incong.train(create_frame(create_labelled_rows(60, 0)), "en", tmp_path / "model", arch="xgb", epochs=2)
    rows = create_labelled_rows(40, 1)
    expected = incong.evaluate(rows, models[0], resamples=0).models[0].predictions.scores
    assert incong.evaluate(create_frame(rows), model, resamples=0).models[0].predictions.scores == expected
