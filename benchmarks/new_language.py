"""Measure an unmodified `incong plugins new` plugin on Indonesian news, following docs/plugins.md.

    python benchmarks/new_language.py DATA_DIRECTORY

The bundled models were not trained on Indonesian. The test articles are held out, and are checked without `--lang`.
"""

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from sklearn.metrics import roc_auc_score

TEST_ARTICLE_COUNT = 500


def run_module(command: str, work_directory: Path) -> str:
    """Run `python -m command` in `work_directory`, with its `site` directory importable, and return the output."""
    paths = [str(work_directory / "site"), *sys.path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    arguments = [sys.executable, "-m", *command.split()]
    return subprocess.check_output(arguments, cwd=work_directory, env=environment, encoding="utf-8")


def split_corpus(corpus_path: Path, work_directory: Path) -> None:
    """Write a seeded split of `corpus_path` to corpus.jsonl and held_out.jsonl in `work_directory`."""
    lines = gzip.decompress(corpus_path.read_bytes()).splitlines()
    random.Random(0).shuffle(lines)
    (work_directory / "held_out.jsonl").write_bytes(b"\n".join(lines[:TEST_ARTICLE_COUNT]))
    (work_directory / "corpus.jsonl").write_bytes(b"\n".join(lines[TEST_ARTICLE_COUNT:]))


def check_rows(path: str, work_directory: Path) -> list[dict[str, Any]]:
    """Return the results of `incong check` for the file `path` in `work_directory`."""
    output = run_module(f"incong check {path} --fast --workers 1 --format jsonl", work_directory)
    return [json.loads(line) for line in output.splitlines()]


def main(data_directory: Path, work_directory: Path) -> None:
    split_corpus(data_directory / "news/id/mixed.jsonl.gz", work_directory)
    run_module("incong plugins new id --name Indonesian --script Latin -o plugin", work_directory)
    install = "pip install --quiet --upgrade --no-index --no-build-isolation --target site ./plugin"
    run_module(install, work_directory)
    run_module("incong train --lang id corpus.jsonl -o plugin/incong_id/models/incongruence --name id", work_directory)
    run_module(install, work_directory)

    detected = [result.get("lang") == "id" for result in check_rows("held_out.jsonl", work_directory)]
    print(f"Detected as Indonesian: {sum(detected)} of {len(detected)} held-out articles.\n")

    run_module("incong generate --lang id held_out.jsonl --sampling random --split 0,0,1 -o swaps", work_directory)
    rows = map(json.loads, (work_directory / "swaps/test.jsonl").read_bytes().splitlines())
    results_by_kind = defaultdict(list)
    for row, result in zip(rows, check_rows("swaps/test.jsonl", work_directory), strict=True):
        results_by_kind[row["kind"]].append(result)
    intact = results_by_kind["intact"]
    print("| kind | articles | AUROC against intact | flagged |\n|---|---|---|---|")
    for kind, results in sorted(results_by_kind.items()):
        labels = [0] * len(intact) + [1] * len(results)
        auroc = roc_auc_score(labels, [result["score"] for result in (*intact, *results)])
        flag_rate = sum(result["incongruent"] for result in results) / len(results)
        print(f"| {kind} | {len(results)} | {'' if kind == 'intact' else f'{auroc:.3f}'} | {flag_rate:.1%} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as directory:
        main(Path(sys.argv[1]), Path(directory))
