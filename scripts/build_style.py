"""Rebuild the shipped style models: python scripts/build_style.py DATA_DIRECTORY [en] [bn] [zh]"""

import sys
from dataclasses import replace
from pathlib import Path

import incong
from incong.models.storage import Model, load_model, read_metadata, write_metadata
from incong.preprocessing.rows import iter_valid_items
from incong.readers.reader import read_rows
from incong.readers.schema import Row
from incong.tasks.binary_classification import calibrate_model
from incong.tasks.style.dataset import prepare_dataset
from incong.tasks.style.scorer import HEADLINES

type TrainingInputs = tuple[list[Row], dict[str, object]]

SCRIPT_DATA_DIRECTORY = Path(__file__).parent / "data"
PLUGINS_DIRECTORY = Path(__file__).parent.parent / "plugins"
ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER_SOURCE = "the sentence encoder, from minishlab/potion-multilingual-128M (MIT)"
SOURCES = {
    "en": {
        "chakraborty": "Chakraborty et al. (2016), labelled by site (MIT)",
        "webis17": "Webis Clickbait Corpus 2017, labelled by its crowd workers",
        "word vectors": f"{ENGLISH_ENCODER} (Apache-2.0)",
    },
    "bn": {
        "baitbuster": "BaitBuster-Bangla (Al Imran et al.), YouTube titles labelled by its annotators",
        "news": "Daily Inqilab and other Bangladeshi outlets, without Prothom Alo, taken as sober",
        "web clickbait": "scripts/data/bn_clickbait_headlines.txt, model-written and model-labelled",
        "cues": "scripts/data/bn_baits.txt, model-written",
        "word vectors": ENCODER_SOURCE,
    },
    "zh": {
        "farm": "0archive, disinfoRG/datasets (MIT), with CNA; labelled by site",
        "hancd": "zhuyiYZU/SPT-CD, labelled by its authors",
        "news": "Zaobao, Reuters, RFI, VOA (zhouxiang93123/waimei) and RTHK (agorahub/news0), taken as sober",
        "cues": "scripts/data/zh_baits.txt, model-written",
        "word vectors": ENCODER_SOURCE,
    },
}


def read_headlines(path: Path, **overrides: object) -> list[Row]:
    return [row | overrides for row in iter_valid_items(read_rows([path], HEADLINES), dict)]


def prepare_english(data_directory: Path) -> TrainingInputs:
    rows = [
        row
        for name in ("chakraborty", "webis17")
        for row in read_headlines(data_directory / f"headlines/en-{name}-train.jsonl.gz", outlet=name)
    ]
    return rows, {"embeddings": ENGLISH_ENCODER, "grams": 62_000}


def prepare_bangla(data_directory: Path) -> TrainingInputs:
    rows = read_headlines(data_directory / "headlines/bn-baitbuster-train.jsonl.gz")
    # BaitBuster has only video titles. Both classes need web headlines, or the medium would predict the label.
    rows += read_headlines(SCRIPT_DATA_DIRECTORY / "bn_clickbait_headlines.txt", label=1)
    rows += read_headlines(data_directory / "news/bn/inqilab.jsonl.gz", label=0, outlet="")[::4]
    rows += read_headlines(data_directory / "news/bn/other_outlets.jsonl.gz", label=0, outlet="")
    # Prothom Alo is the held-out test of the false-positive rate, and rows of unknown outlets may repeat it.
    held_out = {row["headline"] for row in read_headlines(data_directory / "news/bn/prothomalo.jsonl.gz")}
    settings = {"grams": 100_000, "encoder": True, "cues": str(SCRIPT_DATA_DIRECTORY / "bn_baits.txt")}
    return [row for row in rows if row["headline"] not in held_out], settings


def prepare_chinese(data_directory: Path) -> TrainingInputs:
    rows = read_headlines(data_directory / "headlines/zh-farm-train.jsonl.gz")
    rows += read_headlines(data_directory / "headlines/zh-hancd-train.jsonl.gz", outlet="hancd")
    # The negatives above are Taiwanese and the farms copy mainland text, so mainland wording would predict the label.
    for name in ("zaobao", "reuters", "rfi", "voa", "rthk"):
        rows += read_headlines(data_directory / f"news/zh/{name}.jsonl.gz", outlet="news", label=0)[::6]
    return rows, {
        "grams": 200_000,
        "encoder": True,
        "emphasis.hancd": 25,
        "caution": 0.04,
        "cues": str(SCRIPT_DATA_DIRECTORY / "zh_baits.txt"),
    }


def compute_validation_metrics(model: Model, rows: list[Row]) -> dict[str, float]:
    validation = prepare_dataset(rows, model.estimator.settings).validation
    predictions = calibrate_model(model, model.estimator.predict(validation), [item.label or 0 for item in validation])
    return {name: round(value, 4) for name, value in predictions.compute_metrics().items()}


def build_model(data_directory: Path, lang: str) -> None:
    model_directory = PLUGINS_DIRECTORY / lang / f"incong_{lang}" / "models" / "style"
    prepare_inputs = {"en": prepare_english, "bn": prepare_bangla, "zh": prepare_chinese}[lang]
    rows, settings = prepare_inputs(data_directory)
    incong.train(rows, lang, model_directory, task="style", name=f"style-{lang}", force=True, config=settings)
    metadata = read_metadata(model_directory)
    # `--init` inherits the stored settings, so they must not name files or outlets that only this script has.
    options = {key: value for key, value in metadata.settings["options"].items() if key in ("grams", "encoder")}
    settings = metadata.settings | {"embeddings": None, "options": options}
    metadata = replace(metadata, settings=settings, data=metadata.data | {"sources": SOURCES[lang]})
    if lang == "bn":
        # The added news negatives skew the training prior, so the threshold is set for balanced classes.
        metadata.threshold = 0.5
        metadata.figures = compute_validation_metrics(Model(metadata, load_model(model_directory).estimator), rows)
    write_metadata(metadata, model_directory)
    print(lang, metadata.figures)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for lang in sys.argv[2:] or SOURCES:
        build_model(Path(sys.argv[1]), lang)
