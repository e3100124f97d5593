import csv
import io
import json

import pytest
from corpus import create_corpus
from review.feed_factories import EXAMPLES, FLAGGED, PAYWALLED, SEA_WALL, write_feed

import incong
from incong.results import FAST_NOTE


@pytest.fixture
def ids(tmp_path, run_watch, list_rows):
    """Fill the store from two outlets, and return the version ids by article id."""
    english = [PAYWALLED, SEA_WALL | {"date": "Mon, 04 Jan 2021 23:30:00 -0200"}, FLAGGED]
    chinese = [EXAMPLES["zh-sound"] | {"date": "2021-01-09T10:00:00Z"}]
    run_watch(write_feed(tmp_path / "en.xml", english), write_feed(tmp_path / "zh.xml", chinese, "青嵐日報"))
    ids_by_headline = {row["headline"]: row["id"] for row in list_rows()}
    return {article["id"]: ids_by_headline[article["headline"]] for article in english + chinese}


def test_list_is_worst_first_and_unchecked_article_is_not_clean(ids, run_review, list_rows):
    rows = list_rows()
    assert (rows[0]["id"], rows[-1]["id"]) == (ids["flagged"], ids["paywalled"])
    assert rows[1]["score"] >= rows[2]["score"] and {row["decision"] for row in rows} == {None}
    _, first, _, _, last, note = run_review("list").stdout.splitlines()
    assert first.split()[:3] == [str(ids["flagged"]), f"{rows[0]['score']:.2f}", f"{rows[0]['threshold']:.2f}"]
    assert last.split()[1:5] == ["-", "-", "Cannot", "judge"] and FAST_NOTE in note


def test_filters_select_matching_articles(ids, run_review, list_rows):
    run_review("set", ids["flagged"], "--decision", "misleading")
    expected_ids = {
        ("--outlet", "青嵐日報"): {"zh-sound"},
        ("--lang", "en", "--decision", "undecided"): {"en-sound", "paywalled"},
        ("--since", "2021-01-05", "--until", "2021-01-05"): {"en-sound"},
        ("--since", "2021-01-10"): {"flagged", "paywalled"},
        ("--decision", "misleading"): {"flagged"},
        ("--decision", "fine"): set(),
        ("--top", "1"): {"flagged"},
    }
    for options, names in expected_ids.items():
        assert {row["id"] for row in list_rows(*options)} == {ids[name] for name in names}, options
    assert "Marlow Post" in run_review("list", "--outlet", "Marlow", exit_code=2).stderr


def test_undo_restores_the_previous_decision_and_note(ids, run_review, list_rows):
    def get_state():
        row = list_rows()[0]
        return row["decision"], row["note"]

    run_review("set", ids["flagged"], "--decision", "misleading", "--note", "ভুল শিরোনাম")
    for _ in range(2):
        run_review("set", ids["flagged"], "--decision", "fine")
    run_review("set", ids["en-sound"], "--decision", "fine")
    assert get_state() == ("fine", "ভুল শিরোনাম")
    run_review("undo", ids["flagged"])
    assert get_state() == ("misleading", "ভুল শিরোনাম")
    assert SEA_WALL["headline"] in run_review("undo").stdout
    run_review("undo")
    assert get_state() == (None, None)
    assert "no decision to undo" in run_review("undo", exit_code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("set", 99, "--decision", "fine"), "no article with id 99"),
        (("set", "1 OR 1", "--decision", "fine"), "not a valid article id"),
        (("set", 2**63, "--decision", "fine"), "not in the range"),
        (("set", 1, "--decision", "fine", "--note", "x" * 2001), "the limit is 2,000"),
        (("undo", 1), "no decision to undo"),
    ],
)
def test_invalid_arguments_change_nothing(ids, run_review, list_rows, arguments, message):
    assert message in run_review(*arguments, exit_code=2).stderr
    assert len(list_rows("--decision", "undecided")) == len(ids)


def test_notes_stay_text_in_terminal_and_csv(ids, run_review):
    run_review("set", ids["flagged"], "--decision", "fine", "--note", "=1+1 \x1b[2J")
    details = run_review("show", ids["flagged"]).stdout
    assert "DOES NOT MATCH" in details and "drying room" in details and r"=1+1 \x1b[2J" in details
    rows = list(csv.DictReader(io.StringIO(run_review("list", "--format", "csv").stdout_bytes.decode("utf-8-sig"))))
    assert (rows[0]["id"], rows[0]["decision"], rows[0]["note"]) == (str(ids["flagged"]), "fine", r"'=1+1 \x1b[2J")
    assert (rows[-1]["verdict"], rows[-1]["score"]) == ("Cannot judge", "")


def test_summary_counts_an_edited_article_once(ids, tmp_path, run_watch, run_review):
    for name in ("flagged", "en-sound"):
        run_review("set", ids[name], "--decision", "misleading")
    run_watch(write_feed(tmp_path / "en.xml", [FLAGGED | {"headline": "Fire at Tolland Ferry warehouse injures 5"}]))
    english, chinese = map(json.loads, run_review("summary", "--format", "jsonl").stdout.splitlines())
    assert (english["outlet"], english["article_count"], english["missed_count"]) == ("Marlow Post", 3, 1)
    assert [(english[name]["count"], english[name]["total"]) for name in ("flag_rate", "confirmed_rate")] == [
        (1, 2),
        (1, 1),
    ]
    assert chinese["confirmed_rate"] is None and "50.0% (9.5–90.5)" in run_review("summary").stdout


@pytest.mark.parametrize("name", ["labels.jsonl", "labels.csv"])
def test_export_has_the_decided_version_and_evaluate_reads_it(ids, tmp_path, cli, run_watch, run_review, name):
    for article_id, decision in (("flagged", "misleading"), ("en-sound", "fine"), ("zh-sound", "misleading")):
        run_review("set", ids[article_id], "--decision", decision)
    run_watch(write_feed(tmp_path / "en.xml", [FLAGGED | {"headline": "Fire at Tolland Ferry warehouse injures 5"}]))
    assert "2 misleading and 1 fine" in run_review("export", "-o", tmp_path / name).stderr
    text = (tmp_path / name).read_text(encoding="utf-8")
    assert FLAGGED["headline"] in text and "injures 5" not in text
    evaluation = incong.evaluate(tmp_path / name, resamples=0).to_dict()
    metrics = evaluation["models"][0]["figures"]
    assert (evaluation["rows"], metrics["precision"], metrics["recall"]) == (3, 1, 0.5)


def test_train_with_init_reads_the_export(tmp_path, run_watch, store_path, run_review, list_rows):
    from incong.review.decisions import record_decision
    from incong.review.store import open_store

    articles = create_corpus("en", 300)
    misleading_headlines = [article["headline"] for article in articles[220:]]
    swapped = [
        article | {"headline": headline} for article, headline in zip(articles, misleading_headlines, strict=False)
    ]
    run_watch(write_feed(tmp_path / "feed.xml", swapped + articles[len(swapped) : 220]))
    with open_store(store_path) as store:
        for row in list_rows():
            record_decision(store, row["id"], "misleading" if row["headline"] in misleading_headlines else "fine")
    run_review("export", "--lang", "en", "-o", tmp_path / "labels.jsonl")
    directory = incong.train(tmp_path / "labels.jsonl", output=tmp_path / "tuned", init="en", epochs=1)
    assert json.loads((directory / "model.json").read_text(encoding="utf-8"))["data"]["labelled"] == 220


def test_refused_export_overwrites_nothing(ids, tmp_path, store_path, run_review, list_rows):
    output = tmp_path / "labels.jsonl"
    output.write_text("earlier")
    assert "no decision to export" in run_review("export", "-o", output, exit_code=2).stderr
    run_review("set", ids["flagged"], "--decision", "fine")
    assert "also an input" in run_review("export", "-o", store_path, exit_code=2).stderr
    assert ".jsonl or .csv" in run_review("export", "-o", tmp_path / "labels.xlsx", exit_code=2).stderr
    assert output.read_text() == "earlier" and len(list_rows()) == len(ids)
    assert json.loads(run_review("export", "-o", "-").stdout)["label"] == 0


def test_csv_export_refuses_to_truncate_a_body(tmp_path, run_watch, run_review):
    run_watch(write_feed(tmp_path / "feed.xml", [SEA_WALL | {"body": "\n\n".join([SEA_WALL["body"]] * 60)}]))
    run_review("set", 1, "--decision", "fine")
    assert "Export to a .jsonl" in run_review("export", "-o", tmp_path / "labels.csv", exit_code=2).stderr
    assert not (tmp_path / "labels.csv").exists()
