"""Throughput of `watch --fast`, and latency of a store of 100,000 articles: python benchmarks/review.py DATA_DIRECTORY

Real English articles are served on loopback. The large store holds copies of their versions under 40 outlets.
"""

import gzip
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import batched, count, cycle, islice
from pathlib import Path

import orjson
from fastapi import FastAPI
from fastapi.testclient import TestClient

from incong.review.queue import QueueFilter, iter_versions
from incong.review.store import Store, open_store, write_transaction
from incong.review.watcher import Watcher
from incong.server.review import create_review_router
from incong.tasks.incongruence.scorer import Checker

ARTICLE_COUNT, TEASER_COUNT, ENTRIES_PER_FEED, STORE_SIZE = 1_000, 100, 50, 100_000


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def print_timing(name: str, function: Callable[[], object], repeat_count: int = 1, item_count: int = 0) -> None:
    """Print the median CPU and wall time of `function`, and its throughput if it processes `item_count` items."""
    samples = []
    for _ in range(repeat_count):
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        function()
        samples.append((time.process_time() - cpu_start, time.perf_counter() - wall_start))
    cpu, wall = map(statistics.median, zip(*samples, strict=True))
    throughput = f"{item_count / cpu:9,.0f} per CPU second" if item_count else ""
    print(f"{name:46} {1000 * cpu:8,.0f} ms CPU {1000 * wall:8,.0f} ms wall{throughput}", flush=True)


def write_feeds(directory: Path, prefix: str, articles: list[dict[str, str]], *, as_teasers: bool) -> list[str]:
    """Write `articles` as feeds, with their pages if `as_teasers`, and return the feeds' file names."""
    items = []
    for index, article in enumerate(articles):
        page_name, title = f"{prefix}{index}.html", escape(article["headline"])
        html = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in article["body"].split("\n\n"))
        if as_teasers:
            page = f"<html><head><title>{title}</title></head><body><article><h1>{title}</h1>{html}</article></html>"
            (directory / page_name).write_text(page, encoding="utf-8")
        content = "" if as_teasers else f"<content:encoded>{escape(html)}</content:encoded>"
        items.append(f"<item><title>{title}</title><link>{page_name}</link>{content}</item>")
    names = []
    for index, batch in enumerate(batched(items, ENTRIES_PER_FEED)):
        names.append(f"{prefix}{index}.xml")
        root = '<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/">'
        (directory / names[-1]).write_text(f"{root}<channel>{''.join(batch)}</channel></rss>", encoding="utf-8")
    return names


def grow_store(store: Store) -> None:
    """Copy the versions of `store` until it has `STORE_SIZE`, over a year of dates, with one in ten decided."""
    (size,) = store.execute("SELECT max(id) FROM versions").fetchone()
    copies = [{"id": index, "source": index % size + 1} for index in range(size + 1, STORE_SIZE + 1)]
    with write_transaction(store):
        store.executemany(
            """INSERT INTO versions SELECT :id, :id, 1, 'Outlet ' || (:id * 7 / 3 % 40),
                date('2026-01-01', (:id / 274) || ' days'), lang, is_checked, is_flagged, priority,
                iif(:id % 10, NULL, 'fine')
            FROM versions WHERE id = :source""",
            copies,
        )
        store.executemany(
            """INSERT INTO contents SELECT :id, :id, :id, url, stored_at, headline, body_hash,
                json_set(result, '$.id', :id), body FROM contents WHERE id = :source""",
            copies,
        )
        store.execute("INSERT INTO decisions SELECT NULL, id, decision, '', '' FROM versions WHERE decision NOT NULL")


def measure_queue(store: Store, store_path: Path) -> None:
    app = FastAPI()
    app.include_router(create_review_router(store_path))
    *_, last_version = iter_versions(store, QueueFilter(outlet="Outlet 7"))
    queries = ("", "?outlet=Outlet+7&since=2026-12-01", "?decision=misleading", f"?after={last_version.id}", "/summary")
    with TestClient(app) as client:
        for query in queries:
            print_timing(f"GET /queue{query}", lambda query=query: client.get(f"/queue{query}").raise_for_status(), 5)
        bodies = ({"id": index, "decision": "misleading"} for index in count(1))
        print_timing(
            "POST /queue/decide", lambda: client.post("/queue/decide", json=next(bodies)).raise_for_status(), 5
        )
    print_timing("read every row", lambda: sum(1 for _ in iter_versions(store, QueueFilter())), item_count=STORE_SIZE)


def run_benchmark(data_directory: Path, directory: Path) -> None:
    with gzip.open(data_directory / "news" / "en" / "wikinews.jsonl.gz") as file:
        rows = (row for row in map(orjson.loads, file) if "\n\n" in row["body"])
        articles = list(islice(cycle(rows), ARTICLE_COUNT + TEASER_COUNT))
    full_articles, teasers = articles[:ARTICLE_COUNT], articles[ARTICLE_COUNT:]
    checker, store_path = Checker(fast=True), directory / "desk.db"
    list(checker.score_many(full_articles[:50]))
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=directory))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    with open_store(store_path, create=True) as store:

        def create_watcher(prefix: str, articles: list[dict[str, str]], *, as_teasers: bool = False) -> Watcher:
            names = write_feeds(directory, prefix, articles, as_teasers=as_teasers)
            return Watcher(store, [f"http://127.0.0.1:{site.server_port}/{name}" for name in names], checker)

        watcher = create_watcher("full", full_articles)
        print_timing("watch, full text", watcher.poll_feeds, item_count=ARTICLE_COUNT)
        print_timing("watch, unchanged feeds", watcher.poll_feeds, item_count=ARTICLE_COUNT // ENTRIES_PER_FEED)
        print_timing("watch, teasers", create_watcher("teaser", teasers, as_teasers=True).poll_feeds, 1, TEASER_COUNT)
        print_timing("scoring alone", lambda: list(checker.score_many(full_articles, workers=1)), 1, ARTICLE_COUNT)
        grow_store(store)
        print_timing("watch, full text, large store", create_watcher("late", teasers).poll_feeds, 1, TEASER_COUNT)
        measure_queue(store, store_path)
    print(f"{store_path.stat().st_size / 1e6:,.0f} MB for {STORE_SIZE:,} articles")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark(Path(sys.argv[1]), Path(temporary_directory))
