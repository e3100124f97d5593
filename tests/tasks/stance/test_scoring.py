import csv
import io
import json
import random
import subprocess
import sys
import textwrap

import pytest

import incong
from incong.models.stance import bodies as body_analysis
from incong.tasks.stance.scorer import StanceScorer

CLAIM = "Tarnwick ferry sinks in harbour storm"
DENIAL = "No, the Tarnwick ferry did not sink in the harbour storm: it's a hoax"
HAPPENED = (
    "The Tarnwick ferry sank in the harbour during Monday's storm, and all twelve of its crew swam ashore.\n\n"
    "The ferry now lies in six metres of water. Divers will raise it next week."
)
HOAX = (
    "The story that the Tarnwick ferry sank in the harbour storm is a hoax.\n\n"
    "The photograph is fake, the coastguard said, and the ferry did not sink. It never left its berth."
)
RUMOUR = (
    "The Tarnwick ferry reportedly sank in the harbour storm, according to unnamed sources.\n\n"
    "The claim could not be independently verified, and the ferry's owner has not commented on the report."
)
OTHER = "The choir's spring concert sold out within an hour, its director said. A second evening is planned for May."
CASES = [
    {"headline": headline, "body": body, "stance": stance}
    for headline, body, stance in (
        (CLAIM, HAPPENED, "agree"),
        (CLAIM, HOAX, "disagree"),
        (CLAIM, RUMOUR, "discuss"),
        (CLAIM, OTHER, "unrelated"),
        (DENIAL, HOAX, "agree"),
        (DENIAL, HAPPENED, "disagree"),
    )
]


def parse_json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def predict_probabilities(headline, body):
    return StanceScorer().score_one({"headline": headline, "body": body}).probabilities


@pytest.mark.parametrize("deep", [False, True])
def test_shipped_model_predicts_all_four_stances(deep):
    results = list(incong.load("stance-en", deep=deep).score_many(CASES))
    assert [result.stance for result in results] == [case["stance"] for case in CASES]
    for result, case in zip(results, CASES, strict=True):
        assert sum(result.probabilities.values()) == pytest.approx(1, abs=1e-6)
        assert bool(result.sentences) == (result.stance != "unrelated")
        assert all(sentence in case["body"] for sentence in result.sentences)
        assert ("entailment" in result.checks) == deep


@pytest.mark.parametrize(
    "headline, body",
    [
        (CLAIM.upper(), HOAX),
        (CLAIM.title(), HOAX),
        (f"{CLAIM} - The Harbour Post", HOAX),
        (CLAIM, f"{CLAIM}\n\n{HOAX}"),
        (CLAIM, HOAX.replace("\n", "\r\n")),
        (CLAIM, "\n\n".join(textwrap.fill(paragraph, 50) for paragraph in HOAX.split("\n\n"))),
        (CLAIM, HOAX.split("\n\n")),
    ],
)
def test_case_outlet_and_line_breaks_do_not_change_probabilities(headline, body):
    assert predict_probabilities(headline, body) == pytest.approx(predict_probabilities(CLAIM, HOAX))


@pytest.mark.parametrize("headline", ["Bananas", "Choir sings", "It was the"])
def test_short_headline_with_no_shared_term_is_unrelated(headline):
    assert predict_probabilities(headline, HAPPENED)["unrelated"] > 0.7
    assert predict_probabilities("Ferry sinks", HAPPENED)["unrelated"] < 0.1


def test_denying_suffix_is_not_stripped_as_an_outlet():
    assert predict_probabilities(f"{CLAIM} - Hoax", HOAX)["agree"] > predict_probabilities(CLAIM, HOAX)["agree"] + 0.1


def test_repeated_headline_does_not_make_a_body_related():
    assert predict_probabilities(CLAIM, f"{CLAIM}\n\n{OTHER}") == pytest.approx(predict_probabilities(CLAIM, OTHER))


def test_late_denial_is_in_the_reported_sentences(create_stance_rows):
    filler = "\n\n".join(row["body"].partition("\n\n")[2] for row in create_stance_rows(40)[::3])
    result = StanceScorer(lang="en").score_one({"headline": CLAIM, "body": f"{HAPPENED}\n\n{filler}\n\n{HOAX}"})
    assert any("hoax" in sentence for sentence in result.sentences)


def test_probabilities_do_not_depend_on_the_batch(create_stance_rows):
    rows = [*CASES, *create_stance_rows(8), {"headline": "The and of", "body": "It was the."}]
    random.Random(0).shuffle(rows)
    scorer = StanceScorer(lang="en")
    for row, result in zip(rows, scorer.score_many(rows), strict=True):
        assert scorer.score_one(row).probabilities == pytest.approx(result.probabilities, abs=1e-6)


def test_each_distinct_body_is_analysed_once(monkeypatch):
    analysed, split = [], body_analysis.split_paragraphs
    monkeypatch.setattr(
        body_analysis, "split_paragraphs", lambda body, *more: analysed.append(body) or split(body, *more)
    )
    scorer = incong.load("stance-en")
    scorer.batch_size = 2
    assert len(list(scorer.score_many(CASES * 3))) == 18
    assert sorted(analysed) == sorted({case["body"] for case in CASES})


def test_invalid_rows_keep_their_positions(cli):
    invalid_rows = [
        {"headline": CLAIM, "body": " "},
        {"headline": "?!", "body": HOAX},
        {"headline": CLAIM, "body_id": 4},
    ]
    invalid_rows.append({"headline": "নদীর পানি বেড়ে গ্রাম প্লাবিত", "body": "নদীর পানি বেড়ে তিনটি গ্রাম প্লাবিত হয়েছে।"})
    result = cli("stance", "-", "--format", "jsonl", input="\n".join(map(json.dumps, [*invalid_rows, CASES[0]])))
    assert result.exit_code == 1
    assert [row.get("code") for row in parse_json_lines(result)] == [
        "empty_body",
        "empty_headline",
        "no_bodies",
        "no_model",
        None,
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_fnc_files_score_as_ordinary_rows(cli, write_fnc_files, tmp_path, encoding):
    stances, bodies = write_fnc_files(tmp_path, CASES, encoding)
    rows = parse_json_lines(cli("stance", stances, "--bodies", bodies, "--format", "jsonl"))
    assert [row["probabilities"] for row in rows] == [
        pytest.approx(predict_probabilities(c["headline"], c["body"])) for c in CASES
    ]
    assert [row["body_id"] for row in rows] == ["0", "1", "2", "3", "1", "0"]


def test_submission_preserves_headlines_and_escapes_formulas(cli, write_fnc_files, tmp_path):
    headlines = (f"{CLAIM} ", '"Tarnwick",\nferry sinks in harbour storm', f"={CLAIM}")
    stances, bodies = write_fnc_files(tmp_path, [CASES[0] | {"headline": headline} for headline in headlines])
    with stances.open("a") as file:
        file.write(f"{CLAIM},99,agree\n")
    result = cli("stance", stances, "--bodies", bodies, "--format", "fnc")
    assert list(csv.reader(io.StringIO(result.stdout))) == [
        ["Headline", "Body ID", "Stance"],
        *([headline, "0", "agree"] for headline in (*headlines[:2], f"'={CLAIM}")),
        ["", "", ""],
    ]
    assert result.exit_code == 1 and "no body with the id '99'" in result.stderr


def test_fnc_file_errors_name_their_cause(cli, write_fnc_files, tmp_path):
    stances, bodies = write_fnc_files(tmp_path, CASES)
    duplicates = tmp_path / "duplicates.csv"
    duplicates.write_text("Body ID,articleBody\n0,One story.\n0,Another story.\n")
    for arguments, cause in (
        ([stances], "--bodies"),
        ([bodies, "--bodies", stances], "no body column"),
        ([stances, "--bodies", duplicates], "two different bodies"),
    ):
        result = cli("stance", *arguments)
        assert result.exit_code == 2 and cause in result.stderr


def test_evaluate_computes_the_fnc_score(cli, write_fnc_files, tmp_path):
    # The model's predictions are those of CASES. Two labels differ: one on the side, one on relatedness.
    labels = ["discuss", "Disagree", "discuss", "agree", "agree", "disagree", "maybe"]
    rows = [case | {"stance": label} for case, label in zip([*CASES, CASES[0]], labels, strict=True)]
    stances, bodies = write_fnc_files(tmp_path, rows)
    (model,) = incong.evaluate(stances, bodies=bodies, resamples=0).models
    assert model.figures["fnc_score"] == pytest.approx(4.25 / 6)
    assert model.figures["macro_f1"] == pytest.approx((1 / 2 + 1 + 2 / 3 + 0) / 4)
    assert [failure.code for failure in model.failures] == ["bad_label"]
    assert "confusion matrix" in cli("evaluate", stances, "--bodies", bodies, "--resamples", 20).stdout


def test_default_scoring_imports_neither_torch_nor_scikit_learn():
    script = f"import sys, incong; incong.load('stance-en').score_one({CASES[0]}); print({{'torch', 'sklearn'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_lexical_model_meets_its_floor_on_fnc(data):
    fnc = data / "stance/fnc1"
    pair = {"inputs": fnc / "competition_test_stances.csv", "bodies": fnc / "competition_test_bodies.csv"}
    (model,) = incong.evaluate(**pair, fast=True, resamples=0).models
    assert not model.failures and model.figures["fnc_score"] > 0.85 and model.figures["macro_f1"] > 0.69
