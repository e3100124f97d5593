"""Small synthetic input files, under the names that the documentation uses."""

import csv
import gzip
import json
import shutil

from corpus import create_corpus
from docs.code_blocks import REPOSITORY_ROOT

_STANCE_LEADS = {"agree": "Officials confirmed {}.", "disagree": "It is a hoax that {}.", "discuss": "Reportedly {}."}
_VIDEO_COMMENTS = ("Those fares are too high for commuters", "Check out my channel")


def write_input_files(directory):
    """Write every input file to `directory`. All are in Bangla, except those for English-only examples."""
    shutil.copytree(REPOSITORY_ROOT / "examples", directory / "examples")
    news, test_rows = _create_articles("bn", 60), _create_labelled_articles(6)
    train_stances, train_bodies = _create_fnc_tables(36)
    test_stances, test_bodies = _create_fnc_tables(3)
    rows_by_name = {
        "articles.csv": _create_articles("en", 2),
        "today.csv": news[:2],
        "archive/2024.jsonl": news[:32],
        "news/2024.jsonl.gz": news,
        "labelled.csv": _create_labelled_articles(200),
        "test.jsonl": test_rows,
        "headlines.csv": [
            {"headline": "অবিশ্বাস্য " * (index % 2) + row["headline"], "label": index % 2}
            for index, row in enumerate(_create_articles("bn", 100))
        ],
        "train_stances.csv": train_stances,
        "train_bodies.csv": train_bodies,
        "test_stances.csv": test_stances,
        "test_bodies.csv": test_bodies,
        "DATA/news/bn/2024.jsonl.gz": news,
        "DATA/bench/bn.jsonl.gz": test_rows,
        "DATA/bench/bn-comments.jsonl.gz": [
            {"post_title": row["headline"], "comment": row["body"].split("\n\n")[0], "label": row["label"]}
            for row in test_rows
        ],
    }
    for name, rows in rows_by_name.items():
        _write_rows(directory / name, rows)
    (directory / "today.txt").write_text("".join(row["headline"] + "\n" for row in news[:2]), encoding="utf-8")
    comments = [{"id": str(index), "parent": "root", "text": text} for index, text in enumerate(_VIDEO_COMMENTS)]
    video = {"id": "ferry", "title": "Ferry fares to double in May", "extractor": "youtube", "comments": comments}
    (directory / "video.info.json").write_text(json.dumps(video))


def _create_articles(lang, count, seed=0):
    """Return `count` articles of three paragraphs, since training time grows with article length."""
    return [row | {"body": "\n\n".join(row["body"].split("\n\n")[:3])} for row in create_corpus(lang, count, seed)]


def _create_labelled_articles(count):
    """Return `count` Bangla articles. Every second one has the headline of another article, and label 1."""
    articles, donors = _create_articles("bn", count, seed=1), create_corpus("bn", count, seed=2)
    return [
        article | {"headline": (donors[index] if index % 2 else article)["headline"], "label": index % 2}
        for index, article in enumerate(articles)
    ]


def _create_fnc_tables(body_count):
    """Return the stances and bodies tables of an FNC-1 pair, with one related and one unrelated headline per body."""
    articles, stances, bodies = _create_articles("en", body_count), [], []
    for index, article in enumerate(articles):
        stance, lead = list(_STANCE_LEADS.items())[index % 3]
        bodies.append({"Body ID": index, "articleBody": f"{lead.format(article['headline'])}\n\n{article['body']}"})
        stances.append({"Headline": article["headline"], "Body ID": index, "Stance": stance})
        stances.append({"Headline": articles[index - 1]["headline"], "Body ID": index, "Stance": "unrelated"})
    return stances, bodies


def _write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
