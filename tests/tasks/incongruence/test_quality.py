"""Quality floors for the shipped models. `headline_pairs.tsv` is model-written and model-labelled, and never trained on."""

import csv
from pathlib import Path

import pytest

import incong
from incong.plugins.registry import get_registry
from incong.plugins.specs import VerifierSpec

with (Path(__file__).parent / "headline_pairs.tsv").open(encoding="utf-8", newline="") as file:
    PAIRS = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
MIN_RECALL = {"en": 0.8, "bn": 0.7, "zh": 0.7}
MAX_FALSE_POSITIVE_RATE = 0.1
MIN_SWAP_AUROCS = {"en": (0.94, 0.74, 0.91), "bn": (0.975, 0.86, 0.95), "zh": (0.985, 0.81, 0.955)}


@pytest.mark.parametrize("lang", MIN_RECALL)
def test_default_check_flags_false_headlines_and_passes_faithful_ones(lang):
    pairs, checker = [pair for pair in PAIRS if pair["lang"] == lang], incong.load(lang)
    faithful, false = (
        list(checker.check_many([{"headline": pair[column], "body": pair["body"]} for pair in pairs]))
        for column in ("faithful", "false")
    )
    assert sum(result.incongruent for result in false) >= MIN_RECALL[lang] * len(pairs)
    assert sum(result.incongruent for result in faithful) <= MAX_FALSE_POSITIVE_RATE * len(pairs)


@pytest.mark.parametrize("lang", MIN_SWAP_AUROCS)
def test_graph_model_meets_its_swap_floors(data, lang):
    metrics = incong.evaluate(data / f"bench/{lang}.jsonl.gz", lang, fast=True, resamples=0).figures
    for kind, floor in zip(("random", "similar", "headline"), MIN_SWAP_AUROCS[lang], strict=True):
        assert metrics[f"{kind}_auroc"] >= floor
    assert metrics["false_alarms"] <= 0.05


def test_shipped_verifiers_fit_the_size_limits():
    directories = {spec.directory for spec in get_registry().find_all(VerifierSpec)}
    sizes = [path.stat().st_size for directory in directories for path in directory.iterdir()]
    assert sum(sizes) <= 160_000_000
    assert max(sizes) <= 50_000_000
