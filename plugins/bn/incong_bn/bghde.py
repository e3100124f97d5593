"""BGHDE (Palash et al.): GHDE with BNLP's tokens, Bengali GloVe and paragraphs of a fixed number of sentences."""

from incong.plugins.specs import Preset

# Pairs of (maximum sentences in the body, sentences per paragraph).
_PARAGRAPH_SIZES = ((20, 3), (150, 5), (500, 10))
_SETTINGS = {
    "tokenizer": "bnlp",
    "bnlp.punctuation": False,
    "chunker": "bghde",
    "preferred_embeddings": "bengali-glove",
}
PRESETS = [
    Preset(
        "bghde",
        "ghde",
        "incongruence",
        "bn",
        {**_SETTINGS, "sampling": "random", "min_paragraphs": 3},
        "The Bangla GHDE paper's model.",
    ),
    Preset("bghde", "ghde", "comments", "bn", _SETTINGS, "The Bangla GHDE paper's model, trained on comments."),
]


def chunk(sentences: list[str]) -> list[str]:
    """Group `sentences` into paragraphs of the size that the paper uses for a body of that length."""
    size = next((size for max_count, size in _PARAGRAPH_SIZES if len(sentences) <= max_count), 20)
    return [" ".join(sentences[start : start + size]) for start in range(0, len(sentences), size)]
