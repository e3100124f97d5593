"""Parsing of headline rows, and the training and validation split."""

from collections.abc import Iterable
from functools import partial
from zlib import crc32

import regex

from incong.config import Settings
from incong.errors import IncongError, RowError
from incong.items import Headline
from incong.models.estimator import Dataset
from incong.models.style.hashing import normalize_headline
from incong.plugins.registry import get_registry
from incong.preprocessing.articles import MAX_HEADLINE_CHARACTERS, get_text_field, parse_binary_label
from incong.preprocessing.language_detection import detect_language, resolve_language
from incong.preprocessing.rows import iter_valid_items
from incong.readers.schema import Row
from incong.text.language import Language, has_letters
from incong.text.outlets import strip_outlet

CORPUS_HELP = "Give headlines with a `label`: 1 for sensational, 0 for sober. A few thousand rows are enough."
_QUOTATION_OR_ACCENTED_NAME = regex.compile(r"""["“][^"“”]*["”]|\b\p{Lu}[a-z]*[à-ÿ]\p{Ll}*(?=.*\b[a-z]{4,}\b)""")
_MIN_ROWS_PER_CLASS = 10
_MAX_VALIDATION_ROWS = 1500


def parse_headline(row: Row, lang: str | None) -> Headline:
    """Return the headline of `row`. Its language is the row's `lang` field, else `lang`, else detected."""
    text = get_text_field(row, "headline", MAX_HEADLINE_CHARACTERS)
    if not has_letters(text):
        raise RowError("The headline has no words.", "empty_headline")
    declared = row.get("lang") or lang
    try:
        language = resolve_language(text, declared)
    except RowError:
        if declared or not (detected := _detect_language_without_quotations(text)):
            raise
        language = detected
    return Headline(text, language.code, row.get("id", ""), outlet=str(row.get("outlet") or ""))


def prepare_dataset(rows: Iterable[Row], settings: Settings) -> Dataset[Headline]:
    """Deduplicate `rows`, and hold out up to a tenth of each class for validation, seeded by `settings`."""
    language = get_registry().get_language(settings.lang)
    items_by_text: dict[str, Headline] = {}
    for item in iter_valid_items(rows, partial(_parse_labelled_headline, language=language)):
        items_by_text.setdefault(normalize_headline(item.text, language), item)
    texts = sorted(items_by_text, key=lambda text: crc32(f"{settings.seed}{text}".encode()))
    items = [items_by_text[text] for text in texts]
    negatives, positives = ([item for item in items if item.label == label] for label in (0, 1))
    if min(len(negatives), len(positives)) < _MIN_ROWS_PER_CLASS:
        raise IncongError(
            f"Training needs {_MIN_ROWS_PER_CLASS} headlines of each class, and there are {len(positives):,} "
            f"sensational and {len(negatives):,} sober ones. {CORPUS_HELP}"
        )
    fraction = min(0.1, _MAX_VALIDATION_ROWS / len(items))
    validation = [item for group in (negatives, positives) for item in group[: max(3, int(fraction * len(group)))]]
    validation_ids = set(map(id, validation))
    train = [item for item in items if id(item) not in validation_ids]
    counts = {"sensational": len(positives), "sober": len(negatives), "validation": len(validation)}
    return Dataset(train, validation, train, counts)


def _parse_labelled_headline(row: Row, language: Language) -> Headline:
    item = parse_headline(row, language.code)
    if item.lang != language.code:
        raise RowError(f"The row's lang is {item.lang!r}, and the model's is {language.code!r}.", "wrong_language")
    item.label = parse_binary_label(row.get("label"))
    if item.label is None:
        raise RowError("The row has no label.", "bad_label")
    item.text = strip_outlet(item.text, language, item.outlet)
    return item


def _detect_language_without_quotations(text: str) -> Language | None:
    """In a short text, a quotation or a few accented names can defeat language detection."""
    if has_letters(remainder := _QUOTATION_OR_ACCENTED_NAME.sub("", text)):
        return detect_language(remainder)
    return next((language for language in get_registry().languages.values() if language.script_share(text) == 1), None)
