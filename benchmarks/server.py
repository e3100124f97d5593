"""Latency and throughput of a warm `incong serve`: python benchmarks/server.py DATA_DIRECTORY [--fast]"""

import gzip
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from tempfile import NamedTemporaryFile
from typing import Any

import psutil

LANGUAGES = ("en", "bn", "zh")
REQUEST_COUNT = 30
HUGE_ARTICLE_COUNT = 5
HUGE_ARTICLE_CHARACTERS = 1_900_000
BATCH_SIZE, FAST_BATCH_SIZE = 150, 5_000
_SERVER_URL = re.compile(r"http://127\.0\.0\.1:(\d+)")

type Rows = list[dict[str, Any]]


def load_articles(data_directory: Path, lang: str) -> Rows:
    """Return the distinct benchmark articles in `lang`."""
    with gzip.open(data_directory / "bench" / f"{lang}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [{"headline": row["headline"], "body": "\n\n".join(row["paragraphs"])} for row in map(json.loads, lines)]


def time_request(port: int, path: str, payload: Any) -> float:
    """POST `payload` as JSON, and return the seconds until the whole response has arrived."""
    body = json.dumps(payload, ensure_ascii=False).encode()
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        start_time = time.perf_counter()
        connection.request("POST", path, body, {"content-type": "application/json"})
        response = connection.getresponse()
        content = response.read()
        if response.status != 200:
            sys.exit(f"{path} returned {response.status}: {content[:200]!r}")
        return time.perf_counter() - start_time


def print_latencies(label: str, seconds: list[float]) -> None:
    statistics = (median(seconds), quantiles(seconds, n=20, method="inclusive")[-1], max(seconds))
    print(f"| {label} | {len(seconds)} | {' | '.join(f'{1000 * value:,.0f}' for value in statistics)} |", flush=True)


def measure_latency(port: int, path: str, articles: dict[str, Rows]) -> None:
    """Print the latency of one-article requests, on an idle server and while huge articles are scored."""
    print("| one article | requests | median ms | 95th percentile ms | maximum ms |\n|---|--:|--:|--:|--:|")
    for lang, rows in articles.items():
        print_latencies(lang, [time_request(port, path, row) for row in rows[:REQUEST_COUNT]])
    rows = articles["en"]
    text = "\n\n".join(row["body"] for row in rows)[:HUGE_ARTICLE_CHARACTERS]
    with ThreadPoolExecutor(HUGE_ARTICLE_COUNT) as executor:
        futures = [executor.submit(time_request, port, path, row | {"body": text}) for row in rows[:HUGE_ARTICLE_COUNT]]
        seconds = []
        while not all(future.done() for future in futures):
            seconds.append(time_request(port, path, rows[REQUEST_COUNT + len(seconds)]))
            time.sleep(0.1)
    print_latencies(f"en, during {len([future.result() for future in futures])} huge articles", seconds)


def measure_throughput(port: int, path: str, rows: Rows, flags: list[str]) -> None:
    """Print the rate of one request that holds `rows`, and that of `incong check` with `flags`."""
    http_seconds = time_request(port, path, rows)
    with NamedTemporaryFile("w", encoding="utf-8", suffix=".jsonl") as file:
        file.writelines(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
        file.flush()
        command = [sys.executable, "-m", "incong", "check", file.name, "--format", "jsonl", *flags]
        start_time = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        cli_seconds = time.perf_counter() - start_time
    print(
        f"\n{len(rows):,} articles: {len(rows) / http_seconds:,.1f} a second through HTTP, "
        f"{len(rows) / cli_seconds:,.1f} through the command line ({cli_seconds / http_seconds:.0%})."
    )


@contextmanager
def serving(*flags: str) -> Iterator[tuple[psutil.Popen, int]]:
    """Run `incong serve` with `flags` on a free port, and yield its process and the port once it is warm."""
    command = [sys.executable, "-m", "incong", "serve", "--port", "0", *flags]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            if not (match := next(filter(None, map(_SERVER_URL.search, server.stderr)), None)):
                sys.exit("The server did not start. Run `incong serve` to see why.")
            yield server, int(match[1])
        finally:
            server.terminate()


def main(data_directory: Path, fast: bool) -> None:
    articles = {lang: load_articles(data_directory, lang) for lang in LANGUAGES}
    mixed_rows = [row for rows in zip(*articles.values(), strict=False) for row in rows]
    path = f"/api/check?fast={fast}"
    with serving() as (_, port):
        measure_latency(port, path, articles)
        measure_throughput(port, path, mixed_rows[-(FAST_BATCH_SIZE if fast else BATCH_SIZE) :], ["--fast"] * fast)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--fast"]):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), "--fast" in sys.argv)
