"""Rebuild the spam text classifier: python scripts/build_spam_classifier.py DATA_DIRECTORY

It is a logistic regression on the sentence encoder's tokens and vectors. The data are the YouTube Spam Collection, the
model-written comments in data/spam_comments.tsv and, as negatives, real comments and news sentences.
"""

import csv
import gzip
import random
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
from safetensors.numpy import save_file
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from incong.features.sentence_encoder import load_sentence_encoder
from incong.features.tokens import lengths_to_offsets
from incong.models.comments.text_normalization import normalize_any_language
from incong.plugins.registry import get_registry
from incong.tasks.comments.markup import find_links, strip_markup
from incong.tasks.comments.spam import CLASSIFIER_PATH, LENGTH_OFFSET, NORM_OFFSET

WRITTEN_WEIGHT = 8
MAX_NEGATIVES_PER_SOURCE = 4000
ALPHA = 0.5


class Example(NamedTuple):
    source: str
    text: str
    label: int
    weight: float = 1


def read_json_lines(path: Path) -> Iterator[dict]:
    with gzip.open(path) as file:
        yield from map(orjson.loads, file)


def read_examples(data_directory: Path) -> Iterator[Example]:
    with (Path(__file__).parent / "data/spam_comments.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            yield Example(f"written-{row['lang']}", row["comment"], int(row["label"]), WRITTEN_WEIGHT)
    for row in read_json_lines(data_directory / "comments/en-youtube-spam.jsonl.gz"):
        if not find_links(row["comment"]):  # Links are separate evidence, and the text beside one is often neutral.
            yield Example("youtube-spam", row["comment"], int(row["label"] == "spam"), 0.6)
    for name in ("en-youtube-train", "en-semeval-forum", "zh-ptt"):
        rows = read_json_lines(data_directory / f"comments/{name}.jsonl.gz")
        comments = [row["comment"] for row in rows if row.get("label") not in (1, "Bad")]
        random.Random(0).shuffle(comments)
        yield from (Example(name, comment, 0) for comment in comments[:MAX_NEGATIVES_PER_SOURCE])
    for row in islice(read_json_lines(data_directory / "news/bn/inqilab.jsonl.gz"), MAX_NEGATIVES_PER_SOURCE // 2):
        sentences = get_registry().get_language("bn").sentences(row["body"][:1500])
        yield from (Example("bn-news", text, 0) for text in (row["headline"], *sentences[3:4]))


def extract_features(texts: list[str]) -> csr_array:
    encoder = load_sentence_encoder()
    token_ids = [encoder.tokenizer.tokenize_text(normalize_any_language(strip_markup(text))) for text in texts]
    vectors, lengths = encoder.sum_token_vectors(token_ids), np.array([len(ids) for ids in token_ids])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + NORM_OFFSET
    arrays = (
        np.repeat((lengths + LENGTH_OFFSET) ** -0.5, lengths),
        np.concatenate(token_ids),
        lengths_to_offsets(lengths),
    )
    return hstack([csr_array(vectors), csr_array(arrays, (len(texts), len(encoder.tokenizer.vocabulary)))], "csr")


def build_classifier(data_directory: Path) -> None:
    sources, texts, labels, weights = map(np.array, zip(*read_examples(data_directory), strict=True))
    features, classifier = extract_features(texts.tolist()), LogisticRegression(alpha=ALPHA, solver="newton-cg")
    logits = np.zeros(len(labels))
    for train, test in KFold(4, shuffle=True, random_state=0).split(labels):
        logits[test] = classifier.fit(features[train], labels[train], weights[train]).decision_function(features[test])
    print("source, label, count, median cross-validated logit, fraction above -1, 0 and 1.5")
    for source, label in sorted(set(zip(sources, labels, strict=True))):
        selected = logits[(sources == source) & (labels == label)]
        fractions = (f"{np.mean(selected > limit):.3f}" for limit in (-1, 0, 1.5))
        print(source, label, len(selected), f"{np.median(selected):.1f}", *fractions)
    classifier.fit(features, labels, weights)
    dimensions, tokens = np.split(classifier.coef_[0].astype(np.float16), [load_sentence_encoder().dimensions])
    save_file({"dimensions": dimensions, "tokens": tokens, "bias": classifier.intercept_}, CLASSIFIER_PATH)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build_classifier(Path(sys.argv[1]))
