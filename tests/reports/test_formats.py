import csv
import io
import json
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports.result_factories import (
    FAILURE,
    FLAGGED,
    SPAM,
    STANCE,
    STYLE,
    create_check_result,
    create_comment_result,
    render_bytes,
    render_report,
)

import incong
from incong.reports import xlsx_file
from incong.reports.json_lines import deserialize_results, parse_result, serialize_results
from incong.results import FAST_NOTE, Failure, Finding

FORMULAS = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1+1", "\t=1", "\n=1", "＝1+1"]


def read_csv_report(results, task="incongruence", **options):
    text = render_report(results, task, format="csv", **options)
    assert text.startswith("\ufeffid,")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))


def load_xlsx_report(results, task="incongruence"):
    # With data_only, a cell that was written as a formula reads as None.
    return openpyxl.load_workbook(io.BytesIO(render_bytes(results, task, format="xlsx")), data_only=True)


def read_sheet_rows(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_text_shows_verdict_threshold_and_evidence():
    assert render_report([FLAGGED]).splitlines() == [
        "DOES NOT MATCH (0.93, threshold 0.50)  In 2050 a fire injures 50 workers",
        "  Off-topic paragraph: Paragraph 2 is about something else.",
        "    Paragraph 2 (0.97): Buy a sofa.",
        "  Unsupported claim (contradicted by the story): 50 against 5.",
        "    Headline terms: 50",
        "    Deciding sentence: The fire injured 5 workers.",
        "  Note: The headline is sensational.",
        "  id 1 · model en · checks: topic, claims",
        "",
    ]


@pytest.mark.parametrize("report_format", ["text", "html"])
def test_absent_claim_is_not_reported_as_contradicted(report_format):
    finding = Finding("unsupported_claim", 0.8, "No mayor.", [0], ["mayor"], "One.", "absent")
    report = render_report([create_check_result(score=0.9, findings=[finding])], format=report_format)
    assert "(not in the story)" in report
    assert "Closest sentence" in report
    assert "contradicted" not in report


def test_near_miss_has_its_own_label_and_colour():
    near_miss = create_check_result(score=0.498, near_miss=True)
    assert render_report([near_miss], colour=True).startswith("\x1b[33m\x1b[1mNear miss (0.498, threshold 0.500)")
    assert "1 more scored just below the threshold." in render_report([near_miss, FLAGGED])
    (row,) = read_csv_report([near_miss])
    assert (row["verdict"], row["threshold"], row["incongruent"]) == ("Near miss", "0.5", "False")


def test_summary_counts_flags_false_positives_unjudged_rows_and_errors():
    text = render_report([FLAGGED, *[create_check_result()] * 49, create_check_result(status="no_story"), FAILURE])
    assert text.splitlines()[-5:] == [
        "Flagged 1 of 50 articles (2.0%).",
        "Expect about 2 false positives: this threshold flags 4.0% of congruent articles.",
        "1 article could not be judged.",
        "1 row could not be scored:",
        "  9: The body is empty.",
    ]


def test_summary_reports_unknown_false_positive_rate():
    assert "is not known" in render_report([create_check_result(), create_check_result(false_alarm_rate=None)])


@pytest.mark.parametrize("status", ["no_story", "too_short", "roundup"])
def test_unjudged_row_has_no_score_in_any_format(status):
    results = [create_check_result(status=status)]
    assert render_report(results).startswith("Cannot judge  Fares double\n")
    (row,) = read_csv_report(results)
    assert (row["verdict"], row["score"], row["incongruent"], row["status"]) == ("Cannot judge", "", "", status)
    (row,) = read_sheet_rows(load_xlsx_report(results)["Results"])
    assert (row["verdict"], row["score"], row["incongruent"]) == ("Cannot judge", None, None)
    assert incong.to_dataframe(results)["score"].isna().all()


@pytest.mark.parametrize("row_count", [1, 5])
def test_fast_note_appears_once_per_report(row_count):
    results = [create_check_result(notes=["A row note.", FAST_NOTE])] * row_count
    xlsx_text = str([list(sheet.values) for sheet in load_xlsx_report(results)])
    for report in (render_report(results), render_report(results, format="html"), incong.to_html(results), xlsx_text):
        assert (report.count(FAST_NOTE), report.count("A row note.")) == (1, row_count)


def test_comment_summary_has_off_topic_fraction_and_worst_comments():
    rows = [(0.1, "relevant"), (0.7, "off_topic"), (0.99, "too_short"), (0.9, "off_topic"), (0.2, "relevant")]
    results = [create_comment_result(f"Comment {index}", *row, id=index) for index, row in enumerate(rows)]
    text = render_report(results, "comments")
    assert "Off topic: 2 of 4 comments judged (50.0%)" in text
    assert text.endswith("to judge 1.\nWorst comments:\n  0.90  Comment 3  (id 3)\n  0.70  Comment 1  (id 1)\n")


@pytest.mark.parametrize(
    ("task", "result", "expected_lines", "expected_cells"),
    [
        ("stance", STANCE, ["> It is false.", "2 articles: disagrees 2."], {"stance": "disagree", "discuss": "0.1"}),
        ("style", STYLE, ["score: Shocking", "Sensational: 2 of 2 headlines"], {"score": "0.9", "words": "Shocking"}),
        ("comments", SPAM, ["Spam (0.80)  Buy now", "Reason: It advertises", "spam score 0.91"], {"spam_score": "0.91", "reason": SPAM.reason}),
        ("incongruence", FLAGGED, ["Flagged 2 of 2"], {"flagged_paragraphs": "2", "relation": "contradicted", "terms": "50", "evidence": "Buy a sofa. | The fire injured 5 workers."}),
    ],
)  # fmt: skip
def test_every_task_renders_in_every_format(task, result, expected_lines, expected_cells):
    results = [FAILURE, result, result]
    assert all(line in render_report(results, task) for line in expected_lines)
    failure, row, _ = csv_rows = read_csv_report(results, task)
    assert (failure["code"], failure["verdict"], row["error"]) == ("empty_body", "Error", "")
    assert expected_cells.items() <= row.items()
    xlsx_rows = read_sheet_rows(load_xlsx_report(results, task)["Results"])
    assert [{key: "" if cell is None else str(cell) for key, cell in row.items()} for row in xlsx_rows] == csv_rows
    assert "The body is empty." in render_report(results, task, format="html")
    assert list(incong.to_dataframe(results)) == incong.to_dataframe(results, "polars").columns == list(row)


@pytest.mark.parametrize("result", [FLAGGED, STANCE, STYLE, SPAM, FAILURE])
def test_result_round_trips_through_json(result):
    result = replace(result, extra={"id": "a", "desk": ["b"]})
    assert parse_result(json.loads(render_report([result], format="jsonl")), type(result)) == result
    result = replace(result, origin={"file": "a.csv", "row": 3})
    assert list(deserialize_results(serialize_results([result]).splitlines())) == [result]


@pytest.mark.parametrize("batch_size", [1, 3, 100])
def test_top_selects_worst_rows_and_summary_counts_all(batch_size):
    scored = [create_check_result(id=index, score=score) for index, score in enumerate([0.2, 0.9, 0.5, 0.9, 0.1, 0.6])]
    below_higher_threshold = create_check_result(id=6, score=0.7, threshold=0.8, incongruent=False)
    results = [FAILURE, create_check_result(status="too_short", score=1.0), *scored, below_higher_threshold]
    assert [row["id"] for row in read_csv_report(results, top=3, batch_size=batch_size)] == ["1", "3", "5"]
    assert "of 7 articles" in render_report(results, top=3, batch_size=batch_size)


def test_csv_includes_columns_that_only_later_rows_have():
    extras = [{"URL": "u"}, {}, {"score": 5, "tags": ["a", "b"]}]
    results = [create_check_result(extra=extra) for extra in extras]
    first, _, last = read_csv_report(results, keep=("*",))
    assert (first["URL"], first["tags"], last["input_score"], last["tags"]) == ("u", "", "5", '["a","b"]')
    assert read_csv_report(results, keep=("url",))[0]["url"] == "u"


def test_tables_include_origin_without_overwriting_input_columns():
    fields = {"origin": {"file": "desk.xlsx", "sheet": "May", "row": 7}, "extra": {"file": "mine"}}
    results = [create_check_result(**fields), replace(FAILURE, **fields)]
    for row in (*read_csv_report(results, keep=("*",)), *read_sheet_rows(load_xlsx_report(results)["Results"])):
        assert (row["file"], row["sheet"], int(row["row"]), row["input_file"]) == ("desk.xlsx", "May", 7, "mine")


@pytest.mark.parametrize("text", FORMULAS)
def test_csv_cell_is_never_a_formula(text):
    (row,) = read_csv_report([create_check_result(text, id=text, extra={text: text})], keep=("*",))
    assert row["id"] == row["headline"] == row[f"'{text}"] == f"'{text}"


def test_xlsx_stores_formulas_error_codes_and_long_ids_as_text():
    texts = [*FORMULAS, "#N/A", "র\u200d্যাব 渡輪 😀"]
    results = [create_check_result(text, id=2**60 + 1, extra={"=A1": text}) for text in texts]
    rows = read_sheet_rows(load_xlsx_report(results)["Results"])
    assert [(row["headline"], row["=A1"], row["id"]) for row in rows] == [(t, t, str(2**60 + 1)) for t in texts]


def test_xlsx_escapes_characters_that_xml_forbids():
    (row,) = read_sheet_rows(load_xlsx_report([create_check_result("a\x00\x1b\uffffb")])["Results"])
    assert row["headline"] == r"a\x00\x1b\uffffb"


def test_xlsx_continues_on_a_new_sheet_at_the_row_limit(monkeypatch):
    monkeypatch.setattr(xlsx_file, "MAX_SHEET_ROWS", 2)
    workbook = load_xlsx_report([create_check_result(id=index) for index in range(5)])
    assert workbook.sheetnames == ["Results", "Results 2", "Results 3", "Summary"]
    assert [[row["id"] for row in read_sheet_rows(sheet)] for sheet in workbook.worksheets[:3]] == [[0, 1], [2, 3], [4]]


def test_csv_preserves_negative_numbers_and_all_scripts():
    headline = 'র\u200d্যাব, 渡輪 "fares"'
    (row,) = read_csv_report([create_check_result(headline, id="-5")])
    assert (row["id"], row["headline"]) == ("-5", headline)


def test_cell_over_excel_limit_reports_omitted_character_count():
    (row,) = read_csv_report([create_check_result(extra={"body": "😀" * 20_000})], keep=("body",))
    assert len(row["body"].encode("utf-16-le")) <= 2 * 32_767
    assert f"{20_000 - row['body'].count('😀'):,} more characters" in row["body"]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_dataframe_has_typed_unescaped_values(library):
    results = [create_check_result("=1+1", extra={"desk": "north"}), replace(FLAGGED, id="b"), FAILURE]
    frame = incong.to_dataframe(iter(results), library)
    assert (frame["headline"][0], frame["desk"][0], frame["code"][2]) == ("=1+1", "north", "empty_body")
    assert frame["score"].mean() == pytest.approx((0.1 + 0.93) / 2)
    assert len(incong.to_dataframe([], library)) == 0


def test_dataframe_rejects_results_of_different_tasks():
    with pytest.raises(incong.IncongError, match="mixes CheckResult, StyleResult"):
        incong.to_dataframe([FLAGGED, STYLE])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(st.sampled_from("a \x1b\x07\x9b\x85\r\n\x00\u2028\u202e[]/ক"), min_size=1))
def test_control_characters_are_escaped_in_terminal_formats(text):
    finding = Finding("off_topic_paragraph", 0.9, text, [0], [text], text)
    result = create_check_result(
        text, 0.9, [(text, 0.9)], id=text, notes=[text], extra={text: text}, findings=[finding]
    )
    results = [result, Failure(id=text, error=text, code="bad_row")]
    assert len(render_report(results).splitlines()) == 15
    for report_format in ("text", "csv", "jsonl"):
        assert not set(render_report(results, format=report_format, keep=("*",))) & set("\x1b\x07\x9b\x85\x00")
    assert [json.loads(line)["id"] for line in render_report(results, format="jsonl").splitlines()] == [text, text]
