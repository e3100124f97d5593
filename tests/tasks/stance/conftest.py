import csv
import random

import pytest
from corpus import create_corpus

_LEADS = {"agree": "Officials confirmed {}.", "disagree": "It is a hoax that {}.", "discuss": "Reportedly {}."}


def _create_stance_rows(count, seed=0, lang="en"):
    """Return each invented story under its own headline, with a lead that takes a side, and under two others."""
    rng, articles, rows = random.Random(seed), create_corpus(lang, count, seed), []
    for index, article in enumerate(articles):
        stance = rng.choice(list(_LEADS))
        body = f"{_LEADS[stance].format(article['headline'].lower())}\n\n{article['body']}"
        rows.append({"headline": article["headline"], "body": body, "stance": stance})
        rows += [
            {"headline": articles[index - step]["headline"], "body": body, "stance": "unrelated"} for step in (1, 2)
        ]
    return rows


@pytest.fixture(scope="session")
def create_stance_rows():
    return _create_stance_rows


@pytest.fixture(scope="session")
def write_fnc_files():
    """Writes rows as the challenge's two files, and returns their paths."""

    def write_files(directory, rows, encoding="utf-8"):
        ids = {body: index for index, body in enumerate(dict.fromkeys(row["body"] for row in rows))}
        tables = {
            "stances.csv": [
                ("Headline", "Body ID", "Stance"),
                *((row["headline"], ids[row["body"]], row["stance"]) for row in rows),
            ],
            "bodies.csv": [("Body ID", "articleBody"), *((index, body) for body, index in ids.items())],
        }
        for name, table in tables.items():
            with (directory / name).open("w", encoding=encoding, newline="") as file:
                csv.writer(file).writerows(table)
        return [directory / name for name in tables]

    return write_files
