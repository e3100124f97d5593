"""Per-term corpus statistics and embeddings: all the lexical knowledge that a model stores."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array

from incong.features.lexicon import Lexicon
from incong.features.tokens import Tokens
from incong.plugins.specs import Tokenizer
from incong.text.language import Language

PROPERTIES = ("idf", "repeat_rate", "earlier_rate", "lead_rate", "copy_rate", "name_rate", "boilerplate", "advert")
"""The stored columns, each from 0 to 1.

idf: normalised inverse document frequency.
repeat_rate, earlier_rate, lead_rate: of the paragraphs with the term, the fraction that share it with another paragraph
of their story, that share it with an earlier one, and that are the first paragraph.
copy_rate: of the headlines with the term, the fraction whose story has it too.
name_rate: the fraction of its occurrences that are spelled like a proper noun.
boilerplate, advert: above 0.5 if the term is more frequent in such text than in stories.
"""
IDF, REPEAT_RATE, EARLIER_RATE, LEAD_RATE, COPY_RATE, NAME_RATE, BOILERPLATE, ADVERT = range(len(PROPERTIES))
_VOCABULARY_FILE = "vocabulary.txt"
_TENSORS_FILE = "words.safetensors"


@dataclass
class WordStatistics:
    """The properties and vectors of the terms in `lexicon`."""

    lexicon: Lexicon
    tensors: dict[str, np.ndarray]
    """uint8 `properties`, with a last row for unknown terms; int8 `vectors` of the first terms, with their `scales`."""

    @classmethod
    def pack(cls, lexicon: Lexicon, properties: np.ndarray, vectors: np.ndarray) -> WordStatistics:
        """Quantise the `properties` and `vectors` of the terms in `lexicon` to 8 bits."""
        scales = (np.abs(vectors).max(1, initial=0) / 127).astype(np.float16)
        quantized = np.rint(vectors / np.maximum(scales, 1e-6)[:, None]).clip(-127, 127).astype(np.int8)
        tensors = {"properties": np.rint(255 * properties).astype(np.uint8), "vectors": quantized, "scales": scales}
        return cls(lexicon, tensors)

    @cached_property
    def properties(self) -> np.ndarray:
        """One row of `PROPERTIES` for each term, and a last row for unknown terms."""
        return self.tensors["properties"].astype(np.float32) / 255

    @cached_property
    def vectors(self) -> np.ndarray:
        """The term vectors, whose norm grows with topical specificity, and a last zero row for terms without one."""
        vectors = self.tensors["vectors"] * self.tensors["scales"].astype(np.float32)[:, None]
        return np.concatenate([vectors, np.zeros((1, vectors.shape[1]), np.float32)])

    @cached_property
    def unit_vectors(self) -> np.ndarray:
        """`vectors`, L2-normalised."""
        return l2_normalize(self.vectors)

    def get_properties(self, term_ids: np.ndarray) -> np.ndarray:
        """Return one row of `PROPERTIES` for each of `term_ids`."""
        return self.properties.take(term_ids, axis=0, mode="clip")

    def get_idf(self, term_ids: np.ndarray) -> np.ndarray:
        """Return the normalised IDF of each of `term_ids`."""
        return self._contiguous_idf.take(term_ids, mode="clip")

    def embed_texts(self, tokens: Tokens) -> np.ndarray:
        """Return the sum of the content words' vectors for each text in `tokens`."""
        words = tokens.content
        rows = np.minimum(words.terms, len(self.vectors) - 1)
        counts = csr_array((np.ones(len(rows), np.float32), rows, words.starts), (len(words), len(self.vectors)))
        return counts @ self.vectors

    def save(self, directory: Path) -> None:
        """Write the vocabulary and tensors to `directory`."""
        (directory / _VOCABULARY_FILE).write_bytes("\n".join(self.lexicon.vocabulary).encode(errors="replace"))
        save_file(self.tensors, directory / _TENSORS_FILE)

    @classmethod
    def load(cls, directory: Path, language: Language, tokenizer: Tokenizer | None = None) -> WordStatistics:
        """Read the statistics in `directory`, with a lexicon for `language` and `tokenizer`."""
        vocabulary = (directory / _VOCABULARY_FILE).read_text(encoding="utf-8").split()
        tensors = load_file(directory / _TENSORS_FILE)
        if tensors["properties"].shape != (len(vocabulary) + 1, len(PROPERTIES)):
            raise ValueError(f"the {len(vocabulary):,} terms in {_VOCABULARY_FILE} do not match {_TENSORS_FILE}")
        return cls(Lexicon(language, vocabulary, tokenizer), tensors)

    @cached_property
    def _contiguous_idf(self) -> np.ndarray:
        return self.properties[:, IDF].copy()


def compute_idf(document_frequencies: np.ndarray, document_count: int) -> np.ndarray:
    """Return the smoothed IDF of terms with `document_frequencies` among `document_count`, scaled to at most 1."""
    return np.log((document_count + 2) / (document_frequencies + 1)) / np.log(document_count + 2)


def l2_normalize(vectors: np.ndarray) -> np.ndarray:
    """Scale `vectors` to unit length along the last axis. Zero vectors stay zero."""
    return vectors / np.sqrt(np.einsum("...d,...d->...", vectors, vectors) + 1e-12)[..., None]
