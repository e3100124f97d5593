"""Pretrained word vectors: from a file, a plugin's named set or a sentence-transformers model."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from incong.errors import IncongError
from incong.features.embedding_files import read_vectors
from incong.features.lexicon import SUBWORD_PREFIX, Lexicon
from incong.features.sentence_transformer import SentenceTransformerEncoder
from incong.features.term_statistics import l2_normalize
from incong.plugins.registry import get_registry
from incong.plugins.specs import EmbeddingSpec
from incong.text.language import Language

log = logging.getLogger(__name__)
CORPUS = "corpus"
"""The `embeddings` setting that trains vectors on the training corpus."""
_VECTOR_FILE_SUFFIXES = (".txt", ".tsv", ".vec", ".bin", ".gz", ".bz2", ".zip")


def find_vector_file(source: str, language: Language) -> Path | None:
    """Return the file that `source` names, as a path or as a plugin's set for `language`; None if it is neither."""
    if Path(source).is_file():
        return Path(source)
    if specs := get_registry().find_all(EmbeddingSpec, lang=language.code, name=source):
        return specs[-1].fetch()
    if source.endswith(_VECTOR_FILE_SUFFIXES):
        raise IncongError(f"The embeddings file {source} does not exist.")
    return None


def load_pretrained_vectors(
    source: str,
    language: Language,
    words: Collection[str],
    get_key: Callable[[str], str],
    get_surface_forms: Callable[[], dict[str, str]] = dict,
) -> dict[str, np.ndarray]:
    """Return the vectors that `source` has for `words` in `language`.

    `get_key` maps a file's tokens to `words`. A sentence-transformers model encodes each word itself, or its entry in
    `get_surface_forms()`.
    """
    if path := find_vector_file(source, language):
        vectors = read_vectors(path, words, get_key)
    else:
        encoder, forms = _load_encoder(source, language), get_surface_forms()
        log.info(f"Encoding {len(words):,} words with {source}.")
        matrix = encoder.encode_words([forms.get(word, word) for word in words]) if words else ()
        vectors = dict(zip(words, matrix, strict=True))
    if not vectors:
        raise IncongError(f"{source} has a vector for none of the corpus's words. Is it for {language.name}?")
    return vectors


def load_initial_vectors(
    source: str | None,
    lexicon: Lexicon,
    term_count: int,
    dimensions: int,
    seed: int,
    documents: Iterable[Sequence[str]] = (),
) -> np.ndarray | None:
    """Return unit vectors from `source` for the first `term_count` terms of `lexicon`; None if there is no source.

    Vectors are truncated to `dimensions`, and a missing term gets low-variance noise from `seed`. A stem is often not a
    word, so a sentence-transformers model encodes its most frequent surface form in `documents`.
    """
    if not source or source == CORPUS:
        return None

    def get_term(token: str) -> str:
        words = lexicon.language.words(token)
        return lexicon.analyze_word(words[0])[0][0] if len(words) == 1 else ""

    def find_surface_forms() -> dict[str, str]:
        counts = lexicon.count_words(documents)
        return {get_term(word): word for word in sorted(counts, key=lambda word: (counts[word], word))}

    terms = dict.fromkeys(term for term in lexicon.vocabulary[:term_count] if not term.startswith(SUBWORD_PREFIX))
    vectors = load_pretrained_vectors(source, lexicon.language, terms, get_term, find_surface_forms)
    matrix = np.random.default_rng(seed).normal(0, 0.01, (term_count, dimensions)).astype(np.float32)
    for term, vector in vectors.items():
        matrix[lexicon.get_term_id(term), : len(vector)] = l2_normalize(vector[:dimensions])
    return matrix


def _load_encoder(source: str, language: Language) -> SentenceTransformerEncoder:
    try:
        return SentenceTransformerEncoder(source)
    except IncongError as error:
        names = sorted(spec.name for spec in get_registry().find_all(EmbeddingSpec, lang=language.code))
        raise IncongError(
            f"{source} is neither a file nor the name of {language.name} word vectors "
            f"({', '.join([*names, CORPUS])}), so it was read as a sentence-transformers model. {error}"
        ) from error
