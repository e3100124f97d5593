"""`generate` with similar donors on a very large corpus: python benchmarks/million.py DATA_DIRECTORY [ARTICLES]

Each article joins the halves of two real headlines, over paragraphs of the same two stories. All have one outlet,
so that the donor index has to hold them all.
"""

import random
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import orjson
from scale import articles, measure_process

LANG = "zh"


def write_corpus(data_directory: Path, path: Path, count: int) -> None:
    stories = [(row["headline"], row["body"].split("\n\n")) for row in articles(data_directory, LANG, 37_000)]
    rng = random.Random(0)
    with path.open("wb") as file:
        for _ in range(count):
            (first, opening), (second, closing) = rng.sample(stories, 2)
            row = {
                "headline": first[: len(first) // 2] + second[len(second) // 2 :],
                "body": "\n\n".join(opening[: len(opening) // 2 + 1] + closing[len(closing) // 2 :]),
                "date": date(2015, 1, 1) + timedelta(rng.randrange(3000)),
            }
            file.write(orjson.dumps(row) + b"\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        corpus, output = Path(directory, "corpus.jsonl"), Path(directory, "set")
        write_corpus(Path(sys.argv[1]), corpus, int(sys.argv[2]) if sys.argv[2:] else 1_000_000)
        print(
            f"{corpus.stat().st_size / 1e9:.1f} GB:",
            measure_process("-m", "incong", "generate", corpus, "--lang", LANG, "-o", output),
        )
        print((output / "summary.toml").read_text(encoding="utf-8"))
