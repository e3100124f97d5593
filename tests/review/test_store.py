import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from review.feed_factories import SEA_WALL, write_feed

from incong.review.store import SCHEMA_VERSION, open_store, write_transaction

VERSION_1_DUMP = Path(__file__).with_name("store_v1.sql")


def execute_script(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_schema_version_1_store_stays_usable(tmp_path, store_path, run_watch, run_review, list_rows):
    execute_script(store_path, VERSION_1_DUMP.read_text(encoding="utf-8"))
    rows = sorted(list_rows(), key=lambda row: row["id"])
    assert [(row["lang"], row["version"], row["decision"]) for row in rows] == [
        ("en", 1, "misleading"),
        ("zh", 1, None),
        ("en", 2, "fine"),
    ]
    assert rows[0]["findings"][0]["kind"] == "unrelated_headline" and rows[0]["note"] == "Wrong story"
    assert [json.loads(line)["label"] for line in run_review("export", "-o", "-").stdout.splitlines()] == [1, 0]
    assert "ferry-fares" in run_review("errors").stdout and "1/1" in run_review("summary").stdout
    run_review("undo")
    run_watch(write_feed(tmp_path / "feed.xml", [SEA_WALL]))
    assert len(list_rows("--decision", "undecided")) == 3


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"{VERSION_1_DUMP.read_text(encoding='utf-8')} PRAGMA user_version = {SCHEMA_VERSION + 1}", "Upgrade incong"),
        ("CREATE TABLE customers (name)", "not an incong store"),
        (None, "not a database"),
    ],
    ids=["newer_schema", "foreign_database", "text_file"],
)
def test_unusable_file_is_refused_and_unmodified(store_path, run_watch, run_review, script, message):
    if script:
        execute_script(store_path, script)
    else:
        store_path.write_text("headline,body\n")
    content = store_path.read_bytes()
    assert message in run_watch("feed.xml", exit_code=2).stderr
    assert message in run_review("list", exit_code=2).stderr
    assert store_path.read_bytes() == content


def test_review_does_not_create_a_missing_store(store_path, run_review):
    assert "There is no store" in run_review("list", exit_code=2).stderr
    assert not store_path.exists()


def test_uncommitted_write_neither_blocks_nor_reaches_readers(tmp_path, store_path, run_watch, list_rows):
    run_watch(write_feed(tmp_path / "feed.xml", [SEA_WALL]))
    with open_store(store_path) as store, write_transaction(store):
        assert store.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
        store.execute("UPDATE versions SET decision = 'fine'")
        assert [row["decision"] for row in list_rows()] == [None]
