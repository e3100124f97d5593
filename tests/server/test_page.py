import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect

from incong.results import FAST_NOTE

EXAMPLES = (Path(__file__).parents[2] / "examples" / "articles.jsonl").read_text(encoding="utf-8")
ARTICLES = {article["id"]: article for article in map(json.loads, EXAMPLES.splitlines())}
ARTICLE = ARTICLES["en-sound"]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 700}
expect.set_options(timeout=30_000)


@pytest.fixture
def form(page, server):
    page.goto(server)
    yield page
    assert all(url.startswith((server, "blob:")) for url in page.requested_urls)


def drop_file(page, name, content):
    script = """([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
    }"""
    page.dispatch_event("h1", "drop", {"dataTransfer": page.evaluate_handle(script, [name, list(content)])})


def download_file(page, link_text):
    with page.expect_download() as download:
        page.get_by_text(link_text).click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def create_csv(header, article, encoding="utf-8"):
    csv.writer(output := io.StringIO()).writerows([header.split(","), [article["headline"], article["body"]]])
    return output.getvalue().encode(encoding)


def create_docx():
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("word/document.xml", "<document/>")
    return output.getvalue()


@pytest.mark.parametrize("article_id", ["en-faulty", "bn-faulty", "zh-faulty"])
def test_article_is_checked_by_keyboard_at_phone_width(form, article_id):
    article = ARTICLES[article_id]
    form.set_viewport_size(PHONE)
    form.keyboard.press("Tab")
    for field in ("headline", "body"):
        form.keyboard.press("Tab")
        form.keyboard.insert_text(article[field])
    for key in ("Tab", "Tab", "Tab", "Enter"):
        form.keyboard.press(key)
    expect(form.locator("#result h2")).to_have_text(article["headline"])
    expect(form.locator("#output")).to_be_focused()
    expect(form.locator(".verdict")).to_have_text("Does not match")
    expect(form.locator(".threshold")).to_be_in_viewport()
    expect(form.locator(".findings li").first).to_be_in_viewport(ratio=1)
    expect(form.locator(".story p")).to_have_text(article["body"].split("\n\n"))
    assert form.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_dropped_file_downloads_as_html_csv_and_xlsx(form):
    form.check("#fast")
    lines = [json.dumps(article | {"desk": "north"}) for article in ARTICLES.values()]
    drop_file(form, "may.jsonl", "\n\n".join(lines).encode())
    expect(form.locator("#result article")).to_have_count(len(ARTICLES))
    expect(form.get_by_text(FAST_NOTE)).to_have_count(1)
    name, content = download_file(form, "Save the report")
    assert (name, content.count(b"<article")) == ("may-report.html", len(ARTICLES))
    csv_rows = list(csv.reader(io.StringIO(download_file(form, "Download CSV")[1].decode("utf-8-sig"))))
    xlsx_rows = list(openpyxl.load_workbook(io.BytesIO(download_file(form, "Download xlsx")[1]))["Results"].values)
    for header, _, second_row, *_ in (csv_rows, xlsx_rows):
        row = dict(zip(header, second_row, strict=True))
        assert (row["desk"], row["file"], int(row["row"])) == ("north", "may.jsonl", 3)
    form.get_by_text("Remove the file").click()
    expect(form.locator("#headline")).to_be_visible()


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_encoding_error_points_to_its_menu_and_the_choice_resets_for_the_next_file(form, viewport):
    form.set_viewport_size(viewport)
    drop_file(form, "新闻.csv", create_csv("title,content", ARTICLES["zh-faulty"], "gbk"))
    expect(form.get_by_role("alert")).to_contain_text("Encoding menu")
    expect(form.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(form.locator("#encoding")).to_be_focused()
    expect(form.locator("#encoding")).to_be_in_viewport(ratio=1)
    form.select_option("#encoding", "gb18030")
    form.click("#run")
    expect(form.locator("#result h2")).to_have_text(ARTICLES["zh-faulty"]["headline"])
    drop_file(form, "next.csv", create_csv("title,content", ARTICLES["bn-sound"]))
    expect(form.locator("#result h2")).to_have_text(ARTICLES["bn-sound"]["headline"])
    expect(form.locator("#encoding")).to_have_value("")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_column_picker_resolves_unknown_columns_and_resets_for_the_next_file(form, viewport):
    form.set_viewport_size(viewport)
    drop_file(form, "a.csv", create_csv("Schlagzeile,Inhalt", ARTICLE))
    expect(form.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(form.locator("#headline_column")).to_be_focused()
    expect(form.locator("#headline_column")).to_be_in_viewport(ratio=1)
    form.select_option("#headline_column", "Schlagzeile")
    form.select_option("#body_column", "Inhalt")
    form.click("#run")
    expect(form.locator("#result h2")).to_have_text(ARTICLE["headline"])
    expect(form.locator("#body_column")).to_have_value("Inhalt")
    drop_file(form, "b.csv", create_csv("title,content", ARTICLES["zh-sound"]))
    expect(form.locator("#result h2")).to_have_text(ARTICLES["zh-sound"]["headline"])


@pytest.mark.parametrize(
    ("name", "content"), [("a.png", b"\x89PNG\r\n\x1a\n\0\0"), ("a.docx", create_docx())], ids=["png", "docx"]
)
def test_unsupported_file_lists_accepted_types(form, name, content):
    form.set_viewport_size(PHONE)
    drop_file(form, name, content)
    expect(form.get_by_role("alert")).to_contain_text(".csv")
    expect(form.get_by_role("alert")).to_contain_text(".parquet")
    expect(form.get_by_role("alert")).to_be_in_viewport(ratio=1)


def test_comment_export_dropped_on_check_switches_task(form):
    comments = [{"id": "c1", "parent": "root", "text": "The ferry fares are far too dear", "author": "@ines"}]
    export = {
        "id": "v1",
        "title": "Why the ferry fares are to double",
        "description": "A short film.",
        "extractor": "youtube",
        "comments": comments,
    }
    drop_file(form, "video.info.json", json.dumps(export).encode())
    expect(form.locator("#result h2")).to_have_text(comments[0]["text"])
    expect(form.locator("[name=task][value=comments]")).to_be_checked()
    expect(form.locator("#result header")).to_contain_text("Post from the file: “Why the ferry fares are to double")


@pytest.mark.parametrize("task", ["check", "comments"])
def test_article_left_in_the_form_is_not_used_as_a_post(form, task):
    form.fill("#headline", "The choir sells out its spring concert")
    form.check(f"[name=task][value={task}]")
    drop_file(form, "bare.csv", b"comment\nThe sea wall will not stop the floods\nThe council is right\n")
    expect(form.get_by_role("alert")).to_contain_text("post fields")
    expect(form.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(form.locator("#headline")).to_be_focused()
    expect(form.locator("#headline")).to_have_value("")
    form.fill("#headline", ARTICLE["headline"])
    form.click("#run")
    expect(form.locator("#result header")).to_contain_text(f"Post from the form: “{ARTICLE['headline']}”")
    form.check("[name=task][value=check]")
    expect(form.locator("#headline")).to_have_value("The choir sells out its spring concert")


def test_form_lists_the_languages_of_each_task(form):
    for name in ("English", "Bangla", "Chinese"):
        expect(form.locator("label:has([name=task][value=check])")).to_contain_text(name)
    for radio in form.locator("[name=task]").all():
        radio.check()
        listed_names = radio.locator("..").locator("i").inner_text().split(", ")
        assert {"Detect", *listed_names} == set(form.locator("#lang option:enabled").all_inner_texts())


@pytest.mark.parametrize(
    ("task", "title", "row_count"),
    [("stance", "Stance", 1), ("style", "Headline style", 1), ("comments", "Comment", 2)],
)
def test_typed_text_is_scored_for_each_task(form, task, title, row_count):
    form.check(f"[name=task][value={task}]")
    form.fill("#headline", ARTICLE["headline"])
    if task != "style":
        form.fill("#body", ARTICLE["body"])
    if task == "comments":
        form.fill("#comments", "The sea wall will not stop the floods.\n\n👍")
    form.press("#headline", "Control+Enter")
    expect(form.locator("#result h1")).to_contain_text(title)
    expect(form.locator("#result article")).to_have_count(row_count)


def test_markup_is_escaped_and_an_error_replaces_the_report(form):
    markup = "<img src=x onerror=alert(1)> The council approves a sea wall"
    form.fill("#headline", markup)
    form.fill("#body", ARTICLE["body"])
    form.click("#run")
    expect(form.locator("#result h2")).to_have_text(markup)
    form.fill("#body", "")
    form.click("#run")
    expect(form.get_by_role("alert")).to_contain_text("empty")
    expect(form.locator("#body")).to_be_focused()
    expect(form.locator("#result")).to_be_empty()
    form.set_input_files("#file", {"name": "big.csv", "mimeType": "text/csv", "buffer": b"a" * 2_000_001})
    form.click("#run")
    expect(form.get_by_role("alert")).to_contain_text("2 MB")
