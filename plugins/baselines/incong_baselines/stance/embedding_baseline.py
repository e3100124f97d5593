"""The base class of Godden et al.'s systems: word embeddings and augmented training pairs."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar
from zlib import crc32

import numpy as np
from safetensors.numpy import load_file, save_file

from incong.config import Settings
from incong.errors import IncongError, create_unknown_name_error
from incong.features.embeddings import load_word_vectors
from incong.items import StancePair
from incong.preprocessing.vocabulary import count_words
from incong.training.run import Run
from incong_baselines.stance import base
from incong_baselines.stance.augmentation import BODY_SPLITTERS, WordSubstituter
from incong_baselines.stance.wordnet import WordNet

_WORDS_FILE, _VECTORS_FILE = "words.json", "vectors.safetensors"


class EmbeddingBaseline(base.Baseline):
    options: ClassVar[Mapping[str, Any]] = {
        **base.Baseline.options,
        "dimensions": 300,
        "pieces": "whole",
        "substitutions": 0,
        "wordnet": "/usr/share/wordnet",
        "max_pairs": 20_000,
    }

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if self.option("pieces") not in BODY_SPLITTERS:
            raise create_unknown_name_error("pieces setting", self.option("pieces"), BODY_SPLITTERS)
        for name, minimum in (("max_pairs", 2), ("substitutions", 0)):
            if self.option(name) < minimum:
                raise IncongError(f"{name} must be at least {minimum}, not {self.option(name)}.")
        self.vectors: dict[str, np.ndarray] = {}
        self._get_random_vector = lru_cache(50_000)(self._create_random_vector)

    def embed_words(self, words: Sequence[str]) -> np.ndarray:
        """Return one vector for each of `words`."""
        rows = [self.vectors[word] if word in self.vectors else self._get_random_vector(word) for word in words]
        return np.array(rows, np.float32).reshape(len(words), self.dimensions)

    def fit_embeddings(self, pairs: Sequence[StancePair], run: Run) -> None:
        """Load or train vectors for the words of `pairs`, unless the model has some, and record them in `run`."""
        if not self.vectors:
            distinct_texts = dict.fromkeys(text for pair in pairs for text in (pair.headline, pair.body))
            texts = [self.get_words(text) for text in distinct_texts]
            counts = count_words(texts)
            vectors = load_word_vectors(counts, texts, self.settings, self.option("dimensions"))
            run.extra_metadata["vectors"] = vectors.metadata
            self._set_vectors(list(counts), vectors.matrix)

    def augment_pairs(self, pairs: Sequence[StancePair]) -> list[StancePair]:
        """Return a sample of up to `max_pairs` combinations of the headline variants and body segments of `pairs`."""
        rng, join = random.Random(self.settings.seed), self.language.joiner.join
        variants = {pair.headline: [pair.headline] for pair in pairs}
        if count := self.option("substitutions"):
            substituter = WordSubstituter(WordNet(self.option("wordnet")), self.vectors, self.language.stopwords)
            for headline, texts in variants.items():
                texts += [join(substituter.substitute_words(self.get_words(headline), rng)) for _ in range(count)]
        # Bodies are split as raw text, because sentence splitting needs their punctuation later.
        split_body, bodies = BODY_SPLITTERS[self.option("pieces")], dict.fromkeys(pair.body for pair in pairs)
        segments = {body: list(map(join, split_body(self.language.pieces(body)))) for body in bodies}
        combinations = [
            (pair, headline, body)
            for pair in pairs
            for headline in variants[pair.headline]
            for body in segments[pair.body]
        ]
        sample = rng.sample(combinations, min(len(combinations), self.option("max_pairs")))
        return [replace(pair, headline=headline, body=body) for pair, headline, body in sample]

    def save(self, directory: Path) -> None:
        base.write_json(directory / _WORDS_FILE, list(self.vectors))
        save_file({"vectors": np.array([*self.vectors.values()])}, directory / _VECTORS_FILE)

    def load(self, directory: Path) -> None:
        self._set_vectors(base.read_json(directory / _WORDS_FILE), load_file(directory / _VECTORS_FILE)["vectors"])

    def _set_vectors(self, words: list[str], matrix: np.ndarray) -> None:
        self.vectors = dict(zip(words, matrix, strict=True))
        self.dimensions, self._standard_deviation = matrix.shape[1], matrix.std()

    def _create_random_vector(self, word: str) -> np.ndarray:
        """Seed the vector from `word`, so that an out-of-vocabulary word still matches itself."""
        rng = np.random.default_rng(crc32(word.encode(errors="replace")))
        return rng.normal(0, self._standard_deviation, self.dimensions)
