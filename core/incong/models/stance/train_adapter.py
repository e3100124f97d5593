"""`--set deep=true`: a low-rank adapter that tunes an entailment model to the user's stance labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from incong.items import StancePair, get_stance_labels
from incong.models.estimator import Dataset
from incong.models.stance.base import count_body_repeats
from incong.models.stance.bodies import BodyAnalyzer
from incong.training.devices import select_device
from incong.training.run import Run
from incong.verifier.example import Example
from incong.verifier.pairs import build_stance_pair
from incong.verifier.pretrained import add_adapter, load_pretrained, save_adapter
from incong.verifier.train import fine_tune
from incong.verifier.verifier import ADAPTER_FILE

_SAMPLING_WEIGHTS = np.array([1.2, 3.0, 1.0, 0.15])
"""How much more often each stance is drawn than it occurs."""
_MAX_REPEATS = 4
_VALIDATION_PAIRS = 400


def train_adapter(
    encoder_name: str, rank: int, pair_count: int, analyzer: BodyAnalyzer, data: Dataset[StancePair], run: Run
) -> Path:
    """Train an adapter of `rank` over `encoder_name` on about `pair_count` pairs of `data`, and return its path."""
    rng = np.random.default_rng(run.settings.seed)
    network, tokenizer = load_pretrained(encoder_name, require_entailment=True)
    add_adapter(network, rank)
    train = _sample_examples(data.train, pair_count, analyzer, rng)
    validation = _sample_examples(data.validation, min(_VALIDATION_PAIRS, pair_count), analyzer, rng)
    fine_tune(network.to(select_device(run.settings.device)), tokenizer, train, validation, run)
    save_adapter(network, run.directory / ADAPTER_FILE)
    return run.directory / ADAPTER_FILE


def _sample_examples(
    pairs: Sequence[StancePair], count: int, analyzer: BodyAnalyzer, rng: np.random.Generator
) -> list[Example]:
    labels = get_stance_labels(pairs)
    weights = _SAMPLING_WEIGHTS[labels] / np.sqrt(count_body_repeats(pairs))
    expected_counts = (weights * count / weights.sum()).clip(max=_MAX_REPEATS)
    rows = np.repeat(np.arange(len(pairs)), (expected_counts + rng.random(len(pairs))).astype(int)).tolist()
    batch = analyzer.create_batch([pairs[row] for row in rows])
    texts = map(batch.get_pair, range(len(rows)))
    return [
        Example(build_stance_pair(headline, body.index).pair, (int(labels[row]),))
        for row, (headline, body) in zip(rows, texts, strict=True)
    ]
