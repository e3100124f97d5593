import gzip
import io
import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lxml.html
import openpyxl
import pytest

import incong
from incong.readers.schema import ARTICLES as ARTICLE_SCHEMA
from incong.results import FAST_NOTE

EXAMPLES_PATH = Path(__file__).parents[2] / "examples" / "articles.jsonl"
ARTICLES = [json.loads(line) for line in EXAMPLES_PATH.read_text(encoding="utf-8").splitlines()]
ARTICLE = ARTICLES[0]
ROWS = {
    "check": ARTICLE,
    "stance": ARTICLE,
    "style": {"headline": "You won't believe what this council did next"},
    "comments": {"post_title": ARTICLE["headline"], "post_body": ARTICLE["body"], "comment": "The sea wall will not stop the floods."},
}  # fmt: skip
BARE_COMMENTS = b"comment\nThe sea wall will not stop the floods\nThe council is right about the wall\n"


def upload_file(client, name, content, **fields):
    return client.post("/report", data={"fast": True} | fields, files={"file": (name, content)})


def select_texts(response, xpath):
    assert response.status_code == 200, response.text
    return [element.text_content() for element in lxml.html.fromstring(response.text).xpath(xpath)]


def create_workbook(**sheets):
    workbook = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(output := io.BytesIO())
    return output.getvalue()


@pytest.mark.parametrize("name", ROWS)
def test_response_matches_cli_output_and_openapi_schema(client, cli, name):
    result = client.post(f"/api/{name}", json=ROWS[name]).json()
    assert result == json.loads(cli(name, "-", "--format", "jsonl", input=json.dumps(ROWS[name])).stdout)
    document = client.get("/openapi.json").json()
    schema = document["paths"][f"/api/{name}"]["post"]["responses"]["200"]["content"]["application/json"]["schema"]
    result_schema = document["components"]["schemas"][schema["anyOf"][0]["$ref"].rpartition("/")[2]]
    assert set(result) == set(result_schema["properties"])


def test_list_preserves_order_and_reports_invalid_rows(client):
    rows = [*ARTICLES[:3], {"id": "bad", "headline": "x"}, {}, *ARTICLES[3:]]
    results = client.post("/api/check?fast=true", json=rows).json()
    assert [result["id"] for result in results if "error" not in result] == [article["id"] for article in ARTICLES]
    assert [index for index, result in enumerate(results) if "error" in result] == [3, 4]


def test_concurrent_clients_receive_their_own_results(client):
    scores = [incong.load(article["id"][:2], fast=True).score_one(article).score for article in ARTICLES]

    def post_article(index):
        result = client.post("/api/check?fast=true", json=ARTICLES[index % len(ARTICLES)] | {"id": index}).json()
        return result["id"], result["score"]

    with ThreadPoolExecutor(32) as executor:
        assert list(executor.map(post_article, range(96))) == [(n, scores[n % len(ARTICLES)]) for n in range(96)]


@pytest.mark.parametrize(("name", "flags"), [("check", ["--fast"]), ("comments", [])])
def test_large_request_on_worker_processes_matches_cli_output(client, cli, name, flags):
    rows = [ROWS[name] | {"id": n, "comment": f"The wall will stop flood {n}"} for n in range(300)] + [{"id": "bad"}]
    lines = cli(name, "-", "--format", "jsonl", "--workers", 1, *flags, input="\n".join(map(json.dumps, rows))).stdout
    assert client.post(f"/api/{name}?fast=true", json=rows).json() == list(map(json.loads, lines.splitlines()))


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"", 400, "bad_json"),
        (b"{'headline': 1}", 400, "bad_json"),
        (b'{"headline": "\xff"}', 400, "bad_json"),
        pytest.param(b"[" * 5000, 400, "bad_json", id="deep"),
        (b"null", 422, "bad_type"),
        (json.dumps([str(EXAMPLES_PATH)]).encode(), 422, "bad_type"),
        ({"headline": "Ferry fares rise", "body": " "}, 422, "empty_body"),
        ({"headline": {"a": "Ferry"}, "body": "The ferry fares are to rise."}, 422, "bad_type"),
        (ARTICLE | {"lang": "tlh"}, 422, "unsupported_language"),
        ({"headline": "Цены растут", "body": "Цены на паром вырастут весной."}, 422, "unsupported_language"),
        pytest.param(b" " * 2_000_001, 413, "too_large", id="bytes"),
        pytest.param(b"[" + b"{}," * 100_000 + b"{}]", 413, "too_large", id="rows"),
        pytest.param(b'{"a":[' + b"[]," * 600_000 + b"[]]}", 413, "too_large", id="values"),
    ],
)
def test_invalid_request_gets_4xx_with_code(client, body, status, code):
    response = client.post("/api/check", content=json.dumps(body) if isinstance(body, dict) else body)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.json()["error"]


@pytest.mark.parametrize(
    ("name", "create_content", "limit"),
    [
        ("a.jsonl.gz", lambda: gzip.compress(b"\n" * 3_000_000), "2,000,000 lines"),
        ("a.csv.gz", lambda: gzip.compress(b"headline,body\r" + b",\r" * 3_000_000), "2,000,000 lines"),
        ("a.json.gz", lambda: gzip.compress(b'{"title":{' + b'"1":"a",' * 2_000_000), "2,000,000 JSON values"),
        ("a.csv", lambda: b"headline,body\n" + b"a,b\n" * 100_001, "100,000 rows"),
    ],
)
def test_upload_over_a_limit_is_rejected(client, name, create_content, limit):
    response = upload_file(client, name, create_content())
    assert response.status_code == 413
    assert limit in response.json()["error"]


def test_workbook_rows_are_counted_without_parsing(tmp_path, monkeypatch):
    from incong.server import limits

    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    (path := tmp_path / "a.xlsx").write_bytes(create_workbook(First=[["a", 1]] * 100))
    limits.validate_file_size(path, ARTICLE_SCHEMA, incong.ReadOptions())
    path.write_bytes(create_workbook(First=[["a", 1]] * 150, Second=[["a", 1]] * 150))
    with pytest.raises(limits.RequestError, match="100 rows"):
        limits.validate_file_size(path, ARTICLE_SCHEMA, incong.ReadOptions())


@pytest.mark.parametrize("name", ROWS)
def test_no_field_value_causes_a_server_error(client, name):
    row = ROWS[name] | {"body": "The council approved the sea wall."} if name == "stance" else ROWS[name]
    fields = sorted({*row, "id", "lang", "paragraphs", "extra", "origin", "parent_id"})
    rows = [
        row | {field: value} for field in fields for value in (None, True, -1.5, 10**30, "", "\0", [], [[1]], {"a": {}})
    ]
    response = client.post(f"/api/{name}?fast=true", json=rows)
    assert response.status_code == 200
    assert len(response.json()) == len(rows)


@pytest.mark.parametrize("path", ["/api/check", "/report"])
def test_chunked_body_is_limited(client, path):
    part_header = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
    headers = {"content-type": "multipart/form-data; boundary=b", "connection": "close"}
    assert client.post(path, content=iter([part_header, b"a" * 2_000_000]), headers=headers).status_code == 413


def test_all_errors_have_the_same_keys(client):
    responses = [
        client.get("/docs"),
        client.get("/api/check"),
        client.get("/health", headers={"host": "elsewhere.test"}),
        client.post("/api/check", json=ARTICLE, headers={"sec-fetch-site": "cross-site"}),
        client.post("/report", data={"task": "poetry"}),
        client.post("/report", data={"file": "a name"}),
        client.post("/report", data={"format": "pdf"}),
    ]
    assert [response.status_code for response in responses] == [404, 405, 400, 403, 422, 422, 422]
    assert all(set(response.json()) == {"error", "code"} for response in responses)
    assert client.get("/health", headers={"host": "desk.test:80"}).status_code == 200


def test_gzipped_upload_is_scored_under_its_base_name(client):
    response = upload_file(client, "../../খবর.jsonl.gz", gzip.compress(EXAMPLES_PATH.read_bytes()))
    assert sorted(select_texts(response, "//h2")) == sorted(article["headline"] for article in ARTICLES)
    assert set(select_texts(response, "//div[dt='File']/dd")) == {"খবর.jsonl.gz"}
    assert select_texts(response, "//p[@class='note']") == [f"Note {FAST_NOTE}"]


@pytest.mark.parametrize(
    ("name", "content", "fields", "expected_text", "control"),
    [
        ("a.pdf", b"%PDF-1.7", {}, "a.pdf is a PDF", "file"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "Accepted types", "file"),
        ("a.jsonl", b"", {}, "nothing to check", None),
        ("a.csv", b"x,y\n1,2\n", {}, "Columns menus", "headline_column"),
        ("a.jsonl", b'{"title": "a", "y": "b"}\n' * 2, {}, "Columns menus", "body_column"),
        ("a.csv", "title,body\n渡轮票价上涨,渡轮票价将在五月上涨\n".encode("gbk"), {}, "Encoding menu", "encoding"),
        ("a.csv", "title,body\nЦены растут,Цены на паром вырастут весной\n".encode(), {}, "Language menu", "lang"),
        ("a.csv", BARE_COMMENTS, {"task": "comments"}, "post fields", "headline"),
    ],
)
def test_upload_error_names_a_control_instead_of_a_flag(client, name, content, fields, expected_text, control):
    response = upload_file(client, name, content, **fields)
    assert (response.status_code, response.json().get("control")) == (422, control)
    assert expected_text in response.json()["error"]
    assert "incong-" not in response.text
    assert "--" not in response.text


def test_xlsx_result_has_input_columns_file_sheet_and_row(client):
    header, row = ["headline", "body", "Source", "Editor"], [ARTICLE["headline"], ARTICLE["body"], "Bay Post", "Ines"]
    content = create_workbook(May=[["Our desk"], header, [], row], Budget=[["Paper", 12]])
    response = upload_file(client, "desk.xlsx", content, format="xlsx")
    result = dict(zip(*openpyxl.load_workbook(io.BytesIO(response.content))["Results"].values, strict=True))
    assert {
        "file": "desk.xlsx",
        "sheet": "May",
        "row": 4,
        "Source": "Bay Post",
        "Editor": "Ines",
    }.items() <= result.items()
    notes = select_texts(upload_file(client, "desk.xlsx", content), "//p[@class='note']")
    assert any("'Budget' of desk.xlsx" in note for note in notes)


def test_typed_post_is_used_only_by_comments_without_one(client):
    fields = {"task": "comments", "headline": ARTICLE["headline"]}
    response = upload_file(client, "comments.csv", BARE_COMMENTS, **fields)
    assert select_texts(response, "//*[@class='verdict']") == ["Relevant"] * 2
    assert f"Note Post from the form: “{ARTICLE['headline']}”" in select_texts(response, "//header/p")
    response = upload_file(
        client, "comments.csv", b"post_title,comment\nThe ferry fares are to double,That is dear\n", **fields
    )
    assert "Post from the file: “The ferry fares are to double”" in response.text
    assert "The post in the form was not used" in response.text


def test_no_url_is_fetched(client):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/story"
        feed = f"<rss version='2.0'><channel><item><title>Ferry fares rise</title><link>{url}</link></item></channel></rss>"
        responses = [
            client.post("/api/check", json=[url]),
            client.post("/api/check", json={"headline": "Ferry fares rise", "body": url, "url": url}),
            upload_file(client, "feed.rss", feed.encode()),
            upload_file(client, url, url.encode()),
        ]
        assert all(response.status_code < 500 for response in responses)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_port_in_use_is_reported(cli, server):
    result = cli("serve", "--port", server.rpartition(":")[2])
    assert (result.exit_code, "Cannot listen" in result.stderr) == (2, True)


def test_missing_extra_reports_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    result = cli("serve", "--port", "0")
    assert (result.exit_code, 'pip install "incong[serve]"' in result.stderr) == (2, True)
