"""Rebuild the shipped comment models: python scripts/build_comments.py DATA_DIRECTORY [en] [bn] [zh]"""

import csv
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import incong
from incong.models.storage import read_metadata, write_metadata
from incong.plugins.registry import get_registry
from incong.readers.comment_exports.schema import COMMENTS
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES, Row

SCRIPTS_DIRECTORY = Path(__file__).parent
SETTINGS = {
    "en": {"terms": 42_000, "vector_terms": 23_000, "dimensions": 96, "subwords": False},
    "bn": {"terms": 60_000, "vector_terms": 32_000, "dimensions": 96},
    "zh": {"terms": 62_000, "vector_terms": 25_000, "dimensions": 96},
}
ENCODER_SOURCE = {"sentence encoder": "minishlab/potion-base-32M and potion-multilingual-128M (MIT)"}
SOURCES = {
    "en": {
        "news": "AllSides (Baly et al., 2020), CNN Lite, Reuters-21578, Wikinews (CC BY 2.5)",
        "comments": "SemEval-2016 Task 3 (research use), without those that its crowd workers labelled Bad; "
        "the relevant YouTube comments of Mozzer2310/COMP34812-Spam-Detection",
    },
    "bn": {"news": "Daily Inqilab, Prothom Alo and other outlets, from public GitHub corpora"},
    "zh": {
        "news": "CNA, Zaobao, VOA, RFI, Reuters (zhouxiang93123/waimei), RTHK (agorahub/news0), Taiwan 2024",
        "comments": "PTT threads from 0archive",
    },
}
THREAD_FILES = {"en": ("en-semeval-forum", "en-youtube-train"), "bn": (), "zh": ("zh-ptt",)}
SINGLE_TOPIC_CORPORA = ("reuters1987", "taiwan_2024")
"""Only a third of each is used."""


def read_news(data_directory: Path, lang: str) -> tuple[list[Row], list[Row]]:
    """Return the training articles, and the held-out articles with their model-written comments."""
    with (SCRIPTS_DIRECTORY / f"data/{lang}_comments.tsv").open(encoding="utf-8") as file:
        comments = {int(row["headline_crc32"]): row["comment"] for row in csv.DictReader(file, delimiter="\t")}
    articles, held_out = [], {}
    max_characters = 10 * get_registry().get_language(lang).paragraph_length
    for path in sorted((data_directory / "news" / lang).iterdir()):
        for index, row in enumerate(row for row in read_rows([path], ARTICLES) if isinstance(row, dict)):
            post = {"post_title": row["headline"], "post_body": row["body"], "comment": ""}
            if (key := crc32(row["headline"].encode())) in comments:
                held_out[key] = post | {"comment": comments[key]}
            elif index % 3 == 0 or not path.name.startswith(SINGLE_TOPIC_CORPORA):
                articles.append(post | {"post_body": row["body"][:max_characters]})
    return articles, list(held_out.values())


def read_relevant_comments(data_directory: Path, lang: str) -> Iterator[Row]:
    for name in THREAD_FILES[lang]:
        for row in read_rows([data_directory / f"comments/{name}.jsonl.gz"], COMMENTS):
            if isinstance(row, dict) and row.pop("label", None) not in ("Bad", 1):
                yield row


def evaluate_held_out(model_directory: Path, rows: list[Row]) -> dict[str, float]:
    """Score each comment of `rows` alone, under its own article and under ten others."""
    pairs = [
        rows[(index + offset) % len(rows)] | {"comment": row["comment"], "label": int(offset > 0), "post_id": index}
        for offset in range(11)
        for index, row in enumerate(rows)
    ]
    metrics = incong.evaluate(pairs, model_directory, resamples=1).models[0].figures
    return {f"model_written_{name}": round(metrics[name], 4) for name in ("auroc", "recall", "false_alarms")}


def build_model(data_directory: Path, lang: str) -> None:
    directory = SCRIPTS_DIRECTORY.parent / "plugins" / lang / f"incong_{lang}" / "models" / "comments"
    articles, held_out = read_news(data_directory, lang)
    rows = [*articles, *read_relevant_comments(data_directory, lang)]
    incong.train(rows, lang, directory, task="comments", name=f"comments-{lang}", force=True, config=SETTINGS[lang])
    metadata = read_metadata(directory)
    metadata.figures |= evaluate_held_out(directory, held_out)
    write_metadata(replace(metadata, data=metadata.data | {"sources": SOURCES[lang] | ENCODER_SOURCE}), directory)
    print(lang, metadata.figures)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for code in sys.argv[2:] or SETTINGS:
        build_model(Path(sys.argv[1]), code)
