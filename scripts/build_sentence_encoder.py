"""Rebuild the shipped sentence encoder: python scripts/build_sentence_encoder.py DATA_DIRECTORY

English tokens come from an English static model, which is much better at English than the multilingual one. Bangla and
Chinese tokens come from the multilingual model, rotated into the English model's space. Both models are MIT-licensed.
"""

import sys
from itertools import islice
from pathlib import Path

import numpy as np
import orjson
import regex
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file, save_file
from scipy.linalg import orthogonal_procrustes

from incong.features.sentence_encoder import (
    ENCODER_DIRECTORY,
    LANGUAGES_FILE,
    VECTORS_FILE,
    VOCABULARY_FILE,
    WORD_PREFIX,
    LongestMatchTokenizer,
)
from incong.features.term_statistics import l2_normalize
from incong.plugins.registry import get_registry
from incong.readers.reader import read_rows
from incong.readers.schema import ARTICLES

ENGLISH_MODEL = "minishlab/potion-base-32M"
MULTILINGUAL_MODEL = "minishlab/potion-multilingual-128M"
DIMENSIONS = 256
ENGLISH_TOKEN_COUNT = 46_000
WHITENING_EXPONENT = 0.15
ARTICLES_PER_FILE = 500
type TokenTable = dict[str, np.ndarray]
"""The vector of each token."""


def download_model(name: str) -> tuple[list, np.ndarray]:
    """Return the vocabulary and the embedding matrix of the hub model `name`."""
    vocabulary = orjson.loads(Path(hf_hub_download(name, "tokenizer.json")).read_bytes())["model"]["vocab"]
    return list(vocabulary), load_file(hf_hub_download(name, "model.safetensors"))["embeddings"][:, :DIMENSIONS]


def load_english_tokens() -> TokenTable:
    """Return the most frequent WordPiece tokens, with a word prefix instead of a continuation prefix."""
    tokens, vectors = download_model(ENGLISH_MODEL)
    table = {
        token[2:] if token.startswith("##") else WORD_PREFIX + token: vectors[index]
        for index, token in enumerate(tokens)
        if regex.fullmatch("(?:##)?(?:[a-z]+|[0-9]+)", token)
    }
    return dict(islice(table.items(), ENGLISH_TOKEN_COUNT))


def select_tokens(table: TokenTable, lang: str) -> TokenTable:
    """Return the tokens of `table` in the script of the language `lang`, under their normalised spellings."""
    language = get_registry().get_language(lang)
    # In a language without spaces, a prefixed token would win over a longer, unprefixed one.
    prefix = f"{WORD_PREFIX}?" if language.joiner else ""
    pattern = regex.compile(rf"{prefix}(?:(?=[\p{{L}}\p{{M}}])\p{{{language.scripts[0]}}})+")
    selected: TokenTable = {}
    for token in filter(pattern.fullmatch, table):
        if (normalized := language.normalize(token)) == token or normalized not in table:
            selected.setdefault(normalized, table[token])
    return selected


def read_sentences(data_directory: Path, lang: str) -> list[str]:
    language = get_registry().get_language(lang)
    return [
        language.normalize(sentence)
        for path in sorted((data_directory / "news" / lang).iterdir())
        for row in islice(read_rows([path], ARTICLES), ARTICLES_PER_FILE)
        if isinstance(row, dict)
        for sentence in language.sentences(row["body"][:1500])[1:5]
    ]


def center_vectors(table: TokenTable, sentences: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the vectors of the tokens in `table` and of `sentences`, without the mean that identifies the language."""
    vectors = np.stack(list(table.values()))
    indices = list(map(LongestMatchTokenizer(list(table)).tokenize_text, sentences))
    counts = np.bincount(np.concatenate(indices), minlength=len(vectors)).astype(np.float32)
    norms = np.linalg.norm(vectors, axis=1)
    vectors -= np.outer(norms, counts @ vectors / (counts @ norms))
    vectors *= counts.sum() / (counts @ norms)
    return vectors, l2_normalize(np.stack([vectors[row].sum(0) for row in indices]))


def compute_whitening(sentence_vectors: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(sentence_vectors.T @ sentence_vectors)
    return axes * (variances / variances.mean()) ** -WHITENING_EXPONENT @ axes.T


def build_encoder(data_directory: Path) -> None:
    tokens, vectors = download_model(MULTILINGUAL_MODEL)
    multilingual = {token: vector for (token, _), vector in zip(tokens, vectors, strict=True)}
    tables = {"en": load_english_tokens()} | {lang: select_tokens(multilingual, lang) for lang in ("bn", "zh")}
    sentences = {lang: read_sentences(data_directory, lang) for lang in tables}
    centered = {lang: center_vectors(table, sentences[lang]) for lang, table in tables.items()}
    english_vectors = centered["en"][0] @ compute_whitening(centered["en"][1])
    whitening = compute_whitening(np.concatenate([centered["bn"][1], centered["zh"][1]]))

    # The English words that both models have determine the rotation.
    is_shared = np.array([token[0] == WORD_PREFIX and token in multilingual for token in tables["en"]])
    shared = {token: multilingual[token] for token, keep in zip(tables["en"], is_shared, strict=True) if keep}
    source, target = l2_normalize(np.stack(list(shared.values())) @ whitening), l2_normalize(english_vectors[is_shared])
    rotation, _ = orthogonal_procrustes(source - source.mean(0), target - target.mean(0))

    rotated = [centered[lang][0] @ whitening @ rotation for lang in ("bn", "zh")]
    matrix = np.concatenate([english_vectors, *rotated])
    scales = (np.abs(matrix).max(1) / 127).astype(np.float16)
    quantized = np.rint(matrix / np.maximum(scales, 1e-6)[:, None]).clip(-127, 127).astype(np.int8)
    ENCODER_DIRECTORY.mkdir(exist_ok=True)
    save_file({"vectors": quantized, "scales": scales}, ENCODER_DIRECTORY / VECTORS_FILE)
    vocabulary = "\n".join(token for table in tables.values() for token in table)
    (ENCODER_DIRECTORY / VOCABULARY_FILE).write_text(vocabulary, encoding="utf-8")
    (ENCODER_DIRECTORY / LANGUAGES_FILE).write_text("".join(f"{lang}\n" for lang in tables), encoding="utf-8")
    print({lang: len(table) for lang, table in tables.items()})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build_encoder(Path(sys.argv[1]))
