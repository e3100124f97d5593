import csv
import json
import random
import subprocess
import sys
from pathlib import Path

import opencc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import incong
from incong.results import Failure
from incong.tasks.scorer import load_bundled_model
from incong.tasks.style.scorer import StyleScorer, predict_sensational

# Model-written, and never trained on.
ROWS = list(csv.DictReader((Path(__file__).parent / "headlines.tsv").read_text("utf-8").splitlines(), delimiter="\t"))
ENGLISH = [row for row in ROWS if row["headline"].isascii()]
BANGLA = [row for row in ROWS if "া" in row["headline"]]
CHINESE = [row for row in ROWS if row not in ENGLISH + BANGLA]


def score_headlines(*headlines):
    return list(StyleScorer().score_many([{"headline": text} for text in headlines]))


def compute_scores(headlines):
    return [result.score for result in score_headlines(*headlines)]


@pytest.mark.parametrize(("rows", "minimum"), [(ENGLISH, 1), (BANGLA, 0.85), (CHINESE, 0.85)])
def test_shipped_models_reach_minimum_accuracy(rows, minimum):
    results = score_headlines(*(row["headline"] for row in rows))
    is_correct = [result.sensational == (row["label"] == "1") for row, result in zip(rows, results, strict=True)]
    assert sum(is_correct) / len(is_correct) >= minimum
    assert predict_sensational(load_bundled_model("style", results[0].lang), [row["headline"] for row in rows]) == [
        result.sensational for result in results
    ]


@pytest.mark.parametrize(
    "transform", [str.upper, str.title, str.lower, "{} - The Harbour Post".format, " {}\u200b ".format]
)
def test_score_is_invariant_to_case_and_outlet_suffix(transform):
    headlines = [row["headline"] for row in ENGLISH]
    assert compute_scores(map(transform, headlines)) == compute_scores(headlines)


def test_score_is_invariant_to_script_and_digit_width():
    headlines = [row["headline"] for row in CHINESE]
    to_full_width = str.maketrans("0123456789", "０１２３４５６７８９")
    assert compute_scores(map(opencc.OpenCC("s2t").convert, headlines)) == compute_scores(headlines)
    assert compute_scores(text.translate(to_full_width) + "-新华网" for text in headlines) == compute_scores(headlines)


def test_score_is_independent_of_batch():
    headlines = [row["headline"] for row in ROWS]
    random.Random(0).shuffle(headlines)
    assert [score_headlines(text)[0].score for text in headlines] == compute_scores(headlines)


def test_highlights_keep_the_original_spelling():
    english, chinese, sober = score_headlines(
        "You  WON’T Believe What This Mayor Keeps", "震驚！這種水果千萬別再吃了", "Court jails mayor"
    )
    assert "You" in [word.text for word in english.words]
    assert "Mayor" not in [word.text for word in english.words]
    assert "千萬別" in [word.text for word in chinese.words]
    assert sober.words == []


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            ["You", "this", "ß", "İ", "ﬁne", "…", " ", "\t", "\u200b", "😱", "e\u0301", "震驚", "㎏", "\0"]
        ),
        max_size=12,
    )
)
def test_highlights_are_ordered_disjoint_slices(parts):
    for lang, start in (("en", "Why "), ("zh", "竟然")):
        result = StyleScorer(lang=lang, threshold=0).score_one({"headline": start + "".join(parts)})
        assert 0 <= result.score <= 1
        assert all(word.text and word.text == result.headline[word.start : word.end] for word in result.words)
        assert all(
            previous.end <= following.start for previous, following in zip(result.words, result.words[1:], strict=False)
        )


def test_invalid_rows_have_error_codes():
    results = score_headlines("Le gouvernement annonce une réforme des retraites", "???", "x" * 3000)
    assert all(isinstance(result, Failure) for result in results)
    assert [result.code for result in results] == ["unsupported_language", "empty_headline", "too_long"]


def test_language_detection_ignores_accented_names_and_quotations():
    results = score_headlines(
        "Zoë Müller meets René Côté before harbour vote", '"Vive la mer et les marins" chant greets ferry'
    )
    assert [result.lang for result in results] == ["en", "en"]


def test_command_reads_one_headline_per_line(cli, tmp_path):
    path = tmp_path / "headlines.txt"
    path.write_text("17 things only ferry commuters will understand\n\n市議會通過港口修繕預算\n", "utf-8")
    lines = [json.loads(line) for line in cli("style", path, "--format", "jsonl").stdout.splitlines()]
    assert [(line["model"], line["sensational"]) for line in lines] == [("style-en", True), ("style-zh", False)]
    assert cli("style").exit_code == 2


def test_scoring_imports_no_training_library():
    code = (
        "import sys; from incong.tasks.style.scorer import StyleScorer\n"
        "StyleScorer().score_one({'headline': 'You will love this'})\n"
        "print(sorted({'torch', 'sklearn', 'gensim'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    ("name", "metric", "minimum"),
    [
        ("en-chakraborty", "accuracy", 0.975),
        ("en-webis17", "auroc", 0.85),
        ("bn-baitbuster", "accuracy", 0.965),
        ("zh-farm", "accuracy", 0.91),
    ],
)
def test_metric_reaches_minimum_on_test_set(data, name, metric, minimum):
    evaluation = incong.evaluate(data / f"headlines/{name}-test.jsonl.gz", task="style", resamples=1)
    assert evaluation.models[0].figures[metric] >= minimum
