"""Conversion of rows to `Article` items."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from incong.errors import RowError
from incong.items import Article
from incong.plugins.registry import get_registry
from incong.plugins.specs import ChunkerSpec
from incong.preprocessing.language_detection import resolve_language
from incong.preprocessing.rows import iter_valid_items
from incong.text.language import Language, has_letters
from incong.text.markup import remove_links, remove_markup
from incong.text.paragraphs import split_paragraphs

MAX_ARTICLE_CHARACTERS = 2_000_000
MAX_HEADLINE_CHARACTERS = 2_000
MAX_PARAGRAPHS = 50_000
_LABELS = {"0": 0, "1": 1, "0.0": 0, "1.0": 1, "false": 0, "true": 1, "no": 0, "yes": 1}


def get_text_field(row: Mapping[str, Any], name: str, limit: int = MAX_ARTICLE_CHARACTERS) -> str:
    """Return the field `name` of `row`; raise `RowError` unless it is non-blank text of at most `limit` characters."""
    value = row.get(name)
    if isinstance(value, int | float) and not isinstance(value, bool) and value == value:
        value = str(value)
    if value is not None and not isinstance(value, str):
        raise RowError(f"The {name} must be text, not {type(value).__name__}.", "bad_type")
    if not value or not value.strip(" \t\r\n\u00a0\u3000\u200b\ufeff"):
        raise RowError(f"The {name} is empty.", f"empty_{name}")
    if len(value) > limit:
        raise RowError(f"The {name} has {len(value):,} characters; the limit is {limit:,}.", "too_long")
    return value


def parse_binary_label(value: object) -> int | None:
    """Return `value` as 0 or 1, or None if it is missing; raise `RowError` for any other value."""
    if value is None or value == "":
        return None
    if (label := _LABELS.get(str(value).strip().lower())) is None:
        raise RowError(f"A label must be 0 or 1, not {value!r}.", "bad_label")
    return label


def parse_article(row: Mapping[str, Any], lang: str | None = None, chunker: str | None = None) -> Article:
    """Convert `row` to an article, or raise `RowError`.

    The language is the row's `lang` field, else `lang`, else detected. `chunker` names the registered chunker that
    splits a body with no line breaks.
    """
    headline = get_text_field(row, "headline", MAX_HEADLINE_CHARACTERS)
    declared = row.get("lang") or lang
    name = "paragraphs" if row.get("paragraphs") else "body"
    if isinstance(row.get(name), list | tuple):
        paragraphs = _validate_paragraphs(row[name])
        language = _resolve_article_language(headline, " ".join(paragraphs[:8]), declared)
    else:
        body = get_text_field(row, name)
        language = _resolve_article_language(headline, body, declared)
        paragraphs = split_paragraphs(body, language, _get_chunker(language, chunker))
    if len(paragraphs) > MAX_PARAGRAPHS:
        raise RowError(f"The body has {len(paragraphs):,} paragraphs; the limit is {MAX_PARAGRAPHS:,}.", "too_long")
    date, outlet, kind = (str(row[key]) if row.get(key) else None for key in ("date", "outlet", "kind"))
    return Article(headline, paragraphs, language.code, row.get("id", ""), date, outlet, kind=kind)


def parse_labelled_article(row: Mapping[str, Any], lang: str | None = None, chunker: str | None = None) -> Article:
    """Return `parse_article(row, lang, chunker)` with the `label` and `paragraph_labels` of `row`, if any."""
    article = parse_article(row, lang, chunker)
    article.label = parse_binary_label(row.get("label"))
    if labels := row.get("paragraph_labels"):
        if not isinstance(labels, list | tuple) or len(labels) != len(article.paragraphs):
            raise RowError(
                f"paragraph_labels must list {len(article.paragraphs)} labels, one per paragraph.", "bad_label"
            )
        article.paragraph_labels = [parse_binary_label(label) or 0 for label in labels]
    return article


def iter_valid_articles(
    rows: Iterable[Mapping[str, Any]], lang: str, chunker: str | None = None
) -> Iterator[tuple[Mapping[str, Any], Article]]:
    """Yield each of `rows` that is a valid article in the language `lang`, with that article; skip and log the rest."""

    def parse_row(row: Mapping[str, Any]) -> tuple[Mapping[str, Any], Article]:
        article = parse_labelled_article(row, lang, chunker)
        if article.lang != lang:
            raise RowError(f"The article's language is {article.lang!r}, not {lang!r}.", "wrong_language")
        return row, article

    return iter_valid_items(rows, parse_row)


def _validate_paragraphs(paragraphs: list[Any]) -> list[str]:
    if not all(isinstance(paragraph, str) for paragraph in paragraphs):
        raise RowError("Every paragraph must be text.", "bad_type")
    get_text_field({"body": "".join(paragraphs)}, "body")
    return list(paragraphs)


def _resolve_article_language(headline: str, body: str, declared: object) -> Language:
    body = remove_links(remove_markup(body[:8000]))
    language = resolve_language(f"{headline} {body[:4000]}", declared)
    for name, text in (("headline", headline), ("body", body[:4000])):
        # Words in two scripts never match, so any score would be a false positive.
        if not language.script_share(text[:40]) and has_letters(text) and not language.script_share(text):
            raise RowError(f"The {name} is not in {language.name}, as the rest of the article is.", "mixed_language")
    return language


def _get_chunker(language: Language, name: str | None) -> Callable[[list[str]], list[str]]:
    if name is None:
        return language.chunk
    return get_registry().get_by_name(ChunkerSpec, f"chunker for {language.name}", name, lang=language.code).chunk
