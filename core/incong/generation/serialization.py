"""Generated examples as JSON Lines, or as the GHDE authors' seven-column TSV."""

import csv
import io
from collections import Counter
from dataclasses import replace

import orjson

from incong.generation.pairs import Example, GenerationConfig, Pair, make_examples
from incong.plugins.registry import get_registry

FORMATS = ("jsonl", "tsv")


def render_pairs(
    shard: tuple[str, list[Pair]], config: GenerationConfig, output_format: str
) -> tuple[bytes, Counter[str]]:
    """Return the lines for `shard`, a split name and its pairs, with the example counts by split and by kind."""
    split, pairs = shard
    render_line = _render_tsv_line if output_format == "tsv" else _render_json_line
    lines, counts = [], Counter[str]()
    for pair in pairs:
        for index, example in enumerate(make_examples(replace(pair, key=f"{split}/{pair.key}"), config)):
            lines.append(render_line(f"{split}-{2 * int(pair.key) + index}", example))
            counts.update((split, f"kind_{example.article.kind}"))
    return b"".join(lines), counts


def _render_json_line(example_id: str, example: Example) -> bytes:
    article = example.article
    fields = ("lang", "headline", "paragraphs", "label", "paragraph_labels", "kind", "date", "outlet")
    row = {"id": example_id, **{field: getattr(article, field) for field in fields}}
    row |= {"swap_type": example.swap_type, "source_id": article.id, "donor_id": example.donor and example.donor.id}
    return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def _render_tsv_line(example_id: str, example: Example) -> bytes:
    article = example.article
    language = get_registry().get_language(article.lang)

    def tokenize_paragraph(text: str) -> str:
        tokens = (token for sentence in language.sentences(text) for token in (*language.tokens(sentence), "<EOS>"))
        return f"{' '.join(tokens)} <EOP>"

    headline, body = " ".join(language.tokens(article.headline)), " ".join(map(tokenize_paragraph, article.paragraphs))
    swapped_indices = [index for index, label in enumerate(article.paragraph_labels or ()) if label]
    kind = (example.swap_type or article.kind) if article.label else ""
    line = io.StringIO()
    cells = (example_id, headline, body, article.label, len(swapped_indices), swapped_indices, kind)
    csv.writer(line, delimiter="\t", lineterminator="\n").writerow(cells)
    return line.getvalue().encode()
