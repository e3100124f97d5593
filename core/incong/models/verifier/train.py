"""Training of `--arch verifier`: examples, fine-tuning, export and calibration."""

import logging
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np

from incong.errors import IncongError
from incong.items import Article
from incong.metrics.calibration import fit_platt
from incong.models.estimator import Dataset, Estimator, Signals
from incong.training import ranks
from incong.training.devices import select_device
from incong.training.run import Run
from incong.training.trainer import count_trainable_parameters
from incong.utils.progress import track_progress
from incong.verifier.claims import verify_headlines
from incong.verifier.cross_encoder import OnnxCrossEncoder
from incong.verifier.encoding import Head
from incong.verifier.example import Example
from incong.verifier.examples import ExampleBuilder
from incong.verifier.export import export_network
from incong.verifier.pretrained import freeze_lower_layers, load_pretrained, prune_vocabulary
from incong.verifier.train import fine_tune
from incong.verifier.verifier import VerifierMetadata, VerifierWeights

log = logging.getLogger(__name__)
MULTILINGUAL_ENCODER = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
_CPU_EXAMPLES, _GPU_EXAMPLES, _CPU_TUNED_LAYERS = 4000, 200_000, 3
_MIN_VALIDATION, _MAX_VALIDATION = 100, 3000
_PARITY_PAIRS = 32
_CLAIM_PRIOR = 0.3


def fit_verifier(estimator: Estimator[Article, Signals], data: Dataset[Article], run: Run) -> Path:
    """Tune and export the verifier that the options of `estimator` describe, and return its directory."""
    language, device = estimator.language, select_device(run.settings.device)
    if min(map(estimator.option, ("examples", "tuned_layers"))) < 0 or estimator.option("vocabulary") < 1000:
        raise IncongError("examples and tuned_layers cannot be negative, and vocabulary must be at least 1000.")
    is_cpu = device.type == "cpu"
    example_count = estimator.option("examples") or (_CPU_EXAMPLES if is_cpu else _GPU_EXAMPLES)
    encoder_name = estimator.option("encoder") or language.entailment_model or MULTILINGUAL_ENCODER
    network, tokenizer = load_pretrained(encoder_name)
    builder = ExampleBuilder(language, Random(run.settings.seed))
    examples = list(islice(track_progress(_iter_examples(data, builder), "Making examples"), example_count))
    # The verifier sees headlines only, so the model's calibration and metrics omit swapped paragraphs too.
    data.validation = [article for article in data.validation if not any(article.paragraph_labels or ())]
    builder.rng.shuffle(data.validation)
    del data.validation[min(_MAX_VALIDATION, max(_MIN_VALIDATION, len(examples) // 8)) :]
    validation = [example for article in data.validation for example in builder.convert_labelled(article)]
    texts = (text for example in examples for text in (example.pair.premise, example.pair.hypothesis))
    tokenizer = prune_vocabulary(network, tokenizer, texts, estimator.option("vocabulary"))
    if layer_count := estimator.option("tuned_layers") or _CPU_TUNED_LAYERS * is_cpu:
        freeze_lower_layers(network, layer_count)
    log.info("Tuning %s on %s examples.", encoder_name, f"{len(examples):,}")
    fine_tune(network.to(device), tokenizer, examples, validation, run)
    directory = run.directory / "verifier"
    if not ranks.is_leader():
        return directory
    parity_error = export_network(network, tokenizer, [item.pair for item in validation[:_PARITY_PAIRS]], directory)
    verdicts = verify_headlines(data.validation, language, OnnxCrossEncoder(directory))
    labels = np.array([article.label for article in data.validation])
    slope, bias = fit_platt(np.array([verdict.log_odds for verdict in verdicts]), labels)
    weights = VerifierWeights({"unsupported": slope, "bias": bias + math.log(_CLAIM_PRIOR)})
    facts = {"examples": len(examples), "parity_error": round(parity_error, 4)}
    run.extra_metadata |= facts
    facts["trainable_parameters"] = count_trainable_parameters(network)
    VerifierMetadata(str(encoder_name), {language.code: weights}, data=facts).write(directory)
    return directory


def _iter_examples(data: Dataset[Article], builder: ExampleBuilder) -> Iterator[Example]:
    """Interleave the labelled and the rule-made examples in random order, so that any prefix is a fair sample."""
    order = list(range(len(data.train) + len(data.corpus)))
    builder.rng.shuffle(order)
    for index in order:
        if index >= len(data.train):
            examples = builder.generate(data.corpus[index - len(data.train)], builder.rng.choice(data.corpus))
            yield from (example for example in examples if example.pair.head == Head.CLAIM)
        elif not any((article := data.train[index]).paragraph_labels or ()):
            yield from builder.convert_labelled(article)
