"""The shipped incongruence models on the frozen test sets, and a model on outlets that it never saw.

python benchmarks/accuracy.py DATA [shipped|fast|baseline|outlets]
"""

import gzip
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import orjson
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

import incong
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES

LANGUAGES = ("en", "bn", "zh")
REPORTED_METRICS = ("auroc", "recall", "false_alarms", "random_recall", "similar_paragraph_auroc")
BYLINE, CAPTION = "লিখেছেন শালুকপুর সংবাদদাতা", "নদীর পাড়ে জড়ো হওয়া মানুষ। ছবি: সংগৃহীত"
FOOTER = "দিনের সব খবর সবার আগে পেতে আমাদের ফেসবুক পেজে যুক্ত থাকুন"


def print_metrics(path: Path, lang: str, fast: bool = False) -> None:
    metrics = incong.evaluate(path, lang, fast=fast, resamples=0).models[0].figures
    kinds = [name for name in metrics if name.endswith("_auroc") and "paragraph" not in name]
    print(
        path.name.split(".")[0],
        *(f"{name}={metrics[name]:.3f}" for name in (*REPORTED_METRICS, *kinds) if name in metrics),
    )


def measure_shipped(data: Path, fast: bool = False) -> None:
    for lang in LANGUAGES:
        for path in sorted(data.glob(f"bench/{lang}*.jsonl.gz")):
            if not any(name in path.name for name in ("comments", "youtube")):
                print_metrics(path, lang, fast)


def measure_baseline(data: Path) -> None:
    """TF-IDF cosine of the headline with the worst, mean or best paragraph, whichever wins on that kind."""
    for lang in LANGUAGES:
        with gzip.open(data / f"bench/{lang}.jsonl.gz") as lines:
            rows = list(map(orjson.loads, lines))
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 2) if lang == "zh" else (4, 4))
        vectorizer.fit({text for row in rows for text in row["paragraphs"]})
        graphs = (vectorizer.transform([row["headline"], *row["paragraphs"]]) for row in rows)
        cosines = [(graph[1:] @ graph[0].T).toarray() for graph in graphs]
        scores = -np.array([(values.min(), values.mean(), values.max()) for values in cosines])
        kinds = np.array([row["kind"] for row in rows])
        for kind in ("random", "similar", "headline"):
            used = np.isin(kinds, ("intact", kind))
            print(lang, kind, f"{max(roc_auc_score(kinds[used] == kind, values) for values in scores[used].T):.3f}")


def measure_outlets(data: Path) -> None:
    """From scratch, since the shipped network has seen every outlet."""
    news = data / "news/bn"
    with tempfile.TemporaryDirectory() as scratch:
        files = [news / "inqilab.jsonl.gz", news / "prothomalo.jsonl.gz"]
        checker = incong.load(incong.train(files, "bn", Path(scratch, "model"), start="scratch", learning_rate=0.004))
    unseen = [row for row in read_rows([news / "other_outlets.jsonl.gz"], ARTICLES) if isinstance(row, dict)]
    as_scraped = [result for result in checker.check_many(unseen) if not isinstance(result, incong.Failure)]
    with_boilerplate = checker.check_many(
        {"headline": result.headline, "paragraphs": [BYLINE, first, CAPTION, *rest, FOOTER]}
        for result in as_scraped
        for first, *rest in [[paragraph.text for paragraph in result.paragraphs]]
    )
    for name, results in (("as scraped", as_scraped), ("with a byline, caption and footer", with_boilerplate)):
        flagged = np.mean([result.incongruent for result in results])
        print(f"{len(as_scraped):,} articles of unseen outlets, {name}: {flagged:.1%} flagged")


if __name__ == "__main__":
    parts = {
        "shipped": measure_shipped,
        "fast": partial(measure_shipped, fast=True),
        "baseline": measure_baseline,
        "outlets": measure_outlets,
    }
    for name in sys.argv[2:] or parts:
        parts[name](Path(sys.argv[1]))
