"""Rebuild the shipped verifiers: python scripts/build_verifiers.py DATA [en] [multilingual]

On a GPU every layer is tuned on every example. On a CPU the top layers are tuned on a sample.
"""

import argparse
import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random

from verifier_calibration import compute_metrics, find_gate, fit_weights, sample_articles, score_articles
from verifier_data import create_examples, sample_for_cpu, split_corpus, split_stance_pairs

from incong.config import Settings
from incong.models.storage import find_model, load_model, update_checksums, write_metadata
from incong.training.devices import select_device
from incong.training.run import Run
from incong.verifier.cross_encoder import OnnxCrossEncoder
from incong.verifier.encoding import Head
from incong.verifier.export import export_network
from incong.verifier.pretrained import freeze_lower_layers, load_pretrained, prune_vocabulary
from incong.verifier.train import fine_tune
from incong.verifier.verifier import VerifierMetadata

PLUGINS = Path(__file__).parents[1] / "plugins"
LABELS = "Real headlines, rule-made edits, and model-written, model-labelled headlines"


@dataclass(frozen=True)
class VerifierRecipe:
    encoder: str
    langs: tuple[str, ...]
    vocabulary_size: int
    learning_rate: float
    cpu_layer_count: int
    cpu_example_count: int
    credit: str


RECIPES = {
    "en": VerifierRecipe(
        "cross-encoder/nli-deberta-v3-xsmall",
        ("en",),
        32_000,
        7e-5,
        6,
        12_000,
        "Apache-2.0. Also trained on DeFacto, FactCG, MultiNLI, semi-automatic NLI, Fool Me Twice and FNC-1.",
    ),
    "multilingual": VerifierRecipe(
        "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7", ("bn", "zh"), 31_000, 4e-5, 3, 5_000, "MIT"
    ),
}


def get_directory(name: str) -> Path:
    return PLUGINS / name / f"incong_{name}" / "verifier"


def build_verifier(data: Path, name: str) -> None:
    recipe, directory, device, rng = RECIPES[name], get_directory(name), select_device("auto"), Random(0)
    datasets = {lang: split_corpus(data, lang) for lang in recipe.langs}
    splits = [create_examples(data, lang, dataset) for lang, dataset in datasets.items()]
    train, validation = ([example for split in splits for example in split[side]] for side in (0, 1))
    network, tokenizer = load_pretrained(recipe.encoder)
    texts = (text for example in train for text in (example.pair.premise, example.pair.hypothesis))
    tokenizer = prune_vocabulary(network, tokenizer, texts, recipe.vocabulary_size)
    if is_cpu := device.type == "cpu":
        freeze_lower_layers(network, recipe.cpu_layer_count)
        train = sample_for_cpu(train, recipe.cpu_example_count, rng)
    validation = rng.sample(validation, 300 if is_cpu else len(validation))
    settings = Settings(recipe.langs[0], epochs=1, batch_size=12 if is_cpu else 96, learning_rate=recipe.learning_rate)
    with tempfile.TemporaryDirectory() as work_directory:
        fine_tune(network.to(device), tokenizer, train, validation, Run(settings, Path(work_directory)))
    parity_error = export_network(network, tokenizer, [example.pair for example in validation[:32]], directory)
    facts = {"labels": LABELS, "credit": recipe.credit, "examples": len(train), "parity_error": round(parity_error, 4)}
    metadata = VerifierMetadata(recipe.encoder, data=facts)
    has_paragraph_head = any(example.pair.head == Head.PARAGRAPH for example in train)
    for lang, dataset in datasets.items():
        model = load_model(find_model(lang))
        articles = sample_articles(data, model, dataset, 1000)
        gate = find_gate(articles, model) if has_paragraph_head else float("inf")
        sample = score_articles(articles, model, OnnxCrossEncoder(directory), gate)
        metadata.weights[lang] = fit_weights(sample, model, gate)
        metadata.data[f"validation_{lang}"] = compute_metrics(sample, model, metadata.weights[lang])
    metadata.write(directory)


def attach_to_stance(data: Path) -> None:
    """Fit the weights that mix the English verifier into the shipped stance model."""
    directory = find_model("stance-en")
    model = load_model(directory)
    model.estimator.fit_mixing(split_stance_pairs(data).validation, OnnxCrossEncoder(get_directory("en")))
    model.estimator.save(directory)
    model.metadata.settings["options"]["verifier"] = "en"
    write_metadata(model.metadata, directory)
    update_checksums(directory)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", choices=list(RECIPES))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for recipe_name in arguments.names or RECIPES:
        build_verifier(arguments.data, recipe_name)
        if recipe_name == "en":
            attach_to_stance(arguments.data)
