"""A sentiment score for each token, from ANTUSD or NTUSD, with the bigram rule of Chen et al. (2022)."""

import codecs
import csv
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from incong.errors import IncongError
from incong.plugins.specs import Options
from incong_zh.language import Chinese

_LEXICON_FILE = "sentiment.json"
_LEXICON_HELP = (
    "Give ANTUSD's opinion_word.csv, or the directory of NTUSD's positive and negative lists, with "
    "--set sentiment.lexicon=PATH. To train without one, use --features pos."
)


def compute_token_scores(tokens: Sequence[str], lexicon: Mapping[str, float]) -> list[float]:
    """Return the mean character score of each of `tokens`.

    A character's score is the mean `lexicon` score of the token and the bigrams that cover it, or 0.
    """
    text = "".join(tokens)
    spans = list(pairwise(accumulate(map(len, tokens), initial=0)))
    covering_scores: list[list[float]] = [[] for _ in text]
    for start, end in dict.fromkeys([*spans, *((start, start + 2) for start in range(len(text) - 1))]):
        if (score := lexicon.get(text[start:end])) is not None:
            for scores in covering_scores[start:end]:
                scores.append(score)
    character_scores = [fmean(scores) if scores else 0.0 for scores in covering_scores]
    return [sum(character_scores[start:end]) / max(1, end - start) for start, end in spans]


class Sentiment:
    """The `sentiment` token feature. It saves the lexicon with the model, so scoring does not need the source file."""

    width = 1

    def __init__(self, options: Options) -> None:
        self.path = options.get("sentiment.lexicon")
        self._normalize = lru_cache(200_000)(Chinese().normalize)

    @cached_property
    def lexicon(self) -> dict[str, float]:
        if not self.path or not Path(str(self.path)).exists():
            raise IncongError(
                f"The sentiment feature has no lexicon{f' at {self.path}' * bool(self.path)}. {_LEXICON_HELP}"
            )
        path = Path(self.path)
        scores = defaultdict(list)
        for word, score in _read_ntusd(path) if path.is_dir() else _read_antusd(path):
            scores[self._normalize(word)].append(score)
        if not scores:
            raise IncongError(f"{path} contains no scored words. {_LEXICON_HELP}")
        return {word: fmean(word_scores) for word, word_scores in scores.items()}

    def __call__(self, texts: Sequence[Sequence[str]]) -> list[np.ndarray]:
        score_lists = (compute_token_scores(list(map(self._normalize, tokens)), self.lexicon) for tokens in texts)
        return [np.array(scores, np.float32).reshape(-1, 1) for scores in score_lists]

    def save(self, directory: Path) -> None:
        """Write the lexicon to `directory`."""
        (directory / _LEXICON_FILE).write_text(json.dumps(self.lexicon, ensure_ascii=False), encoding="utf-8")

    def load(self, directory: Path) -> None:
        """Read the lexicon that `save` wrote to `directory`."""
        self.lexicon = json.loads((directory / _LEXICON_FILE).read_text(encoding="utf-8"))


def _read_antusd(path: Path) -> Iterator[tuple[str, float]]:
    for line_number, cells in enumerate(csv.reader(_read_lines(path)), 1):
        if not "".join(cells).strip() or cells[0].strip().lower() == "word":
            continue
        score = math.nan
        with suppress(ValueError, IndexError):
            score = float(cells[1])
        if not -1 <= score <= 1:
            raise IncongError(
                f"{path}, line {line_number} is not a word, a comma and a score from -1 to 1. {_LEXICON_HELP}"
            )
        yield cells[0].strip(), score


def _read_ntusd(directory: Path) -> Iterator[tuple[str, float]]:
    for names, score in ((("positive", "正面"), 1.0), (("negative", "負面"), -1.0)):
        paths = [path for path in sorted(directory.glob("*.txt")) if any(name in path.name.lower() for name in names)]
        if not paths:
            raise IncongError(f"{directory} has no {names[0]} list. {_LEXICON_HELP}")
        yield from ((word.strip(), score) for path in paths for word in _read_lines(path) if word.strip())


def _read_lines(path: Path) -> list[str]:
    """Both lexicons are distributed in UTF-16, UTF-8 and Big5."""
    content = path.read_bytes()
    for encoding in (
        ("utf-16",) if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else ("utf-8-sig", "cp950")
    ):
        with suppress(UnicodeError):
            return content.decode(encoding).splitlines()
    raise IncongError(f"{path} is not UTF-16, UTF-8 or Big5 text.")
