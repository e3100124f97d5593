"""Stance rows as pairs: parsing, labels, the training split and validation predictions."""

import logging
from collections import Counter
from collections.abc import Iterable

import numpy as np

from incong.config import Settings
from incong.errors import IncongError, RowError
from incong.items import STANCES, UNRELATED, StancePair
from incong.metrics.stance import StancePredictions
from incong.models.estimator import Dataset
from incong.models.stance.base import StanceEstimator
from incong.models.storage import Model
from incong.preprocessing.articles import parse_article
from incong.preprocessing.language_detection import detect_language
from incong.preprocessing.rows import iter_valid_items
from incong.readers.schema import Row
from incong.results import StanceResult
from incong.tasks.stance.splits import split_pairs
from incong.text.language import has_letters
from incong.utils.identifiers import normalize_id

log = logging.getLogger(__name__)
DATA_HELP = (
    "Give rows with a headline, a body and a `stance` (agree, disagree, discuss or unrelated), or the Fake News "
    "Challenge's train_stances.csv with --bodies train_bodies.csv (github.com/FakeNewsChallenge/fnc-1)."
)
_LABELS = {f"{name}{suffix}": index for index, name in enumerate(STANCES) for suffix in ("", "s", "es")}
_MIN_RELATED_PAIRS = 10


def parse_pair(row: Row, lang: str | None) -> StancePair:
    """Convert `row` to an unlabelled pair, or raise `RowError`. `lang` applies if the row declares none."""
    if "body" not in row and "paragraphs" not in row and "body_id" in row:
        raise RowError("The row has a Body ID and no body. Name the file of bodies with --bodies.", "no_bodies")
    if not row.get("paragraphs") and isinstance(row.get("body"), str):
        # The model splits each distinct body into paragraphs once, so it is passed whole.
        row = row | {"paragraphs": [row["body"]]}
    # Some of the challenge's bodies are only page scripts, and its submission needs a stance for every row.
    if not lang and "body_id" in row and (language := detect_language(str(row.get("headline") or ""))):
        lang = language.code
    article = parse_article(row, lang)
    body = "\n\n".join(article.paragraphs)
    for name, text in (("headline", article.headline), ("body", body)):
        if not has_letters(text):
            raise RowError(f"The {name} has no words.", f"empty_{name}")
    return StancePair(article.headline, body, article.lang, article.id, normalize_id(row.get("body_id")))


def parse_label(row: Row) -> int:
    """Return the index in `STANCES` of the label of `row`, or raise `RowError`."""
    if (label := _LABELS.get(str(row.get("label")).strip().lower())) is None:
        raise RowError(f"A stance must be one of {', '.join(STANCES)}, not {row.get('label')!r}.", "bad_label")
    return label


def prepare_dataset(rows: Iterable[Row], settings: Settings) -> Dataset[StancePair]:
    """Split the labelled `rows` into training and validation pairs."""
    interned_bodies: dict[str, str] = {}

    def parse_labelled_pair(row: Row) -> StancePair:
        pair = parse_pair(row, settings.lang)
        pair.label, pair.body = parse_label(row), interned_bodies.setdefault(pair.body, pair.body)
        if pair.lang != settings.lang:
            raise RowError(f"It is in {pair.lang!r}, not {settings.lang!r}.", "wrong_language")
        return pair

    pairs = list(iter_valid_items(rows, parse_labelled_pair))
    if (count := sum(pair.label != UNRELATED for pair in pairs)) < _MIN_RELATED_PAIRS:
        raise IncongError(f"Training needs {_MIN_RELATED_PAIRS} related pairs, and there are {count}. {DATA_HELP}")
    options = {**StanceEstimator.options, **settings.options}
    train, validation = split_pairs(pairs, options["split"], options["validation_share"], settings.seed)
    if not validation or not (related := [pair for pair in train if pair.label != UNRELATED]):
        raise IncongError("The pairs have too few distinct headlines and bodies to hold some out for validation.")
    sizes = {
        "train": len(train),
        "validation": len(validation),
        "straddling": len(pairs) - len(train) - len(validation),
    }
    log.info(
        "%s pairs for training and %s for validation; %s have a text in each.",
        *(f"{size:,}" for size in sizes.values()),
    )
    stances = Counter(STANCES[pair.label or 0] for pair in train)
    return Dataset(train, validation, related, {"pairs": sizes, "stances": dict(sorted(stances.items()))})


def predict_validation(model: Model, data: Dataset[StancePair]) -> StancePredictions:
    """Return the predictions of `model` on `data.validation`. Stance has nothing to calibrate."""
    return StancePredictions.from_pairs(data.validation, model.estimator.predict(data.validation))


def collect_predictions(scored: Iterable[tuple[Row, StanceResult]]) -> StancePredictions:
    """Pair the label of each row in `scored` with its predicted stance."""
    labels = [(parse_label(row), STANCES.index(result.stance)) for row, result in scored]
    return StancePredictions(*np.array(labels, int).reshape(-1, 2).T)
