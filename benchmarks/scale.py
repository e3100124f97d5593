"""Reading speed, and the cores and memory that `check --fast` uses from the command line and from Python.

Usage: python benchmarks/scale.py DATA_DIRECTORY [reading|check|api]
"""

import csv
import gzip
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import orjson
import psutil
import pyarrow
import pyarrow.parquet

from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES

LANGUAGES = ("en", "bn", "zh")
TYPICAL_ARTICLE_COUNT = 2_000
API_SCRIPT = """
import sys, threading, incong
if sys.argv[3] == "threaded":  # As in a notebook, where workers are spawned.
    threading.Thread(target=threading.Event().wait, daemon=True).start()
for result in incong.load(sys.argv[1], fast=True).check_many(sys.argv[2]):
    pass
"""


def articles(data_directory: Path, lang: str, count: int) -> list[dict[str, str]]:
    """Return `count` real articles in a seeded order, repeated only if the corpus has too few."""
    paths = sorted((data_directory / "news" / lang).iterdir())
    lines = [line for path in paths for line in gzip.decompress(path.read_bytes()).splitlines()]
    random.Random(0).shuffle(lines)
    rows = (orjson.loads(lines[index % len(lines)]) for index in range(count))
    return [{"headline": row["headline"], "body": row["body"]} for row in rows]


def as_lines(rows: list[dict[str, str]]) -> bytes:
    return b"".join(orjson.dumps(row) + b"\n" for row in rows)


def measure_row_rate(iter_rows: Callable[[], Iterable[object]]) -> float:
    """Return rows for each CPU second, as the best of three runs."""
    rates = []
    for _ in range(3):
        start_time = time.process_time()
        rates.append(sum(1 for _ in iter_rows()) / (time.process_time() - start_time))
    return max(rates)


def measure_process(*python_arguments: object) -> str:
    """Run Python. Memory is the peak of the parent's resident pages plus each worker's private ones."""
    command = [sys.executable, *map(str, python_arguments)]
    initial_cpu_seconds, start_time = sum(psutil.Process().cpu_times()[2:4]), time.monotonic()
    peak_bytes, parent_cpu_seconds = 0, 0.0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            worker_bytes = sum(worker.memory_full_info().uss for worker in process.children())
            peak_bytes = max(peak_bytes, process.memory_info().rss + worker_bytes)
            parent_cpu_seconds = sum(process.cpu_times()[:2])
        time.sleep(0.2)
    if process.returncode > ("incong" in command):  # The command line exits with 1 for error rows.
        sys.exit(f"{' '.join(command)} failed.")
    cpu_seconds = sum(psutil.Process().cpu_times()[2:4]) - initial_cpu_seconds
    return (
        f"{time.monotonic() - start_time:.1f} s, {cpu_seconds:.1f} s of CPU "
        f"({parent_cpu_seconds:.1f} in the parent), {peak_bytes / 1e6:.0f} MB"
    )


def measure_check_command(path: Path, *options: str) -> str:
    return measure_process("-m", "incong", "check", path, "--fast", "--format", "jsonl", *options)


def benchmark_reading(data_directory: Path, directory: Path) -> None:
    names = ("a.jsonl", "a.jsonl.gz", "a.json", "a.csv", "a.parquet")
    print("articles a CPU second:  bare orjson", *names)
    for lang in LANGUAGES:
        rows = articles(data_directory, lang, 2 * TYPICAL_ARTICLE_COUNT)
        (directory / "a.jsonl").write_bytes(lines := as_lines(rows))
        (directory / "a.jsonl.gz").write_bytes(gzip.compress(lines, 6))
        (directory / "a.json").write_bytes(orjson.dumps(rows))
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), directory / "a.parquet")
        with (directory / "a.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        baseline = measure_row_rate(lambda: map(orjson.loads, (directory / "a.jsonl").read_bytes().splitlines()))
        rates = [measure_row_rate(lambda name=name: read_rows([directory / name], ARTICLES)) for name in names]
        print(lang, f"{baseline:,.0f}", *(f"{rate:,.0f} ({rate / baseline:.2f})" for rate in rates), sep="  ")


def benchmark_check(data_directory: Path, directory: Path) -> None:
    path, large_count = directory / "a.jsonl", 10 * TYPICAL_ARTICLE_COUNT
    cases = ((1, ()), (TYPICAL_ARTICLE_COUNT, ()), (large_count, ()), (large_count, ("--workers", "1")))
    for lang in LANGUAGES:
        rows = articles(data_directory, lang, large_count)
        for count, options in cases:
            path.write_bytes(as_lines(rows[:count]))
            print(lang, f"{count:,} articles", *options, "-", measure_check_command(path, *options), flush=True)


def benchmark_api(data_directory: Path, directory: Path) -> None:
    path = directory / "a.jsonl"
    path.write_bytes(as_lines(articles(data_directory, "en", 10 * TYPICAL_ARTICLE_COUNT)))
    print("command line -", measure_check_command(path, "--model", "en"), flush=True)
    for mode in ("single-threaded", "threaded"):
        print(f"check_many, {mode} -", measure_process("-c", API_SCRIPT, "en", path, mode), flush=True)


if __name__ == "__main__":
    benchmarks = {"reading": benchmark_reading, "check": benchmark_check, "api": benchmark_api}
    with tempfile.TemporaryDirectory() as temporary_directory:
        for name in sys.argv[2:] or benchmarks:
            benchmarks[name](Path(sys.argv[1]), Path(temporary_directory))
