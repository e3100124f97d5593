"""Fine-tuning of the cross-encoder."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from incong.metrics.classification import compute_auroc
from incong.training.run import Run
from incong.training.trainer import create_cosine_warmup_schedule, fit_network
from incong.verifier.encoding import HEAD_COLUMNS, LOGIT_COUNT, EncodedPair, Head, encode_pair
from incong.verifier.example import Example
from incong.verifier.network import VerifierNetwork

type EncodedExample = tuple[Example, EncodedPair]
_ADDED_PARAMETER_RATE = 5e-4
_TOKEN_LOSS_WEIGHT = 0.5
_LABEL_SMOOTHING = 0.02
_SORT_WINDOW_BATCHES = 50


def fine_tune(
    network: VerifierNetwork, tokenizer: Any, train: Sequence[Example], validation: Sequence[Example], run: Run
) -> None:
    """Train the parameters of `network` that require gradients, except its word embeddings."""
    settings = run.settings
    torch.set_flush_denormal(True)  # Tiny attention gradients slow a CPU's backward pass several times over.
    network.encoder.get_input_embeddings().requires_grad_(False)
    added = network.get_added_parameters()
    pretrained = [parameter for parameter in network.encoder.parameters() if parameter.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": pretrained},
        {"params": added, "lr": max(_ADDED_PARAMETER_RATE, settings.learning_rate)},
    ]
    optimizer = torch.optim.AdamW(groups, settings.learning_rate, eps=1e-6, fused=True)
    validation_pairs = [encode_pair(example.pair, tokenizer) for example in validation]

    def validate() -> dict[str, float]:
        return compute_head_aurocs(validation, [output.logits for output in network.predict(validation_pairs)])

    fit_network(
        network,
        _create_batches(train, tokenizer, settings.batch_size, settings.seed),
        lambda batch: _compute_loss(network, batch),
        validate,
        run,
        optimizer=optimizer,
        schedule=create_cosine_warmup_schedule(settings.epochs),
        stage="verifier",
    )


def compute_head_aurocs(examples: Sequence[Example], logits: Sequence[np.ndarray]) -> dict[str, float]:
    """Return, for each head in `examples`, the AUROC of its first class against the others."""
    aurocs = {}
    for head in Head:
        if indices := [index for index, example in enumerate(examples) if example.pair.head == head]:
            labels = np.array([0 not in examples[index].classes for index in indices], int)
            values = np.array([logits[index] for index in indices])
            scores = np.logaddexp.reduce(values[:, 1:], axis=1) - values[:, 0]
            aurocs[f"{head.name.lower()}_auroc"] = compute_auroc(labels, scores)
    return aurocs


def _create_batches(
    examples: Sequence[Example], tokenizer: Any, batch_size: int, seed: int
) -> list[tuple[EncodedExample, ...]]:
    """Sorting by length within shuffled windows reduces padding and still mixes the kinds."""
    order = np.random.default_rng(seed).permutation(len(examples)).tolist()
    encoded = ((examples[index], encode_pair(examples[index].pair, tokenizer)) for index in order)
    windows = batched(encoded, _SORT_WINDOW_BATCHES * batch_size)
    sorted_windows = (sorted(window, key=lambda item: len(item[1].token_ids)) for window in windows)
    return [batch for window in sorted_windows for batch in batched(window, batch_size)]


def _compute_loss(network: VerifierNetwork, batch: Sequence[EncodedExample]) -> Tensor:
    logits, token_logits = network.run_batch([pair for _, pair in batch])
    class_targets = np.zeros((2, len(batch), LOGIT_COUNT), np.float32)
    token_targets = np.zeros((2, *token_logits.shape), np.float32)
    for row, (example, pair) in enumerate(batch):
        columns = HEAD_COLUMNS[example.pair.head]
        class_targets[0, row, columns] = 1
        class_targets[1, row, columns.start + np.array(example.classes)] = 1
        _fill_token_targets(token_targets[:, row, : len(pair.token_ids)], example, pair)
    in_head, is_correct = torch.from_numpy(class_targets).to(logits.device)
    logits = logits.masked_fill(in_head == 0, -1e4)
    log_probabilities = logits.log_softmax(1)
    label_loss = -log_probabilities.masked_fill(is_correct == 0, -1e4).logsumexp(1)
    label_loss = label_loss - _LABEL_SMOOTHING * (log_probabilities * in_head).sum(1) / in_head.sum(1)
    token_labels, token_weights = torch.from_numpy(token_targets).to(logits.device)
    token_loss = functional.binary_cross_entropy_with_logits(token_logits, token_labels, token_weights, reduction="sum")
    return (label_loss.sum() + _TOKEN_LOSS_WEIGHT * token_loss) / len(batch)


def _fill_token_targets(targets: np.ndarray, example: Example, pair: EncodedPair) -> None:
    """The rows of `targets` are the labels and the weights. Each labelled text has a total weight of 1."""
    evidence_spans = example.evidence_span and (example.evidence_span,)
    for side, spans in enumerate((evidence_spans, example.claim_spans)):
        if spans is not None:
            mask = pair.sides == side
            targets[1, mask] = 1 / max(1, mask.sum())
            for span in spans:
                targets[0, pair.mask_span(side, span)] = 1
