"""The training corpus of a language, with the model-written headlines in `rewrites/` as labelled rows."""

import gzip
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from incong.generation.article_store import hash_text
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES, Row
from incong.results import Failure

REPEATS = 4
"""There are few of them, and they are closer to real false headlines than the generator's edits are."""


def list_news_files(data: Path, lang: str) -> list[Path]:
    return sorted((data / "news" / lang).glob("*.jsonl.gz"))


def read_corpus_rows(data: Path, lang: str) -> Iterator[Row]:
    return (row for row in read_rows(list_news_files(data, lang), ARTICLES) if not isinstance(row, Failure))


def read_rewritten_rows(data: Path, lang: str) -> Iterator[Row]:
    """Yield each written headline over its story. A quarter of the stories are for validation."""
    rewrites = defaultdict(list)
    with gzip.open(Path(__file__).parent / "rewrites" / f"{lang}.tsv.gz", "rt", encoding="utf-8") as lines:
        for line in lines:
            story, kind, headline = line.rstrip("\n").split("\t")
            rewrites[int(story, 16)].append((kind, headline))
    for row in read_corpus_rows(data, lang):
        story = hash_text(row["headline"])
        for kind, headline in rewrites.pop(story, ()):
            split = "train" if story % 4 else "validation"
            yield {**row, "headline": headline, "kind": kind, "label": int(kind != "faithful"), "split": split}


def read_training_rows(data: Path, lang: str) -> Iterator[Row]:
    yield from read_corpus_rows(data, lang)
    for row in read_rewritten_rows(data, lang):
        yield from [row] * (REPEATS if row["split"] == "train" else 1)
