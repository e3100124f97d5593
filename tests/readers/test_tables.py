import csv
import datetime
import gzip
import io

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from incong.errors import IncongError
from incong.readers.reader import read_column_names
from incong.readers.schema import ARTICLES


def format_csv(rows, header=("id", "headline", "body"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *(row.values() for row in rows)])
    return text.getvalue()


SERIALIZERS = {
    "clean.csv": format_csv,
    "bom.csv": lambda rows: format_csv(rows).encode("utf-8-sig"),
    "semicolons.csv": lambda rows: format_csv(rows, delimiter=";"),
    "sep-line.csv": lambda rows: "sep=;\r\n" + format_csv(rows, delimiter=";"),
    "tabs.tsv": lambda rows: format_csv(rows, delimiter="\t"),
    "unicode-text.txt": lambda rows: format_csv(rows, delimiter="\t").encode("utf-16"),
    "capitals.CSV": lambda rows: format_csv(rows, ("ID", " Title", "CONTENT")),
    "title-row.csv": lambda rows: "Stories to check,,\r\n\r\n" + format_csv(rows),
    "empty-rows.csv": lambda rows: format_csv([{}, rows[0], dict.fromkeys("abc", ""), *rows[1:], {}]),
    "joined-files.csv": lambda rows: format_csv(rows[:1]) + format_csv(rows[1:]),
    "joined-bom-files.csv": lambda rows: "\ufeff" + format_csv(rows[:1]) + "\ufeff" + format_csv(rows[1:]),
    "old-mac.csv": lambda rows: format_csv(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "compressed.csv.gz": lambda rows: gzip.compress(format_csv(rows).encode()),
    "no-suffix": format_csv,
}


@pytest.mark.parametrize("name", SERIALIZERS)
def test_every_csv_dialect_gives_the_same_rows(read_file, rows, name):
    assert read_file(name, SERIALIZERS[name](rows)) == rows


@pytest.mark.parametrize(("encoding", "row"), [("cp1252", 0), ("gbk", 2), ("big5", 2), ("utf-16-le", 1)])
def test_legacy_encoding_requires_encoding_option(read_file, rows, encoding, row):
    content = format_csv([rows[row]]).encode(encoding)
    with pytest.raises(IncongError, match="--encoding"):
        read_file("a.csv", content)
    assert read_file("a.csv", content, encoding=encoding) == [rows[row]]


def test_long_quoted_field_is_not_truncated(read_file):
    body = "One, two.\r\n\r\n" * 20_000 + "End."
    assert read_file("a.csv", format_csv([{"id": "a", "headline": "H", "body": body}]))[0]["body"] == body


cell_texts = st.text(st.sampled_from("ab ,;\"\t\n\r|='éক渡"), min_size=1, max_size=12).map(lambda text: f"x{text}y")


@settings(derandomize=True, max_examples=100, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(cell_texts, cell_texts), min_size=1, max_size=4), st.sampled_from(",;|"))
def test_csv_writer_output_round_trips(read_file, pairs, delimiter):
    rows = [{"id": f"r{index}", "headline": headline, "body": body} for index, (headline, body) in enumerate(pairs)]
    assert read_file("a.csv", format_csv(rows, delimiter=delimiter)) == rows


def test_unclosed_quote_invalidates_only_its_row(read_file):
    first, broken, last = read_file("a.csv", 'headline,body\nA,one\n"B,two\nC,three\n')
    assert (first["body"], broken.code, last["body"]) == ("one", "bad_csv", "three")
    assert "line 3" in broken.error


def test_unquoted_delimiter_gives_error_row(read_file):
    assert "has 3 cells, and the header 2" in read_file("a.csv", "headline,body\nA,one, two\n")[0].error


def test_tsv_accepts_literal_quotes(read_file):
    rows = read_file("a.tsv", 'headline\tbody\n"No", says mayor\tHe said "no.\nB\ttwo\n')
    assert [(row["headline"], row["body"]) for row in rows] == [('"No", says mayor', 'He said "no.'), ("B", "two")]


def test_missing_column_error_lists_columns(read_file):
    content = "Titel,Inhalt,Desk\nA,one,city\n"
    with pytest.raises(IncongError, match=r"'Titel', 'Inhalt', 'Desk'.*--column headline=NAME"):
        read_file("a.csv", content)
    (row,) = read_file("a.csv", content, columns={"headline": "titel", "body": "Inhalt"}, keep=("*",))
    assert row == {"id": 1, "headline": "A", "body": "one", "extra": {"Desk": "city"}}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("title,body,title\nA,b,c\n", {}, "two columns named 'title'"),
        ("title,body\nA,b\n", {"keep": ("url",)}, "no column named 'url'"),
        ("title,body\nA,b\n", {"columns": {"hedline": "title"}}, "no field named 'hedline'"),
        ("title,body\nA,b\n", {"encoding": "klingon"}, "no text encoding named"),
    ],
)
def test_duplicate_column_or_invalid_option_is_rejected(read_file, content, options, message):
    with pytest.raises(IncongError, match=message):
        read_file("a.csv", content, **options)


def test_paragraphs_cell_is_parsed_as_list_and_count_is_ignored(read_file):
    content = 'headline,body,paragraphs\nA,,"[""x"", ""y""]"\nB,,"[\'x\', \'y\']"\nC,story,7\nD,,[Video] x\n'
    assert [row.get("paragraphs") for row in read_file("a.csv", content)] == [["x", "y"], ["x", "y"], None, "[Video] x"]


def test_workbook_gives_rows_of_visible_sheets_below_title(read_file, rows, tmp_path, caplog):
    workbook = Workbook()
    workbook.active.append(["Read me first"])
    for name, part in (("May", rows[:2]), ("June", rows[2:]), ("Hidden", rows)):
        sheet = workbook.create_sheet(name)
        for cells in (["Stories"], [], [None, "ID", "Title", "Text", "Date"]):
            sheet.append(cells)
        for row in part:
            sheet.append([None, *row.values(), datetime.datetime(2020, 3, 30)])
    workbook["Hidden"].sheet_state = "hidden"
    workbook.save(tmp_path / "a.xlsx")
    assert read_file("a.xlsx") == [row | {"date": "2020-03-30T00:00:00"} for row in rows]
    origins = [row["origin"] for row in read_file("a.xlsx", with_origin=True)]
    assert [(origin["sheet"], origin["row"]) for origin in origins] == [("May", 4), ("May", 5), ("June", 4)]
    assert "hidden sheet 'Hidden'" in caplog.text


def save_workbook(path, rows):
    workbook = Workbook()
    for cells in rows:
        workbook.active.append(cells)
    workbook.save(path)


def test_formula_without_result_gives_error_row(read_file, tmp_path):
    save_workbook(tmp_path / "a.xlsx", [["title", "body"], ["=B2", "=A2"], [0, "b"], ["#NAME?"], ["C", "=) d"]])
    uncalculated, zero, error, smiley = read_file("a.xlsx")
    assert {uncalculated.code, error.code, smiley.code} == {"formula_no_value"}
    assert ("cell B5" in smiley.error, zero["headline"]) == (True, 0)


def test_escaped_surrogate_pair_is_one_character(read_file, tmp_path):
    save_workbook(tmp_path / "a.xlsx", [["title", "body"], ["Fares _xD83D__xDE21_", "b"]])
    assert read_file("a.xlsx")[0]["headline"] == "Fares \U0001f621"


def test_column_names_are_listed_whether_or_not_they_match(tmp_path):
    table = [["Stories, May"], [], ["Titel", "Inhalt", "Desk"], ["A", "b", "city"]]
    save_workbook(tmp_path / "a.xlsx", table)
    with (tmp_path / "a.csv").open("w") as file:
        csv.writer(file, delimiter=";").writerows(table)
    (tmp_path / "a.jsonl").write_text('{"Titel": "A", "Inhalt": "b", "Desk": "city"}')
    for name in ("a.xlsx", "a.csv", "a.jsonl"):
        assert read_column_names(tmp_path / name, ARTICLES) == table[2]
    pyarrow.parquet.write_table(pyarrow.table({"title": ["A"], "text": ["b"], "desk": [1]}), tmp_path / "a.parquet")
    assert read_column_names(tmp_path / "a.parquet", ARTICLES) == ["title", "text", "desk"]
    (tmp_path / "a.txt").write_text("Headline\nBody")
    assert read_column_names(tmp_path / "a.txt", ARTICLES) == []


def repeat_by_dictionary(text, count):
    return pyarrow.DictionaryArray.from_arrays(pyarrow.array([0] * count, "int32"), [text])


@pytest.mark.parametrize("layout", ["dictionary", "list", "prefix"])
def test_parquet_over_expansion_limit_is_rejected(read_file, tmp_path, layout):
    bodies, options = repeat_by_dictionary("word " * 200_000, 50), {}
    if layout == "list":
        bodies = pyarrow.ListArray.from_arrays([0, 50], bodies)
    if layout == "prefix":
        bodies, options = bodies.dictionary_decode(), {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
    table = pyarrow.table({"title": ["A"] * len(bodies), "body": bodies})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", compression="zstd", store_schema=False, **options)
    with pytest.raises(IncongError, match="expands to more than"):
        read_file("a.parquet")


def test_parquet_with_several_row_groups_and_plain_fallback_is_read(read_file, tmp_path):
    paragraphs = [[f"Paragraph {index}", "Footer"] for index in range(12_000)]
    table = pyarrow.table({"title": [items[0] for items in paragraphs], "paragraphs": paragraphs})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", row_group_size=10_000, dictionary_pagesize_limit=1000)
    assert [row["paragraphs"] for row in read_file("a.parquet")] == paragraphs


def test_parquet_nanoseconds_are_read_as_microseconds(read_file, tmp_path):
    dates = pyarrow.array([1_772_532_000_123_456_789], pyarrow.timestamp("ns"))
    edits = pyarrow.ListArray.from_arrays([0, 1], dates)
    table = pyarrow.table({"title": ["A"], "text": ["b"], "date": dates, "edits": edits})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    (row,) = read_file("a.parquet", keep=("*",))
    assert [row["date"]] == row["extra"]["edits"] == ["2026-03-03T10:00:00.123456"]


def test_parquet_keeps_lists_and_nulls(read_file, tmp_path):
    table = pyarrow.table({"id": [7.0, None], "title": ["A", None], "paragraphs": [["x", "y"], []], "unused": [1, 2]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    assert read_file("a.parquet") == [
        {"id": 7, "headline": "A", "paragraphs": ["x", "y"]},
        {"id": 2, "headline": None, "paragraphs": []},
    ]


def test_paper_tsv_gives_labelled_paragraphs(read_file):
    content = (
        '7\tFares " double\tA . <EOS> <EOP> B . <EOS> C . <EOS> <EOP>\t1\t1\t[1]\t2\n8\tH\tD <EOP>\t0\t0\t[]\t-1\n'
    )
    swapped, intact = read_file("train.tsv", content)
    assert (swapped["paragraphs"], swapped["paragraph_labels"], swapped["label"]) == (["A .", "B . C ."], [0, 1], 1)
    assert (intact["id"], intact["kind"], intact["paragraph_labels"]) == ("8", "intact", [0])
