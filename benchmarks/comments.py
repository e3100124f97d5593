"""Speed of `comments` beside MiniLM cosine in sentence-transformers: python benchmarks/comments.py DATA_DIRECTORY

Both sides run in this process on one thread with their models loaded, from a JSON Lines file to JSON Lines bytes.
Rates are by CPU time. No comment repeats, and the baseline encodes each post once.
"""

import argparse
import gzip
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import orjson
import torch
from sentence_transformers import SentenceTransformer

from incong.plugins.registry import get_registry
from incong.tasks.comments.scorer import CommentScorer

MULTILINGUAL_BASELINE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASELINES = {"en": "sentence-transformers/all-MiniLM-L6-v2", "bn": MULTILINGUAL_BASELINE, "zh": MULTILINGUAL_BASELINE}
COMMENT_FILES = {"en": "comments/en-youtube-train.jsonl.gz", "zh": "comments/zh-ptt.jsonl.gz"}


def read_json_lines(path: Path, max_rows: int | None = None) -> list[dict]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        return [orjson.loads(line) for line in islice(file, max_rows)]


def load_threads(data_directory: Path, lang: str, row_count: int) -> list[dict]:
    """There is no large set of real Bangla comments, so news sentences are used instead, 30 under each post."""
    if lang in COMMENT_FILES:
        return read_json_lines(data_directory / COMMENT_FILES[lang], row_count)
    articles = read_json_lines(data_directory / "news/bn/inqilab.jsonl.gz", row_count // 3)
    sentences = [text for row in articles for text in get_registry().get_language(lang).sentences(row["body"])]
    return [
        {"post_title": articles[index // 30]["headline"], "comment": sentence[:100]}
        for index, sentence in enumerate(sentences[:row_count])
    ]


def score_with_baseline(model: SentenceTransformer, path: Path) -> list[dict]:
    rows, post_indices = read_json_lines(path), dict[str, int]()
    posts = (f"{row['post_title']} {row.get('post_body', '')}" for row in rows)
    indices = [post_indices.setdefault(post, len(post_indices)) for post in posts]
    post_vectors = model.encode(list(post_indices), normalize_embeddings=True)
    comment_vectors = model.encode([row["comment"] for row in rows], normalize_embeddings=True)
    return [{"score": score} for score in (post_vectors[indices] * comment_vectors).sum(1).tolist()]


def measure_rate(score_file: Callable[[Path], list[dict]], rows: list[dict]) -> float:
    """Return rows per CPU second, after a warm-up on the last rows."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "input.jsonl")
        for part in (rows[-20:], rows[:-20]):
            path.write_bytes(b"\n".join(map(orjson.dumps, part)))
            start_time = time.process_time()
            b"\n".join(map(orjson.dumps, score_file(path)))
    return len(part) / (time.process_time() - start_time)


def compare_rates(lang: str, rows: list[dict]) -> None:
    scorer, baseline = CommentScorer(), SentenceTransformer(BASELINES[lang], device="cpu")
    rate = measure_rate(lambda path: [result.to_dict() for result in scorer.score_many(path, workers=1)], rows)
    baseline_rate = measure_rate(lambda path: score_with_baseline(baseline, path), rows)
    print(f"| {lang} | {rate:,.0f} | {baseline_rate:,.0f} | {rate / baseline_rate:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--rows", type=int, default=1800)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print("| comments a second | incong | MiniLM | ratio |\n|---|---:|---:|---:|")
    for lang in BASELINES:
        compare_rates(lang, load_threads(arguments.data_directory, lang, arguments.rows))


if __name__ == "__main__":
    main()
