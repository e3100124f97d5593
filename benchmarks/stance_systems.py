"""Train each stance system once, and print its metrics: python benchmarks/stance_systems.py DATA WORK [NAME...]

DATA holds news/en/ and stance/fnc1/. Models are cached in WORK, and an existing one is not trained again.
"""

import argparse
import time
from pathlib import Path

import incong
from incong.features.embeddings import train_word2vec
from incong.models.storage import read_metadata
from incong.plugins.registry import get_registry
from incong.preprocessing.vocabulary import count_words, get_lookup_key
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES

_SVM_SETTINGS = {"embeddings": "news", "max_pairs": 8000}
_LSTM_SETTINGS = {"embeddings": "news", "max_pairs": 15_000, "epochs": 2}
SYSTEMS = {
    "fnc-baseline": {"arch": "fnc-baseline"},
    "ucl": {"arch": "ucl"},
    "ucl-ensemble": {"arch": "ucl-ensemble"},
    "eigenvector": {"arch": "eigenvector", **_SVM_SETTINGS},
    "best-sentences": {"arch": "best-sentences", **_SVM_SETTINGS},
    "mixed-vectors": {"arch": "mixed-vectors", **_SVM_SETTINGS},
    "mixed-vectors-knn": {"arch": "mixed-vectors", "classifier": "knn", **_SVM_SETTINGS},
    "bilstm": {"arch": "bilstm", **_LSTM_SETTINGS},
    "conditional-lstm": {"arch": "conditional-lstm", "substitutions": 1, **_LSTM_SETTINGS},
}
_MAX_BODY_CHARACTERS = 1500
"""Each article is truncated for word2vec, so that the same training time covers more stories."""


def write_vectors(news: Path, path: Path) -> None:
    """Train word2vec on `news` and write it to `path`, in place of Godden et al.'s Google News vectors."""
    english = get_registry().get_language("en")
    rows = (row for row in read_rows([news], ARTICLES) if isinstance(row, dict))
    token_lists = (english.tokens(f"{row['headline']} {row['body'][:_MAX_BODY_CHARACTERS]}") for row in rows)
    texts = [[get_lookup_key(english, token) for token in tokens if token[0].isalnum()] for tokens in token_lists]
    counts = count_words(texts, min_count=3)
    lines = (
        " ".join([word, *(f"{x:.3f}" for x in vector)]) for word, vector in train_word2vec(counts, texts, 100).items()
    )
    path.write_text("\n".join(lines), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("names", nargs="*", default=list(SYSTEMS))
    arguments = parser.parse_args()
    fnc, vectors = arguments.data / "stance/fnc1", arguments.work / "news-vectors.txt"
    arguments.work.mkdir(parents=True, exist_ok=True)
    print("| system | validation FNC | test FNC | test macro-F1 | CPU seconds |\n|---|---:|---:|---:|---:|")
    for name in arguments.names:
        settings, model_directory = dict(SYSTEMS[name]), arguments.work / name
        if "embeddings" in settings:
            settings["embeddings"] = str(vectors)
            if not vectors.exists():
                write_vectors(arguments.data / "news/en", vectors)
        start_time = time.process_time()
        if not model_directory.exists():
            incong.train(fnc / "train_stances.csv", "en", model_directory, bodies=fnc / "train_bodies.csv", **settings)
        stances, bodies = fnc / "competition_test_stances.csv", fnc / "competition_test_bodies.csv"
        test = incong.evaluate(stances, model_directory, bodies=bodies, resamples=0).models[0].figures
        validation = read_metadata(model_directory).figures
        scores = f"{validation['fnc_score']:.1%} | {test['fnc_score']:.1%} | {test['macro_f1']:.3f}"
        print(f"| {name} | {scores} | {time.process_time() - start_time:.0f} |", flush=True)


if __name__ == "__main__":
    main()
