import json
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest
from corpus import create_corpus
from review.feed_factories import EXAMPLES, FLAGGED, SEA_WALL, format_feed, format_page, write_feed

from incong.tasks.incongruence.scorer import Checker

EDITED_HEADLINE = "Marrow Bay council votes for a sea wall"
EDITED_BODY = f"{SEA_WALL['body']}\n\nThe council said on Wednesday that work on the sea wall will start in May."
TEASER = SEA_WALL | {"teaser": "The council voted on Tuesday […]"}


@pytest.fixture
def scored_headlines(monkeypatch):
    """The headline of every row that reaches the model."""
    headlines, score_batch = [], Checker.score_batch

    def record_batch(checker, rows):
        headlines.extend(row["headline"] for row in rows)
        return score_batch(checker, rows)

    monkeypatch.setattr(Checker, "score_batch", record_batch)
    return headlines


@pytest.fixture
def poll_articles(site, run_watch):
    """Serve `articles` as the feed at `path`, and poll it."""

    def poll_articles(articles, path="/feed", **options):
        site.responses[path] = format_feed(articles)
        return run_watch(site.url + path, **options)

    return poll_articles


@pytest.fixture
def advance_clock(monkeypatch):
    def advance_clock(hours):
        get_time = time.time
        monkeypatch.setattr(time, "time", lambda: get_time() + 3600 * hours)

    return advance_clock


def start_watch(store_path, *arguments):
    command = [sys.executable, "-m", "incong", "watch", *arguments, "--store", store_path, "--fast"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8")


def test_stored_results_equal_those_of_check(tmp_path, cli, run_watch, list_rows):
    feed = write_feed(tmp_path / "feed.xml", [*EXAMPLES.values(), FLAGGED])
    output = run_watch(feed)
    rows = {row["headline"]: row for row in list_rows()}
    expected_rows = list(map(json.loads, cli("check", feed, "--fast", "--format", "jsonl").stdout.splitlines()))
    assert len(rows) == len(expected_rows) == 7
    for expected in expected_rows:
        row = rows[expected["headline"]]
        assert row["score"] == pytest.approx(expected["score"], abs=1e-4)
        assert expected.keys() < row.keys() and row["paragraphs"][0]["text"] == expected["paragraphs"][0]["text"]
        assert (row["headline"] in output.stdout) == expected["incongruent"]
    assert "7 new" in output.stderr


@pytest.mark.parametrize("headers", [("ETag", "If-None-Match"), ("Last-Modified", "If-Modified-Since")])
def test_unchanged_feed_gets_304_and_prints_nothing(site, poll_articles, scored_headlines, headers):
    site.validator_headers = headers
    poll_articles([SEA_WALL])
    assert poll_articles([SEA_WALL]).output == ""
    poll_articles([FLAGGED, SEA_WALL])
    assert [status for _, status in site.requests] == [200, 304, 200]
    assert scored_headlines == [SEA_WALL["headline"], FLAGGED["headline"]]


@pytest.mark.parametrize(
    "changes",
    [
        {"headline": EDITED_HEADLINE},
        {"body": EDITED_BODY},
        {"headline": EDITED_HEADLINE, "body": EDITED_BODY},
        {"headline": EDITED_HEADLINE, "link": "/new-slug"},
        {"body": EDITED_BODY, "id": "new-guid", "link": "/en-sound"},
    ],
)
def test_edit_adds_an_undecided_version(poll_articles, run_review, list_rows, changes):
    poll_articles([SEA_WALL])
    run_review("set", list_rows()[0]["id"], "--decision", "fine")
    assert "1 edited" in poll_articles([SEA_WALL | changes]).stderr
    old, new = sorted(list_rows(), key=lambda row: row["id"])
    assert (old["version"], old["is_current"], old["decision"], old["headline"]) == (
        1,
        False,
        "fine",
        SEA_WALL["headline"],
    )
    assert (new["version"], new["is_current"], new["decision"], new["article_id"]) == (2, True, None, old["id"])
    assert new["previous_headline"] == (SEA_WALL["headline"] if "headline" in changes else None)


@pytest.mark.parametrize(
    "changes",
    [
        {"date": "Mon, 04 Jan 2027 10:00:00 GMT"},
        {"body": SEA_WALL["body"].replace(". ", ".  ")},
        {"id": "new-guid", "link": "/en-sound/?utm_source=rss#top"},
    ],
)
def test_metadata_change_is_not_rescored(poll_articles, list_rows, scored_headlines, changes):
    poll_articles([SEA_WALL])
    poll_articles([SEA_WALL | changes])
    assert len(list_rows("--all-versions")) == len(scored_headlines) == 1


def test_reverted_edit_restores_the_first_version(poll_articles, list_rows, scored_headlines):
    for headline in (SEA_WALL["headline"], EDITED_HEADLINE, SEA_WALL["headline"]):
        poll_articles([SEA_WALL | {"headline": headline}])
    assert [(row["version"], row["version_count"]) for row in list_rows()] == [(1, 2)]
    assert len(list_rows("--all-versions")) == len(scored_headlines) == 2


def test_article_in_two_feeds_is_scored_once(poll_articles, list_rows, scored_headlines):
    poll_articles([SEA_WALL])
    poll_articles([SEA_WALL | {"headline": EDITED_HEADLINE}])
    poll_articles([SEA_WALL], "/lagging-feed")
    assert [row["headline"] for row in list_rows()] == [EDITED_HEADLINE]
    assert len(scored_headlines) == 2


@pytest.mark.parametrize("shared", [{"id": "1"}, {"link": "/"}, {"id": "1", "link": "/"}, {"id": "1", "link": None}])
def test_reused_guid_or_link_does_not_merge_articles(poll_articles, list_rows, shared):
    articles = [row | {"link": f"/{row['id']}"} | shared for row in create_corpus("en", 3)]
    for count in (1, 2, 3):
        poll_articles(articles[:count][::-1])
    assert sorted(row["headline"] for row in list_rows()) == sorted(row["headline"] for row in articles)
    assert len(list_rows("--all-versions")) == 3


def test_positional_guids_do_not_merge_articles(poll_articles, list_rows):
    articles = [row | {"link": f"/{row['id']}"} for row in create_corpus("en", 4)]
    for start in (2, 1, 0):
        poll_articles([row | {"id": str(index)} for index, row in enumerate(articles[start : start + 2])])
    assert [row["version_count"] for row in list_rows()] == [1] * 4


def test_teaser_page_is_rechecked_on_a_schedule(site, poll_articles, list_rows, advance_clock):
    site.responses["/en-sound"] = format_page(SEA_WALL)
    poll_articles([TEASER])
    site.responses["/en-sound"] = format_page(SEA_WALL | {"body": EDITED_BODY})
    poll_articles([TEASER])
    assert "harbour front" in str(list_rows()) and "start in May" not in str(list_rows())
    advance_clock(1.1)
    poll_articles([TEASER])
    assert "start in May" in str(list_rows())
    site.responses["/en-sound"] = 404
    for _ in range(3):
        advance_clock(60)
        poll_articles([TEASER])
    assert [status for path, status in site.requests if path == "/en-sound"] == [200, 200, 404]
    assert len(list_rows("--all-versions")) == 2


def test_changed_teaser_downloads_the_page_again(site, poll_articles, list_rows):
    site.responses["/en-sound"] = format_page(SEA_WALL)
    poll_articles([TEASER])
    site.responses["/en-sound"] = format_page(SEA_WALL | {"body": EDITED_BODY})
    poll_articles([TEASER | {"teaser": "Updated: the council voted on Tuesday […]"}])
    assert "start in May" in str(list_rows())


def test_failed_page_is_retried_while_the_feed_is_unchanged(site, poll_articles, run_review, list_rows):
    assert "HTTP status 404" in poll_articles([TEASER, FLAGGED], exit_code=1).stderr
    assert "/en-sound" in run_review("errors").stdout and len(list_rows()) == 1
    site.responses["/en-sound"] = format_page(SEA_WALL)
    poll_articles([TEASER, FLAGGED])
    assert site.requests[-2:] == [("/feed", 304), ("/en-sound", 200)]
    assert run_review("errors").stdout == "" and len(list_rows()) == 2


def test_unscorable_entry_is_reported_once_and_retried_under_other_options(tmp_path, run_watch, list_rows):
    feed = write_feed(tmp_path / "feed.xml", [EXAMPLES["zh-sound"], SEA_WALL])
    assert "/zh-sound" in run_watch(feed, "--model", "en", exit_code=1).stderr
    assert run_watch(feed, "--model", "en").output == ""
    run_watch(feed)
    assert sorted(row["lang"] for row in list_rows()) == ["en", "zh"]


def test_failing_feeds_do_not_stop_the_others(site, tmp_path, run_watch, run_review, list_rows):
    complete_feed = format_feed([FLAGGED, EXAMPLES["bn-sound"]])
    site.responses |= {"/page": "<html></html>", "/truncated": complete_feed[:-100], "/feed": format_feed([SEA_WALL])}
    failing_feeds = [*(site.url + path for path in ("/missing", "/page", "/truncated")), str(tmp_path / "missing.xml")]
    for _ in range(2):
        stderr = run_watch(*failing_feeds, f"{site.url}/feed", exit_code=1).stderr
        assert all(feed in stderr and feed in run_review("errors").stdout for feed in failing_feeds)
        assert len(list_rows()) == 2
    site.responses["/truncated"] = complete_feed
    run_watch(f"{site.url}/truncated")
    assert len(list_rows("--all-versions")) == 3 and "/truncated" not in run_review("errors").stdout


@pytest.mark.parametrize("interval", ["0", "-1", "nan", "inf"])
def test_invalid_interval_is_refused(run_watch, store_path, interval):
    assert "--interval" in run_watch("feed.xml", "--interval", interval, exit_code=2).stderr
    assert not store_path.exists()


def test_entries_survive_sigkill_after_leaving_the_feed(site, store_path, poll_articles, list_rows):
    page_requested, process_killed = threading.Event(), threading.Event()

    def block_page():
        page_requested.set()
        process_killed.wait(120)
        return format_page(SEA_WALL)

    feeds = iter([format_feed([FLAGGED]), format_feed([TEASER, FLAGGED])])
    site.responses |= {"/feed": lambda: next(feeds), "/en-sound": block_page}
    with start_watch(store_path, f"{site.url}/feed", "--interval", "0.05") as process:
        was_requested = page_requested.wait(120)
        process.kill()
    process_killed.set()
    assert was_requested and len(list_rows()) == 1
    poll_articles([])
    assert [row["headline"] for row in list_rows("--all-versions")] == [FLAGGED["headline"], SEA_WALL["headline"]]


KILL_SCRIPT = """
import itertools, os, signal, sqlite3, sys
from pathlib import Path
from incong.review.store import open_store
from incong.review.watcher import Watcher
from incong.tasks.incongruence.scorer import Checker

directory, connect = Path(sys.argv[1]), sqlite3.connect
checker = Checker(fast=True)
checker.batch_size = 2

def poll(name):
    with open_store(directory / name, create=True) as store:
        Watcher(store, [str(directory / "feed.xml")], checker).poll_feeds()

def connect_with_trace(*arguments, **options):
    store, counter = connect(*arguments, **options), itertools.count()
    store.set_trace_callback(lambda _: next(counter) == kill_index and os.kill(os.getpid(), signal.SIGKILL))
    return store

poll("reference.db")
for kill_index in itertools.count(0, 2):
    if not os.fork():
        sqlite3.connect = connect_with_trace
        poll(f"{kill_index}.db")
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
    poll(f"{kill_index}.db")
"""


def test_sigkill_between_sql_statements_loses_and_repeats_nothing(tmp_path):
    articles = create_corpus("en", 3)
    write_feed(tmp_path / "feed.xml", articles)
    subprocess.run([sys.executable, "-c", KILL_SCRIPT, tmp_path], check=True, timeout=300)
    paths = list(tmp_path.glob("*.db"))
    assert len(paths) > 20
    for path in paths:
        with closing(sqlite3.connect(path)) as store:
            assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            rows = store.execute("SELECT headline FROM versions LEFT JOIN contents USING (id)").fetchall()
            assert sorted(rows) == sorted((article["headline"],) for article in articles)


def test_overlapping_watchers_store_each_article_once(site, store_path, list_rows):
    barrier, feed = threading.Barrier(2, timeout=120), format_feed(create_corpus("en", 20))
    site.responses["/feed"] = lambda: (barrier.wait(), feed)[1]
    processes = [start_watch(store_path, f"{site.url}/feed", "--once") for _ in range(2)]
    for process in processes:
        stderr = process.communicate(timeout=200)[1]
        assert process.returncode == 0, stderr
    assert len(list_rows("--all-versions")) == 20
