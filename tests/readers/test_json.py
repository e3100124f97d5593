import gzip
import json
import tracemalloc

import pytest

from incong.errors import IncongError
from incong.readers.limits import MAX_RECORD_CHARACTERS
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES


def format_json_lines(rows, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in rows)


SERIALIZERS = {
    "a.jsonl": format_json_lines,
    "windows.jsonl": lambda rows: format_json_lines(rows, "\r\n\r\n").encode("utf-8-sig"),
    "powershell.jsonl": lambda rows: format_json_lines(rows, "\r\n").encode("utf-16"),
    "compressed.jsonl.gz": lambda rows: gzip.compress(format_json_lines(rows).encode()),
    "lines.json": format_json_lines,
    "array.json": lambda rows: json.dumps(rows, indent=2),
    "array.jsonl": json.dumps,
    "envelope.json": lambda rows: json.dumps({"status": "ok", "articles": rows}),
    "nested-envelope.json": lambda rows: json.dumps({"response": {"total": 3, "results": rows}}),
    "two-arrays.json": lambda rows: json.dumps({"sport": rows[:1], "politics": rows[1:]}),
    "appended-arrays.json": lambda rows: json.dumps(rows[:1]) + json.dumps(rows[1:]),
    "scrapy.jl": lambda rows: format_json_lines([{key: [value] for key, value in row.items()} for row in rows]),
    "by-id.json": lambda rows: json.dumps({row["id"]: {"title": row["headline"], "text": row["body"]} for row in rows}),
    "pandas.json": lambda rows: json.dumps(
        {key: {index: row[key] for index, row in enumerate(rows)} for key in rows[0]}
    ),
}


@pytest.mark.parametrize("name", SERIALIZERS)
def test_every_json_layout_gives_the_same_rows(read_file, rows, name):
    assert read_file(name, SERIALIZERS[name](rows)) == rows


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b'{"headline": "cut', "bad_json"),
        (b"[1, 2]", "bad_row"),
        (b'{"headline": "A"}', "missing_field"),
        (b'{"headline": "caf\xe9", "body": "b"}', "bad_encoding"),
        (b'{"headline": "A", "body": ' + b"[" * 100 + b"]" * 100 + b"}", "too_deep"),
        (b"[" * 100_000, "too_deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_line_gives_one_error_row(read_file, name, line, code):
    valid_line = b'{"headline": "A", "body": "b"}\n'
    *_, before, failure, after = read_file(name, valid_line + valid_line + line + b"\n" + valid_line)
    assert (before["id"], failure.id, failure.code, after["id"]) == (2, 3, code, 4)


def test_nonstandard_json_values_are_accepted(read_file):
    (row,) = read_file(
        "a.jsonl", '{"id": 123456789012345678901234, "title": "Half \\ud83d", "body": "a\tb", "date": NaN}\n'
    )
    assert row == {"id": "123456789012345678901234", "headline": "Half \ufffd", "body": "a\tb", "date": None}


def test_prothom_alo_columns_are_mapped(read_file):
    record = {"title": "শিরোনাম", "content": "খবর।", "published_date": "০৪ জুলাই ২০১৩, ২৩:২৬", "tag": ["x"]}
    assert read_file("data.json", json.dumps([record], indent=1)) == [
        {"id": 1, "headline": "শিরোনাম", "body": "খবর।", "date": "০৪ জুলাই ২০১৩, ২৩:২৬"}
    ]


def test_top_level_array_is_streamed(tmp_path):
    path = tmp_path / "a.json"
    path.write_text(json.dumps([{"id": index, "title": "A", "content": "খবর " * 500} for index in range(2500)]))
    tracemalloc.start()
    ids = [row["id"] for row in read_rows([path], ARTICLES)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ids == list(range(2500))
    assert peak < path.stat().st_size / 8


@pytest.mark.parametrize(("end", "message"), [("", "truncated"), (',\n{"title": "B', "line 2 is not valid JSON")])
def test_truncated_array_is_rejected(read_file, end, message):
    with pytest.raises(IncongError, match=message):
        read_file("a.json", '[{"title": "A", "body": "b"}' + end)


def test_line_over_length_limit_gives_error_row(read_file):
    failure, row = read_file(
        "a.jsonl", format_json_lines([{"title": "A", "body": "b" * MAX_RECORD_CHARACTERS}, {"title": "B", "body": "b"}])
    )
    assert (failure.code, row["headline"]) == ("too_long", "B")


@pytest.mark.parametrize(
    ("stored_body", "body"),
    [
        ("<p>Fares &amp; <b>fees</b>\nrise.</p><script>track()</script><p>ফেরি</p>", "Fares & fees rise.\n\nফেরি"),
        ("One.<br>Two.<BR />Three.", "One.\n\nTwo.\n\nThree."),
        ("<div>" * 3000 + "Deep." + "</div>" * 3000 + "After.", "Deep.\n\nAfter."),
        ("<figure><img src=a.jpg><figcaption>A <b>gull</b></figcaption></figure><p>Fares rise.</p>", "Fares rise."),
        (
            '[caption id="7"]<img src="a.jpg" /> A gull[/caption]\n\nFares [sic] rise.[gallery ids="1"]',
            "Fares [sic] rise.",
        ),
        ("Pupils learn that </p> ends a paragraph, and that 1 < 2.", None),
        ("<script>alert(1)</script> was the whole message.", None),
    ],
    ids=range(7),
)
def test_html_body_is_converted_to_paragraphs(read_file, stored_body, body):
    assert read_file("a.jsonl", format_json_lines([{"title": "A", "content": stored_body}]))[0]["body"] == (
        body or stored_body
    )


def test_envelope_over_container_limit_is_rejected(read_file):
    with pytest.raises(IncongError, match="objects and arrays, which is the limit"):
        read_file("a.json", '{"articles": [' + "{}," * 3_000_000 + "{}]}")
