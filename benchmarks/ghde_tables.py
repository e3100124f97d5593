"""Tables 3 and 4 of the GHDE paper, rerun on a small budget: trained on DATA/news, measured on DATA/bench.

Usage: python benchmarks/ghde_tables.py DATA WORK [--lang zh] [--only RUN...]

Each run's model and metrics are cached in WORK, and a finished run is not repeated. Times are CPU seconds, so run it
with OMP_NUM_THREADS=1.
"""

import argparse
import json
import time
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

from gensim.models import KeyedVectors

import incong
from incong.config import Settings
from incong.features.embeddings import train_word2vec
from incong.models.ghde.text_encoding import TextEncoder
from incong.models.storage import read_metadata
from incong.preprocessing.articles import iter_valid_articles
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES

KINDS = ("similar", "random")
# One short epoch does not recover from the paper's initial learning rate.
SHORT_RUN_SETTINGS = {"articles": 16_000, "epochs": 1, "learning_rate": 0.0002}
BERT_RUN_SETTINGS = {"sampling": "mixed", "test_articles": 100}
ABLATIONS = {
    "article": {"edge_loss": 0},
    "paragraph": {"supervision": "paragraph", "edge_loss": 0},
    "paragraph-edge": {"supervision": "paragraph"},
    "neighbour": {"supervision": "paragraph", "edges": "neighbour"},
    "all-pairs": {"supervision": "paragraph", "edges": "all"},
}
RUNS: dict[str, dict[str, Any]] = {
    "ghde-long": {"arch": "ghde", "sampling": "random", "per_article": 3, "epochs": 2, "decay_every": 1},
    **{
        f"{arch}-{kind}": {**SHORT_RUN_SETTINGS, "arch": arch, "sampling": kind}
        for arch in ("ghde", "ahde")
        for kind in KINDS
    },
    **{f"xgb-{kind}": {"articles": 16_000, "arch": "xgb", "sampling": kind} for kind in KINDS},
    **{
        f"ablation-{name}": {**SHORT_RUN_SETTINGS, "arch": "ghde", "sampling": "random", **options}
        for name, options in ABLATIONS.items()
    },
    "ghde-untrained": {**SHORT_RUN_SETTINGS, "arch": "ghde", "sampling": "mixed", "epochs": 0},
    "bde": {**BERT_RUN_SETTINGS, "articles": 200, "arch": "bde"},
    "bert-nsp": {**BERT_RUN_SETTINGS, "articles": 200, "arch": "bert-nsp"},
    "match": {
        "articles": 16_000,
        "arch": "match",
        "sampling": "mixed",
        "per_article": 1,
        "varied": False,
        "start": "scratch",
    },
    "shipped": {"sampling": "mixed"},
}


def write_shared_vectors(rows: list[Any], lang: str, path: Path) -> Path:
    """Train word2vec on `rows` once, as a substitute for GloVe in every run, and return `path`."""
    if not path.exists():
        articles = (article for _, article in iter_valid_articles(rows, lang, None))
        vectors_by_word = train_word2vec(*TextEncoder(Settings(lang)).fit_vocabulary(articles, min_count=8))
        vectors = KeyedVectors(300)
        vectors.add_vectors(list(vectors_by_word), list(vectors_by_word.values()))
        vectors.save_word2vec_format(str(path), binary=True)
    return path


def run_experiment(name: str, rows: list[Any], data: Path, work: Path, lang: str) -> dict[str, Any]:
    settings = RUNS[name].copy()
    article_count, test_count = settings.pop("articles", len(rows)), settings.pop("test_articles", None)
    if settings.get("arch") in ("ghde", "ahde"):
        settings |= {"embeddings": write_shared_vectors(rows, lang, work / "vectors.bin"), "word_weights": "rarity"}
    start_time, model, result = time.process_time(), lang, {}
    if "arch" in settings:
        model = incong.train(
            Random(0).sample(rows, min(article_count, len(rows))), lang, work / name, force=True, **settings
        )
        result = {"examples": read_metadata(model).data["train"], "seconds": round(time.process_time() - start_time)}
    kinds = KINDS if settings["sampling"] == "mixed" else (settings["sampling"],)
    bench = (row for row in read_rows([data / "bench" / f"{lang}.jsonl.gz"], ARTICLES) if row["kind"] != "headline")
    test = [row for row in islice(bench, test_count and 3 * test_count) if row["kind"] in ("intact", *kinds)]
    (evaluation,) = incong.evaluate(test, model, lang=lang, threshold=0.5).models
    for kind in kinds:
        accuracy = (evaluation.figures[f"{kind}_recall"] + 1 - evaluation.figures["false_alarms"]) / 2
        result[kind] = [accuracy, evaluation.figures[f"{kind}_auroc"], *evaluation.intervals[f"{kind}_auroc"]]
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--lang", default="zh")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=RUNS, metavar="RUN")
    arguments = parser.parse_args()
    work = arguments.work / arguments.lang
    work.mkdir(parents=True, exist_ok=True)
    rows = [row for row in read_rows([arguments.data / "news" / arguments.lang], ARTICLES) if isinstance(row, dict)]
    print("| run | examples | CPU s | similar: accuracy | AUROC | random: accuracy | AUROC |\n" + "|---" * 7 + "|")
    for name in arguments.only:
        if not (result_path := work / f"{name}.json").exists():
            result_path.write_text(json.dumps(run_experiment(name, rows, arguments.data, work, arguments.lang)))
        result = json.loads(result_path.read_text())
        cells = (
            "{:.3f} | {:.3f} [{:.3f}, {:.3f}]".format(*result[kind]) if kind in result else " | " for kind in KINDS
        )
        print(
            f"| {name} | {result.get('examples', '')} | {result.get('seconds', '')} | {' | '.join(cells)} |", flush=True
        )


if __name__ == "__main__":
    main()
