import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from corpus import create_corpus
from playwright.sync_api import expect
from review.feed_factories import EXAMPLES, FLAGGED, PAYWALLED, write_feed

from incong.review.decisions import record_decision
from incong.review.queue import QueueFilter, iter_versions
from incong.review.store import open_store
from incong.review.watcher import Watcher
from incong.server.review import PAGE_SIZE
from incong.tasks.incongruence.scorer import Checker

MARKUP = """"><img src=x onerror="throw 1">"""
expect.set_options(timeout=30_000)


def poll_feed(store_path, name, articles):
    feed = write_feed(store_path.with_name(f"{len(name)}.xml"), articles, name)
    with open_store(store_path) as store:
        return Watcher(store, [str(feed)], Checker(fast=True)).poll_feeds()


@pytest.fixture(scope="module")
def store_path(tmp_path_factory):
    return tmp_path_factory.mktemp("review") / "desk.db"


@pytest.fixture(scope="module")
def queue_url(store_path):
    """The queue of a server that starts before its store exists."""
    command = [sys.executable, "-m", "incong", "serve", "--port", "0", "--fast", "--store", store_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            output = process.stderr.readline() + process.stderr.readline()
            match = re.search(r"new, empty store .* (http://\S+/queue)", output)
            assert match, output
            poll_feed(store_path, "Marlow Post", [*EXAMPLES.values(), PAYWALLED, FLAGGED])
            poll_feed(store_path, "Tarnwick Gazette", create_corpus("en", PAGE_SIZE + 5))
            poll_feed(store_path, "Edits", [FLAGGED | {"id": "edited", "link": "javascript:alert(1)"}])
            poll_feed(
                store_path,
                "Edits",
                [FLAGGED | {"id": "edited", "headline": f"Warehouse fire {MARKUP}", "link": "javascript:alert(1)"}],
            )
            yield match[1]
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.fixture
def store(store_path, queue_url):
    with open_store(store_path) as store:
        store.executescript("DELETE FROM decisions; UPDATE versions SET decision = NULL")
        yield store


@pytest.fixture
def http(queue_url, store):
    with httpx2.Client(base_url=queue_url.removesuffix("queue"), timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def rows(page, queue_url, store):
    page.goto(f"{queue_url}?outlet=Marlow+Post")
    yield page.locator(".queue-row")
    assert all(url.startswith(queue_url) for url in page.requested_urls)


def get_decisions(store, count):
    versions = iter_versions(store, QueueFilter(outlet="Marlow Post"), count)
    return [(version.decision, version.note) for version in versions]


def get_row_ids(response):
    return [int(value) for value in re.findall(r'data-id="(\d+)"', response.text)]


def test_keys_decide_successive_rows_and_undo_in_reverse(page, rows, store):
    page.keyboard.type("mfjm")
    expect(rows.nth(3)).to_have_attribute("data-decision", "misleading")
    assert get_decisions(store, 4) == [("misleading", ""), ("fine", ""), (None, None), ("misleading", "")]
    page.keyboard.type("uu")
    expect(rows.nth(1)).to_have_attribute("data-decision", "")
    expect(rows.nth(1).locator("summary")).to_be_focused()
    assert get_decisions(store, 4) == [("misleading", ""), *[(None, None)] * 3]


def test_note_is_typed_without_triggering_shortcuts(page, rows, store):
    page.keyboard.type("nfumbled name\nm")
    expect(rows.first).to_have_attribute("data-decision", "misleading")
    assert get_decisions(store, 2) == [("misleading", "fumbled name"), (None, None)]
    page.keyboard.type("kn")
    page.keyboard.press("End")
    with page.expect_response("**/decide"):
        page.keyboard.type("s\n")
    assert get_decisions(store, 1) == [("misleading", "fumbled names")]
    page.keyboard.press("u")
    expect(rows.first.get_by_label("Note")).to_have_value("fumbled name")


def test_shortcuts_ignore_modifiers_and_work_under_a_bangla_layout(page, rows, store):
    for event in (
        {"key": "f", "code": "KeyF", "ctrlKey": True},
        {"key": "f", "repeat": True},
        {"key": "ম", "code": "KeyM"},
    ):
        page.dispatch_event(".selected summary", "keydown", event)
    expect(rows.first).to_have_attribute("data-decision", "misleading")
    assert get_decisions(store, 2) == [("misleading", ""), (None, None)]


def test_failed_request_is_shown_and_selects_its_row(page, rows, store):
    page.context.set_offline(True)
    try:
        page.keyboard.press("m")
        expect(page.get_by_role("status")).to_contain_text("Not saved")
    finally:
        page.context.set_offline(False)
    expect(rows.first.locator("summary")).to_be_focused()
    assert get_decisions(store, 1) == [(None, None)]


def test_rows_are_compact_and_unchecked_article_is_not_clean(page, rows):
    assert all(row.bounding_box()["height"] < 48 for row in rows.all())
    expect(rows.first.locator("summary")).to_contain_text(re.compile(r"Does not match\s+threshold 0\.\d\d"))
    expect(rows.last.locator("summary")).to_contain_text("Cannot judge")
    expect(rows.first.locator(".story")).to_be_hidden()
    page.keyboard.press("Enter")
    expect(rows.first.locator(".findings")).to_be_in_viewport()


@pytest.mark.parametrize("language", ["English", "Bangla", "Chinese"])
def test_article_is_filtered_and_decided_at_phone_width(page, rows, store, language):
    page.set_viewport_size({"width": 360, "height": 700})
    page.get_by_label("Language").select_option(label=language)
    with page.expect_navigation():
        page.get_by_role("button", name="Filter").click()
    rows.first.locator("summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    rows.first.get_by_role("button", name="Fine").dblclick()
    expect(page.get_by_role("status")).to_contain_text("Marked fine")
    (version,) = iter_versions(store, QueueFilter(decision="fine"))
    assert version.result.lang == {"English": "en", "Bangla": "bn", "Chinese": "zh"}[language]


def test_versions_are_linked_and_markup_stays_text(page, queue_url, store):
    (version,) = iter_versions(store, QueueFilter(outlet="Edits"))
    record_decision(store, version.id, "fine", MARKUP)
    page.goto(f"{queue_url}?outlet=Edits&decision=fine")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Note")).to_have_value(MARKUP)
    expect(page.locator(".queue-headline")).to_have_text(version.result.headline)
    assert page.locator("img, [href^=javascript]").count() == 0
    page.get_by_role("link", name="Version 2 of 2").click()
    expect(page.locator(".queue-row")).to_have_count(2)


def test_summary_charts_each_outlet_with_its_interval(page, queue_url, store):
    (version,) = iter_versions(store, QueueFilter(outlet="Marlow Post"), 1)
    record_decision(store, version.id, "misleading")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(queue_url)
    page.get_by_role("link", name="Outlets").click()
    expect(page.locator("tr", has_text="Marlow Post")).to_contain_text("100.0% (20.7–100.0) 1 of 1")
    interval = page.locator(".chart svg").last.locator(".interval")
    assert (interval.get_attribute("x1"), interval.get_attribute("x2")) == ("20.65%", "100.0%")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_deciding_rows_does_not_shift_the_next_page(http, store):
    first_page = http.get("queue?outlet=Tarnwick+Gazette&since=&lang=")
    for version_id in get_row_ids(first_page)[-3:]:
        record_decision(store, version_id, "fine")
    next_url = re.search(r'rel="next" href="([^"]+)"', first_page.text)[1].replace("&amp;", "&")
    expected_ids = [version.id for version in iter_versions(store, QueueFilter(outlet="Tarnwick Gazette"))]
    assert get_row_ids(first_page) + get_row_ids(http.get(next_url)) == expected_ids
    assert len(get_row_ids(http.get("queue?since=2024-01-02&until=2024-01-04&decision=any"))) == 3


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"headers": {"sec-fetch-site": "cross-site"}}, 403),
        ({"headers": {"host": "rebound.test"}}, 400),
        ({"json": None, "content": '{"id": 1, "decision": "fine"}', "headers": {"content-type": "text/plain"}}, 422),
        ({"json": None, "content": '{"id": 1, "decision": "fine"}'}, 422),
        ({"json": {"id": 1, "decision": "maybe"}}, 422),
        ({"json": {"id": 2**63, "decision": "fine"}}, 422),
        ({"json": {"id": 1, "decision": "fine", "note": "x" * 2001}}, 422),
        ({"json": {"id": 9999, "decision": "fine"}}, 404),
    ],
)
def test_rejected_request_records_nothing(http, store, options, status):
    response = http.post("queue/decide", **{"json": {"id": 1, "decision": "fine"}} | options)
    assert (response.status_code, response.json().keys()) == (status, {"error", "code"})
    assert not list(iter_versions(store, QueueFilter(decision="fine")))


def test_undo_does_not_remove_another_reviewers_decision(http, store):
    state = http.post("queue/decide", json={"id": 1, "decision": "fine"}).json()
    record_decision(store, 1, "misleading")
    assert http.post("queue/undo", json=state).status_code == 409
    assert get_row_ids(http.get("queue?decision=misleading")) == [1]


def test_queue_works_while_watch_writes(http, store_path):
    assert 'href="queue"' in http.get("").text
    articles = [
        article | {"id": f"new-{article['id']}", "date": "2020-01-01"} for article in create_corpus("en", 130, seed=1)
    ]
    with ThreadPoolExecutor(1) as executor:
        poll = executor.submit(poll_feed, store_path, "Vale Courier", articles)
        while not poll.done():
            assert http.post("queue/decide", json={"id": 1, "decision": "fine"}).status_code == 200
            assert http.get("queue/summary").status_code == 200
    assert poll.result().new_articles == 130 and "130 articles" in http.get("queue?outlet=Vale+Courier").text
