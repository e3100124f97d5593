"""Style throughput against scikit-learn: python benchmarks/style.py DATA_DIRECTORY [--rows N]

Each side reads and writes a JSON Lines file in one process, with its model already loaded. Rates use CPU time.
"""

import argparse
import gzip
import tempfile
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import orjson
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from incong.tasks.style.scorer import StyleScorer

DATASETS = {"en": "en-chakraborty-train", "bn": "bn-baitbuster-train", "zh": "zh-farm-train"}


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [orjson.loads(line) for line in file]


def write_json_lines(rows: Iterable[dict[str, Any]], path: Path) -> None:
    path.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))


def measure_cpu_seconds(score_rows: Callable[[], Iterable[dict[str, Any]]], output_path: Path) -> float:
    start_time = time.process_time()
    write_json_lines(score_rows(), output_path)
    return time.process_time() - start_time


def compare_throughput(lang: str, rows: list[dict[str, Any]], row_count: int, directory: Path) -> tuple[float, float]:
    """Return the headlines per second of incong and of a character n-gram regression, on `row_count` of `rows`."""
    input_path, output_path = directory / "input.jsonl", directory / "output.jsonl"
    write_json_lines(({"headline": row["headline"]} for row in islice(cycle(rows), row_count)), input_path)
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 3) if lang == "zh" else (2, 5), min_df=2)
    baseline = make_pipeline(vectorizer, LogisticRegression())
    baseline.fit([row["headline"] for row in rows[::8]], [row["label"] for row in rows[::8]])
    scorer = StyleScorer()
    list(scorer.score_many(rows[:100], workers=1))

    def run_incong() -> Iterable[dict[str, Any]]:
        return (result.to_dict() for result in scorer.score_many(input_path, workers=1))

    def run_baseline() -> Iterable[dict[str, Any]]:
        scores = baseline.predict_proba([row["headline"] for row in read_json_lines(input_path)])[:, 1]
        return ({"score": score} for score in scores.tolist())

    incong_seconds, baseline_seconds = (measure_cpu_seconds(run, output_path) for run in (run_incong, run_baseline))
    return row_count / incong_seconds, row_count / baseline_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--rows", type=int, default=20_000)
    arguments = parser.parse_args()
    print("| headlines per second | incong | scikit-learn | ratio |\n|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as directory:
        for lang, name in DATASETS.items():
            rows = read_json_lines(arguments.data_directory / f"headlines/{name}.jsonl.gz")
            rate, baseline_rate = compare_throughput(lang, rows, arguments.rows, Path(directory))
            print(f"| {lang} | {rate:,.0f} | {baseline_rate:,.0f} | {rate / baseline_rate:.1f} |", flush=True)


if __name__ == "__main__":
    main()
