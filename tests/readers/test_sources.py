import gzip
import os
import random
import zipfile

import pytest

from incong.errors import IncongError
from incong.readers.reader import read_batches, read_rows
from incong.readers.schema import ARTICLES, HEADLINE, ReadOptions, Schema
from incong.utils.idle_timeout import PAUSE

LINE = b'{"headline": "A", "body": "b"}\n'


def test_text_file_gives_headline_and_body(read_file, tmp_path):
    (row,) = read_file("a.txt", "\r\n# Fares double, says mayor\r\n\r\nOne, two.\r\n\r\nThree.\r\n".encode("utf-8-sig"))
    assert row == {"id": str(tmp_path / "a.txt"), "headline": "Fares double, says mayor", "body": "One, two.\n\nThree."}


def test_text_file_gives_one_row_per_line_for_single_field_schema(read_file):
    rows = read_file("a.txt", 'Fares double,again\n\n"No", he said\n', Schema(HEADLINE, (("headline",),)))
    assert [row["headline"] for row in rows] == ["Fares double,again", '"No", he said']


def test_directory_is_read_in_name_order_despite_invalid_file(read_file, tmp_path):
    for name, content in {
        "b/2.jsonl": LINE,
        "a.txt": b"First\nStory",
        "b/1.csv": b"name,age\nAda,36\n",
        "photo.jpg": b"\xff\xd8",
        ".hidden.txt": b"No\nNo",
        "~$lock.xlsx": b"",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    first, failure, last = read_file("")
    assert (first["headline"], failure.id, failure.code, last["id"]) == ("First", f"{tmp_path}/b/1.csv", "bad_file", 3)


def test_missing_path_is_rejected_before_first_row(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(LINE)
    with pytest.raises(IncongError, match="no file or directory named"):
        next(read_rows([tmp_path / "a.jsonl", tmp_path / "b.jsonl"], ARTICLES))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"%PDF-1.7\n", "a PDF"),
        ("a.xls", b"\xd0\xcf\x11\xe0\n", "Save it as .xlsx"),
        ("a.png", b"\x89PNG\r\n\x1a\n", "an image"),
        ("a.txt", b"\xff\xd8\xff\xe0", "an image"),
        ("a.bin", bytes(range(4)) * 100, "binary"),
    ],
    ids=range(5),
)
def test_unsupported_type_error_lists_accepted_types(read_file, name, content, message):
    with pytest.raises(IncongError, match=rf"{message}.*Accepted types: .*csv.*xlsx"):
        read_file(name, content)


def test_word_document_error_lists_accepted_types(read_file, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    with pytest.raises(IncongError, match="Accepted types"):
        read_file("a.docx")


@pytest.mark.parametrize(
    ("name", "first_line"), [("a.jsonl", LINE), ("a.csv", b"title,body\n"), ("b.csv", b'title,body\nA,"')]
)
def test_blank_lines_over_limit_are_rejected(read_file, name, first_line):
    with pytest.raises(IncongError, match="blank lines, which is the limit"):
        read_file(name, first_line + b"\n" * 1_200_000)


@pytest.mark.parametrize(
    ("name", "content", "expected_rows"),
    [
        ("a.csv", 'sep=;\nStories\n\ntitle;body\nA;"b\n\nc"\n;\nB;b;c\nC;d\n', [4, 6, 7]),
        ("a.jsonl", b"\n" + LINE + b"{\n\n" + LINE, [2, 3, 5]),
        ("a.json", b"[" + LINE + b", 7, " + LINE + b"]", [1, 2, 3]),
    ],
    ids=range(3),
)
def test_origin_has_file_and_displayed_row_number(read_file, tmp_path, name, content, expected_rows):
    first, failure, last = read_file(name, content, with_origin=True)
    expected = [{"file": str(tmp_path / name), "row": row_number} for row_number in expected_rows]
    assert [first["origin"], failure.origin, last["origin"]] == expected


def test_row_passed_back_as_source_keeps_origin(read_file):
    (row,) = read_file("a.jsonl", LINE, with_origin=True)
    assert list(read_rows(row, ARTICLES, ReadOptions(keep=("*",)))) == [row]


def test_gzip_over_expansion_limit_is_rejected(read_file):
    with pytest.raises(IncongError, match="expands to more than"):
        read_file("a.jsonl.gz", gzip.compress(b" " * 100_000 + b"\n") * 1000)


def test_rows_before_truncation_are_yielded(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(LINE * 5)[:-4])
    batches = read_batches([tmp_path / "a.jsonl.gz"], ARTICLES)
    assert len(next(batches)) == 5
    with pytest.raises(IncongError, match="corrupt or truncated gzip"):
        next(batches)


def test_batch_ends_at_character_limit():
    rows = [{"headline": "A", "body": "b" * 900_000}] * 7
    assert [len(batch) for batch in read_batches(rows, ARTICLES)] == [3, 3, 1]


def test_idle_pipe_flushes_batch():
    read_descriptor, write_descriptor = os.pipe()
    batches = read_batches([f"/dev/fd/{read_descriptor}"], ARTICLES, pauses=True)
    for number in (1, 2):
        os.write(write_descriptor, LINE)
        assert [row["id"] for row in next(batches)] == [number]
        assert next(batches) is PAUSE
    os.close(write_descriptor)
    assert list(batches) == []
    os.close(read_descriptor)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl", "a.json", "a.txt", "a.csv.gz", "a.xml", "a.rss"])
def test_random_corruption_raises_only_incong_error(read_file, name):
    valid_content = {
        "csv": b'id,title,body,paragraphs\n1,"A, b","c\nd",\n2,e,<p>f</p>,"[""g""]"\n',
        "tsv": b"7\tH\tA <EOP> B <EOP>\t1\t1\t[1]\t2\n" * 2,
        "jsonl": b'{"id": 1, "title": "A", "paragraphs": ["b"]}\n' + LINE,
        "json": b'[{"id": 1.5, "title": "A", "body": "<p>b</p>"},\n {"title": "\\u00e9", "body": null}]',
        "xml": b"<items><item><title>A</title><text><value>b</value></text></item></items>",
        "rss": b"<rss><channel><item><title>A</title><description>b</description></item></channel></rss>",
        "txt": b"Headline\n\nStory.\n",
    }[name.split(".")[1]]
    generator, outcomes = random.Random(name), set()
    for _ in range(200):
        content = bytearray(gzip.compress(valid_content, mtime=0) if name.endswith(".gz") else valid_content)
        for _ in range(generator.randint(0, 3)):
            index = generator.randrange(len(content))
            content[index : index + generator.randint(0, 3)] = bytes([generator.choice(b'"\n\r\t,[]{}<\\\x00\xff0')])
        try:
            outcomes.update(type(row).__name__ for row in read_file(name, bytes(content)))
        except IncongError:
            outcomes.add("rejected")
    assert {"dict"} < outcomes <= {"dict", "Failure", "rejected"}
