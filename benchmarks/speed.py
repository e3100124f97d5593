"""Time every job through every interface, on one item, a usual batch and ten times that, with peers in the same run.

Timings are wall-clock, on distinct articles from DATA_DIRECTORY/news. The command line includes its start-up. The API
and the server have the model loaded, and receive rows that they have not seen. Peers use all cores.
"""

import argparse
import gzip
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import batched, islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import orjson
from server import serving, time_request

import incong
from incong.items import Article
from incong.plugins.registry import get_registry
from incong.plugins.specs import BundledModel
from incong.preprocessing.articles import iter_valid_articles
from incong.preprocessing.story import find_story
from incong.tasks import get_task
from incong.verifier.evidence import StoryIndex
from incong.verifier.pairs import build_claim_pair, split_claims

type Rows = list[dict[str, Any]]
type Timer = Callable[[Rows], float]
"""Runs a job on some rows, and returns the elapsed seconds."""

LANGUAGES = ("en", "bn", "zh")
INTERFACES = ("cli", "api", "http")
SIZES = ("one", "usual", "tenfold")
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENTAILMENT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
COMMENTS_PER_POST = 50
ENTAILMENT_BATCH_SIZE = 8


@dataclass(frozen=True)
class Job:
    command: str
    usual_size: int
    task: str | None = None
    """The scoring task, or None for a job that writes a directory."""
    mode: str | None = None
    """A boolean option of the scorer, which is also a flag of the command and of `serve`."""

    @property
    def flags(self) -> list[str]:
        return [f"--{self.mode}"] if self.mode else []


JOBS = {
    "fast": Job("check", 500, "incongruence", "fast"),
    "check": Job("check", 30, "incongruence"),
    "deep": Job("check", 5, "incongruence", "deep"),
    "stance": Job("stance", 30, "stance"),
    "style": Job("style", 500, "style"),
    "comments": Job("comments", 500, "comments"),
    "generate": Job("generate", 500),
    "train": Job("train", 200),
}


@cache
def read_corpus_lines(data_directory: Path, lang: str) -> list[bytes]:
    lines = []
    for path in sorted((data_directory / "news" / lang).glob("*.jsonl.gz")):
        with gzip.open(path) as file:
            lines += file
    return lines


def sample_articles(data_directory: Path, lang: str, count: int, seed: str) -> Rows:
    lines = read_corpus_lines(data_directory, lang)
    if count > len(lines):
        sys.exit(f"{count:,} articles are needed, but {data_directory}/news/{lang} has {len(lines):,}. Lower --scale.")
    rows = map(orjson.loads, Random(seed).sample(lines, count))
    return [{"headline": row["headline"], "body": row["body"]} for row in rows]


def convert_rows(job: Job, articles: Rows) -> Rows:
    """Convert `articles` to the input of `job`. Other articles' headlines stand in for comments."""
    if job.task == "comments":
        return [
            {"post_title": thread[0]["headline"], "post_body": thread[0]["body"], "comment": row["headline"]}
            for thread in batched(articles, COMMENTS_PER_POST)
            for row in thread
        ]
    return [{"headline": row["headline"]} for row in articles] if job.task == "style" else articles


def measure_seconds(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def time_command(job: Job, lang: str, rows: Rows, directory: Path) -> float:
    input_path = directory / "rows.jsonl"
    input_path.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))
    flags = ["--format", "jsonl", *job.flags] if job.task else ["-o", str(directory / "output"), "--force"]
    command = [sys.executable, "-m", "incong", job.command, str(input_path), "--lang", lang, *flags]
    with (directory / "stdout").open("w+b") as stdout:
        start_time = time.perf_counter()
        process = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)
        seconds = time.perf_counter() - start_time
        stdout.seek(0)
        # A scoring command also exits with a non-zero status for a flagged or invalid row.
        if sum(1 for _ in stdout) != len(rows) if job.task else process.returncode:
            sys.exit(f"incong {job.command} failed:\n{process.stderr}")
    return seconds


@contextmanager
def open_timer(job: Job, interface: str, lang: str, warm_up_rows: Rows) -> Iterator[Timer]:
    """Yield a timer for `job` in `lang` through `interface`, after loading any model by scoring `warm_up_rows`."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory()))
        if interface == "cli":
            yield lambda rows: time_command(job, lang, rows, directory)
        elif not job.task:
            function = getattr(incong, job.command)
            yield lambda rows: measure_seconds(lambda: function(rows, lang, directory / "output", force=True))
        elif interface == "api":
            scorer = get_task(job.task).scorer(lang=lang, **({job.mode: True} if job.mode else {}))
            scorer.score_batch(warm_up_rows)
            yield lambda rows: measure_seconds(lambda: list(scorer.score_many(rows)))
        else:
            _, port = stack.enter_context(serving("--max-mb", "128", *job.flags))
            path = f"/api/{job.command}"

            def time_rows(rows: Rows) -> float:
                return time_request(port, path, [row | {"lang": lang} for row in rows])

            time_rows(warm_up_rows)
            yield time_rows


def measure_job(name: str, lang: str, arguments: argparse.Namespace) -> dict[str, float]:
    """Print a table row for each interface of the job `name`, and return each one's rate at the largest size."""
    job, rates = JOBS[name], {}
    usual_size = max(2, round(job.usual_size * arguments.scale))
    all_counts = dict(zip(SIZES, (1, usual_size, 10 * usual_size), strict=True))
    counts = {size: count for size, count in all_counts.items() if size in arguments.sizes and (job.task or count > 1)}
    articles = iter(sample_articles(arguments.data_directory, lang, 1 + sum(counts.values()), name))
    warm_up_rows = convert_rows(job, [next(articles)])
    inputs = {size: convert_rows(job, list(islice(articles, count))) for size, count in counts.items()}
    for interface in arguments.interfaces:
        if not inputs or (interface == "http" and not job.task):
            continue
        with open_timer(job, interface, lang, warm_up_rows) as time_rows:
            seconds = {size: time_rows(rows) for size, rows in inputs.items()}
        cells = {size: f"{counts[size] / value:,.1f}" for size, value in seconds.items()}
        cells["one"] = f"{1000 * seconds['one']:,.0f}" if "one" in seconds else ""
        print_row(name, lang, interface, usual_size, *(cells.get(size, "") for size in SIZES))
        largest_size = max(counts, key=counts.__getitem__)
        rates[interface] = counts[largest_size] / seconds[largest_size]
        if interface == "cli" and "one" in seconds and seconds[largest_size] > 1.5 * seconds["one"]:
            rates["cli less start-up"] = (counts[largest_size] - 1) / (seconds[largest_size] - seconds["one"])
    return rates


def load_stories(data_directory: Path, lang: str, count: int) -> list[Article]:
    """Return the text that incong's models read in a sample of `count` articles."""
    articles = iter_valid_articles(sample_articles(data_directory, lang, count, "peers"), lang)
    stories = (find_story(article, get_registry().get_language(lang)) for _, article in articles)
    return [story.article for story in stories if story.status == "ok"]


def time_encoder(model_name: str, stories: list[Article]) -> float:
    """Return the seconds that sentence-transformers takes to embed the headlines and paragraphs of `stories`."""
    from sentence_transformers import SentenceTransformer

    texts = [text for story in stories for text in (story.headline, *story.paragraphs)]
    encoder = SentenceTransformer(model_name, device="cpu")
    encoder.encode(texts[:8])
    return measure_seconds(lambda: encoder.encode(texts))


def time_entailment_model(model_name: str, stories: list[Article]) -> float:
    """Return the seconds that transformers takes to classify the verifier's claim pairs for `stories`."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    pairs = []
    for story in stories:
        index = StoryIndex(story.paragraphs, get_registry().get_language(story.lang))
        pairs += [build_claim_pair(claim, index).pair for claim in split_claims(story.headline, index.language)]
    # Sorting by length minimises padding. Some checkpoints store float16, which is slow on a CPU.
    texts = sorted(((pair.premise, pair.hypothesis) for pair in pairs), key=lambda texts: len(texts[0]))
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModelForSequenceClassification.from_pretrained(model_name, dtype=torch.float32).eval()

    @torch.inference_mode()
    def classify_pairs(text_pairs: list[tuple[str, str]]) -> None:
        for batch in batched(text_pairs, ENTAILMENT_BATCH_SIZE):
            model(**tokenizer(list(batch), padding=True, truncation=True, max_length=512, return_tensors="pt"))

    classify_pairs(texts[:1])
    return measure_seconds(lambda: classify_pairs(texts))


def compare_with_peers(rates: dict[tuple[str, str], dict[str, float]], arguments: argparse.Namespace) -> None:
    import torch

    torch.set_num_threads(os.process_cpu_count() or 1)
    print("\n| job | language | peer | peer, articles a second | ratio at the largest size |\n|---|---|---|--:|---|")
    for (name, lang), job_rates in rates.items():
        stories = load_stories(arguments.data_directory, lang, arguments.peer_articles)
        if name == "fast":
            model_name = ENGLISH_ENCODER if lang == "en" else MULTILINGUAL_ENCODER
            peer_rate = len(stories) / time_encoder(model_name, stories)
        else:
            model_name = arguments.entailment_model
            peer_rate = len(stories) / time_entailment_model(model_name, stories)
        ratios = ", ".join(f"{interface} {rate / peer_rate:,.1f}" for interface, rate in job_rates.items())
        print_row(name, lang, model_name, f"{peer_rate:,.2f}", ratios)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path, metavar="DATA_DIRECTORY")
    for flag, choices in (("--jobs", JOBS), ("--langs", LANGUAGES), ("--interfaces", INTERFACES), ("--sizes", SIZES)):
        parser.add_argument(flag, nargs="+", choices=choices, default=list(choices), help="default: all")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every job's usual batch size")
    parser.add_argument("--peer-articles", type=int, default=60, help="the peers' sample size; 0 skips them")
    parser.add_argument("--entailment-model", default=ENTAILMENT_MODEL, help="the peer of the default check")
    return parser.parse_args()


def main() -> None:
    arguments, rates = parse_arguments(), {}
    print_row("job", "language", "interface", "usual batch", "one, ms", "usual, rows a second", "ten times")
    print("|---|---|---|--:|--:|--:|--:|")
    # Training and the peers come last, because torch's threads stop the API from forking its workers.
    for name, job in JOBS.items():
        for lang in arguments.langs if name in arguments.jobs else ():
            if not job.task or get_registry().find_all(BundledModel, task=job.task, lang=lang, default=True):
                rates[name, lang] = measure_job(name, lang, arguments)
    rates = {key: job_rates for key, job_rates in rates.items() if key[0] in ("fast", "check")}
    if rates and arguments.peer_articles:
        compare_with_peers(rates, arguments)


if __name__ == "__main__":
    main()
