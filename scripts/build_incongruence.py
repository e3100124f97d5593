"""Rebuild the cross-language network, and from it the shipped incongruence models.

python scripts/build_incongruence.py DATA [start] [en] [bn] [zh]
"""

import logging
import random
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from rewritten import list_news_files, read_training_rows
from safetensors.numpy import save_file

import incong
from incong.config import Settings
from incong.models.match.estimator import MatchEstimator
from incong.models.match.network import initialize_weights
from incong.models.match.train import SHIPPED_INITIAL_WEIGHTS, Batch, build_batches, fit_weights
from incong.models.storage import load_model, write_metadata
from incong.tasks.incongruence.dataset import prepare_dataset
from incong.training.run import Run
from incong.utils.disk_list import DiskBackedList

PLUGINS = Path(__file__).parent.parent / "plugins"
PER_ARTICLE = {"en": 18, "bn": 24, "zh": 9}
SETTINGS = {"epochs": 4, "learning_rate": 0.003, "vector_epochs": 8}
INITIAL_ARTICLES = 8000
ENCODERS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "zh": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
SOURCES = {
    "en": "Article-Bias-Prediction (Baly et al., 2020), CNN Lite, Reuters-21578 (David Lewis), Wikinews (CC BY 2.5)",
    "bn": "Daily Inqilab, Prothom Alo and eleven other outlets, from public research corpora",
    "zh": "CNA, Lianhe Zaobao, VOA, RFI, Reuters, RTHK and five Taiwanese outlets, from public research corpora",
}


def build_initial_weights(data: Path) -> None:
    train, validation = DiskBackedList[Batch](), DiskBackedList[Batch]()
    settings = Settings("en", per_article=3, varied=True, epochs=4, learning_rate=0.004)
    for lang in PER_ARTICLE:
        rows = list(read_training_rows(data, lang))
        fraction, rng = INITIAL_ARTICLES / sum("label" not in row for row in rows), random.Random(0)
        dataset = prepare_dataset(
            (row for row in rows if rng.random() < (0.4 if "label" in row else fraction)), replace(settings, lang=lang)
        )
        for batches, new_batches in zip(
            (train, validation), build_batches(MatchEstimator(replace(settings, lang=lang)), dataset), strict=True
        ):
            batches.extend(new_batches)
    with tempfile.TemporaryDirectory() as directory:
        save_file(
            fit_weights(initialize_weights(0, 0), train, validation, Run(settings, Path(directory))),
            SHIPPED_INITIAL_WEIGHTS,
        )
    SHIPPED_INITIAL_WEIGHTS.chmod(0o644)


def build_model(data: Path, lang: str) -> None:
    directory = PLUGINS / lang / f"incong_{lang}" / "models" / "incongruence"
    settings = SETTINGS | {"per_article": PER_ARTICLE[lang], "embeddings": ENCODERS.get(lang)}
    incong.train(read_training_rows(data, lang), lang, directory, name=lang, force=True, config=settings)
    complete_metadata(data, lang, directory)


def complete_metadata(data: Path, lang: str, directory: Path) -> None:
    model = load_model(directory)
    model.metadata.data["sources"] = [path.name for path in list_news_files(data, lang)]
    model.metadata.data["credit"] = SOURCES[lang]
    model.metadata.data["labels"] = "Synthetic swaps and edits, and model-written, model-labelled headlines."
    if lang in ENCODERS:
        model.metadata.settings["embeddings"] = None
        model.metadata.data["starting vectors"] = f"{ENCODERS[lang]} (Apache-2.0)"
    model.metadata.calibration["verifier"] = lang
    write_metadata(model.metadata, directory)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("incong").setLevel(logging.INFO)
    for part in sys.argv[2:] or ["start", *PER_ARTICLE]:
        build_initial_weights(Path(sys.argv[1])) if part == "start" else build_model(Path(sys.argv[1]), part)
