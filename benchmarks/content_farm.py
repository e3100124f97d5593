"""Chen et al. (2022) ablation: python benchmarks/content_farm.py DATA_DIRECTORY OUTPUT_DIRECTORY

rjieba replaces CKIP, NTUSD replaces ANTUSD, and word2vec on the training headlines replaces Wikipedia vectors.
"""

import argparse
from pathlib import Path
from statistics import fmean

import incong
from incong.features.embeddings import train_word2vec
from incong.plugins.registry import get_registry
from incong.preprocessing.rows import iter_valid_items
from incong.preprocessing.vocabulary import count_words
from incong.readers.reader import read_rows
from incong.tasks.style.scorer import HEADLINES

VARIANTS = {
    "words": {"features": ""},
    "words, POS": {"features": "pos"},
    "words, POS, sentiment": {},
    "the same, tanh": {"activation": "tanh"},
    "the same, ReLU": {"activation": "relu"},
}
TEST_METRICS = {"zh-farm": "accuracy", "zh-farm-unseen-outlets": "auroc"}


def write_vectors(training_path: Path, path: Path) -> None:
    """Train word vectors on `training_path` and write them to `path`, so that all variants share them."""
    chinese = get_registry().get_language("zh")
    rows = iter_valid_items(read_rows([training_path], HEADLINES), dict)
    texts = [chinese.tokens(row["headline"].lower()) for row in rows]
    counts = count_words(texts, min_count=2)
    vectors = train_word2vec(counts, texts, 400)
    path.write_text(
        "".join(f"{word} {' '.join(f'{x:.3f}' for x in vector.tolist())}\n" for word, vector in vectors.items()),
        "utf-8",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--epochs", type=int, default=5)
    arguments = parser.parse_args()
    arguments.output_directory.mkdir(parents=True, exist_ok=True)
    training_path, vectors_path = (
        arguments.data_directory / "headlines/zh-farm-train.jsonl.gz",
        arguments.output_directory / "headlines.txt",
    )
    if not vectors_path.exists():
        write_vectors(training_path, vectors_path)
    shared_settings = {
        "tokenizer": "jieba",
        "embeddings": str(vectors_path),
        "sentiment.lexicon": str(arguments.data_directory / "lexicons/ntusd"),
    }
    print("| inputs | zh-farm accuracy | unseen outlets AUROC |\n|---|---:|---:|")
    for index, (name, settings) in enumerate(VARIANTS.items()):
        model_directories = [arguments.output_directory / f"{index}-{seed}" for seed in range(arguments.seeds)]
        for seed, model_directory in enumerate(model_directories):
            if not model_directory.exists():
                incong.train(
                    training_path,
                    "zh",
                    model_directory,
                    arch="content-farm",
                    config=shared_settings | settings,
                    seed=seed,
                    epochs=arguments.epochs,
                )
        means = []
        for test, metric in TEST_METRICS.items():
            evaluation = incong.evaluate(
                arguments.data_directory / f"headlines/{test}-test.jsonl.gz", model_directories, lang="zh", resamples=1
            )
            means.append(f"{fmean(model.figures[metric] for model in evaluation.models):.3f}")
        print(f"| {name} | {' | '.join(means)} |", flush=True)


if __name__ == "__main__":
    main()
