"""GHDE with packed batches against the same network with padded ones, in articles per CPU second.

Usage: OMP_NUM_THREADS=1 python benchmarks/ghde_speed.py DATA [--batches N] [--lang L...]

The baseline pads every paragraph to its batch's longest and runs `nn.GRU` over all of it. Both sides get the same
untruncated tokenised articles and the same weights; packing and padding are timed, and tokenising is not.
"""

import argparse
import copy
import time
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from incong.config import Settings
from incong.items import Article
from incong.models.ghde.batch import build_batch
from incong.models.ghde.encoders import WordEncoder
from incong.models.ghde.network import Ghde, compute_ghde_loss
from incong.models.ghde.packing import EncodedText, pack_texts
from incong.models.ghde.text_encoding import TextEncoder
from incong.preprocessing.articles import iter_valid_articles
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES
from incong.training.devices import select_precision

BATCH_SIZE = 120


class PaddedEncoder(WordEncoder):
    def encode_texts(self, gru: nn.GRU, texts: Any) -> Tensor:
        ids, lengths = texts
        return gru(self.vectors[ids])[0][lengths - 1, torch.arange(len(lengths))]


def pad_texts(texts: Sequence[EncodedText]) -> tuple[Tensor, Tensor]:
    return pad_sequence([torch.from_numpy(text.word_ids) for text in texts]), torch.tensor(
        [len(text.word_ids) for text in texts]
    )


def measure_rate(
    network: Ghde, collate: Callable[..., Any], encoder: TextEncoder, articles: list[Article], training: bool
) -> float:
    network = copy.deepcopy(network).train(training)
    optimizer = torch.optim.Adam([parameter for parameter in network.parameters() if parameter.requires_grad])

    def run_step(batch_articles: list[Article]) -> None:
        batch = build_batch(batch_articles, lambda texts: collate(encoder.encode_texts(texts)))
        with torch.set_grad_enabled(training):
            logits = network(batch)
        if training:
            optimizer.zero_grad()
            compute_ghde_loss(logits, batch).backward()
            optimizer.step()

    run_step(articles[:2])
    start_time = time.process_time()
    for batch_articles in batched(articles, BATCH_SIZE):
        run_step(batch_articles)
    return len(articles) / (time.process_time() - start_time)


def measure_variants(articles: list[Article], encoder: TextEncoder) -> list[float]:
    """Return the rates of the five table columns, after checking that both layouts give the same logits."""
    vectors = torch.randn(len(encoder.fit_vocabulary(articles, min_count=1)[0]) + 1, 300)
    training_dtype = select_precision(torch.device("cpu"))
    padded, packed_float32, packed = (
        Ghde(PaddedEncoder(vectors)),
        Ghde(WordEncoder(vectors)),
        Ghde(WordEncoder(vectors, 0, training_dtype)),
    )
    for network in (packed_float32, packed):
        network.load_state_dict(padded.state_dict())
    with torch.no_grad():
        torch.testing.assert_close(
            padded(build_batch(articles[:3], lambda texts: pad_texts(encoder.encode_texts(texts)))).paragraphs,
            packed_float32(build_batch(articles[:3], lambda texts: pack_texts(encoder.encode_texts(texts)))).paragraphs,
        )
    runs = (
        (padded, pad_texts, True),
        (packed_float32, pack_texts, True),
        (packed, pack_texts, True),
        (padded, pad_texts, False),
        (packed, pack_texts, False),
    )
    return [measure_rate(network, collate, encoder, articles, training) for network, collate, training in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--batches", type=int, default=2)
    parser.add_argument("--lang", nargs="+", default=["en", "bn", "zh"])
    arguments = parser.parse_args()
    print("| | train, padded | packed, float32 | packed, default | score, padded | packed |\n" + "|---" * 6 + "|")
    for lang in arguments.lang:
        rows = [row for row in read_rows([arguments.data / "news" / lang], ARTICLES) if isinstance(row, dict)]
        sample = Random(0).sample(rows, BATCH_SIZE * arguments.batches)
        articles, encoder = [article for _, article in iter_valid_articles(sample, lang)], TextEncoder(Settings(lang))
        with encoder.enable_cache():
            padded, packed_float32, packed, padded_scoring, packed_scoring = measure_variants(articles, encoder)
        training = " | ".join(f"{rate:.0f} ({rate / padded:.1f}x)" for rate in (packed_float32, packed))
        scoring = f"{padded_scoring:.0f} | {packed_scoring:.0f} ({packed_scoring / padded_scoring:.1f}x)"
        print(f"| {lang} | {padded:.1f} | {training} | {scoring} |", flush=True)


if __name__ == "__main__":
    main()
