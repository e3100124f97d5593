"""The interface between the core and a language. A plugin subclasses `Language` and overrides what differs."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

import regex

from incong.text.cues import Cues
from incong.text.numbers import Number, NumberReader
from incong.text.relations import Relations

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
_NON_ASCII_DIGIT = re.compile(r"[^\D0-9]")
# Combining marks belong to words: `\w` in `re` would split a word at every vowel sign.
_TOKEN = regex.compile(r"\p{N}+(?:[.,]\p{N}+)*|[\p{L}\p{M}]+(?:['.][\p{L}\p{M}]+)*|\S")
_LETTERS = regex.compile(r"\p{L}")
CLOSING_PUNCTUATION = "\"'”’»)]」』）】》"


class Language:
    """The defaults suit a language that puts spaces between words."""

    code: str = ""
    name: str = ""
    aliases: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()
    """Unicode script names, such as `Latin`."""
    data: Path | None = None
    """The directory of word lists that `read_data_lines` reads."""
    joiner: str = " "
    """The separator between two words or sentences."""
    full_stops: str = "।॥。！？"
    """Punctuation that always ends a sentence. `.`, `!` and `?` do so only before a space."""
    abbreviations: frozenset[str] = frozenset()
    """Lower-case words whose dot ends no sentence."""
    paragraph_length: int = 300
    """The typical paragraph length in characters, which `chunk` targets."""
    number_words: Mapping[str, float] = MappingProxyType({})
    scale_words: Mapping[str, float] = MappingProxyType({})
    short_scales: Mapping[str, float] = MappingProxyType({})
    """Suffixes that scale the adjacent digits, as in `3.2m`."""
    number_suffixes: tuple[str, ...] = ()
    """Suffixes that a number word may have."""
    percent_words: tuple[str, ...] = ()
    months: tuple[tuple[str, ...], ...] = ()
    """The spellings of each month, from January."""
    negating_edits: tuple[tuple[re.Pattern[str], str], ...] = ()
    """Patterns and their replacements, which `negate` tries in order."""
    cues: Cues = Cues()
    entailment_model: str | None = None
    """The hub model that `--deep` uses."""

    def normalize(self, text: str) -> str:
        """Return `text` in NFKC with ASCII digits and no invisible characters. Letter case is preserved."""
        if text.isascii():
            return text
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("’", "'").replace("‘", "'")
        return _NON_ASCII_DIGIT.sub(lambda digit: str(int(digit[0])), text)

    def pieces(self, text: str) -> list[str]:
        """Split raw `text` coarsely. This is the hot path, since the result of `words` is cached for each piece."""
        return text.split()

    def words(self, piece: str) -> list[str]:
        """Return the normalised words, numbers and punctuation in `piece`."""
        return [piece] if piece.isascii() and piece.isalpha() else _TOKEN.findall(self.normalize(piece))

    def tokens(self, text: str) -> list[str]:
        """Return the normalised words, numbers and punctuation in raw `text`."""
        return [word for piece in self.pieces(text) for word in self.words(piece)]

    def stem(self, word: str) -> str:
        """Return the form that the lower-case `word` shares with its inflections."""
        return word

    def subwords(self, stem: str) -> list[str]:
        """Return coarser keys for `stem`, which match related words that have different stems."""
        return [stem[:4]]

    def is_name(self, word: str) -> bool:
        """Return whether the spelling of `word` suggests a name. Corpus statistics aggregate the answers."""
        return word[:1].isupper()

    def is_abbreviation(self, word: str) -> bool:
        """Return whether a dot after the normalised `word` does not end a sentence."""
        initial = word.rpartition(".")[2]
        return (len(initial) == 1 and initial.isalpha()) or word.lower() in self.abbreviations

    def sentences(self, text: str) -> list[str]:
        """Split raw `text` into sentences, each with its closing quotes."""
        sentences, start = [], 0
        for end in self._sentence_end.finditer(text):
            if end[0][0] == "." and self._is_sentence_continued(text, start, end.start(), end.end()):
                continue
            sentences.append(text[start : end.end()].strip())
            start = end.end()
        return [sentence for sentence in (*sentences, text[start:].strip()) if sentence]

    def ends_sentence(self, text: str) -> bool:
        """Return whether `text` ends with terminal punctuation, before any closing quotes."""
        return text.rstrip(CLOSING_PUNCTUATION)[-1:] in f".!?…{self.full_stops}"

    def has_cue(self, name: str, text: str) -> bool:
        """Return whether the cue `name` occurs in the normalised lower-case form of `text`."""
        return self.cues.compiled[name].search(self.normalize(text).lower()) is not None

    def extract_content_stems(self, text: str) -> set[str]:
        """Return the stems of the words and numbers in `text`, without stop words."""
        words = {word.lower() for word in self.tokens(text) if word[0].isalnum()}
        return {self.stem(word) for word in words - self.stopwords}

    def chunk(self, sentences: list[str]) -> list[str]:
        """Group `sentences` into paragraphs, for a body that has no line breaks."""
        groups: list[list[str]] = []
        length = self.paragraph_length
        for sentence in sentences:
            if length + len(sentence) / 2 > self.paragraph_length:
                groups.append([])
                length = 0
            groups[-1].append(sentence)
            length += len(sentence)
        if len(groups) > 1 and length < self.paragraph_length / 4:
            groups[-2:] = [groups[-2] + groups[-1]]
        return [self.joiner.join(group) for group in groups]

    def find_numbers(self, text: str) -> list[Number]:
        """Return the numbers in normalised `text`."""
        return self.number_reader.find_numbers(text)

    def negate(self, headline: str) -> str | None:
        """Return the normalised `headline` with a negation added, or None if no edit applies."""
        for pattern, replacement in self.negating_edits:
            if (negated := pattern.sub(replacement, headline, count=1)) != headline:
                return negated
        return None

    def confidence(self, sample: str) -> float:
        """Return the confidence, from 0 to 1, that `sample` is in this language, by script and stop words."""
        script_fraction = self.script_share(sample)
        if script_fraction < 0.3 or not self.stopwords:
            return script_fraction
        words = sample.lower().split()
        return script_fraction * (0.6 + min(0.4, sum(word in self.stopwords for word in words) / len(words)))

    def script_share(self, sample: str) -> float:
        """Return the fraction of the letters in `sample` that are in `scripts`."""
        count = sum(map(len, self._script_letters.findall(sample)))
        return count and count / (count + sum(map(len, self._non_script_letters.findall(sample))))

    def read_data_lines(self, name: str) -> list[str]:
        """Return the lines of the file `name`.txt in `data`, or [] if it does not exist."""
        path = self.data and self.data / f"{name}.txt"
        return path.read_text(encoding="utf-8").splitlines() if path and path.is_file() else []

    def read_word_list(self, name: str) -> frozenset[str]:
        """Return the normalised lower-case words of the file `name`.txt in `data`."""
        return frozenset(self.normalize(word).lower() for line in self.read_data_lines(name) for word in line.split())

    @cached_property
    def stopwords(self) -> frozenset[str]:
        return self.read_word_list("stopwords")

    @cached_property
    def negations(self) -> frozenset[str]:
        return self.read_word_list("negations")

    @cached_property
    def hedges(self) -> frozenset[str]:
        return self.read_word_list("hedges")

    @cached_property
    def outlets(self) -> frozenset[str]:
        """The normalised lower-case outlet names in `data/outlets.txt`, whose lines are comma-separated."""
        lines = (self.normalize(line).lower() for line in self.read_data_lines("outlets"))
        return frozenset(name.strip() for line in lines for name in line.split(","))

    @cached_property
    def relations(self) -> Relations:
        return Relations(self)

    @cached_property
    def number_reader(self) -> NumberReader:
        return NumberReader(self)

    @cached_property
    def _sentence_end(self) -> re.Pattern[str]:
        stops = re.escape(self.full_stops)
        # A straight quote after a full stop closes the sentence only if no word starts right after it.
        closing = rf"(?:[{re.escape(CLOSING_PUNCTUATION[2:])}]|[\"'](?!\w))*"
        return re.compile(
            rf"[{stops}][{stops}!?]*{closing}|[.!?](?<![.!?]{{2}})[.!?]*+[{re.escape(CLOSING_PUNCTUATION)}]*(?=\s|$)"
        )

    @cached_property
    def _script_letters(self) -> regex.Pattern[str]:
        return regex.compile("[" + "".join(rf"\p{{{script}}}" for script in self.scripts) + "]+")

    @cached_property
    def _non_script_letters(self) -> regex.Pattern[str]:
        return regex.compile(r"[^\P{L}" + "".join(rf"\p{{{script}}}" for script in self.scripts) + "]+")

    def _is_sentence_continued(self, text: str, start: int, dot_index: int, end: int) -> bool:
        word = text[max(start, dot_index - 12) : dot_index].rpartition(" ")[2].lstrip("\"'“‘(")
        return self.is_abbreviation(self.normalize(word)) or text[end : end + 2].strip().islower()


def has_letters(text: str) -> bool:
    """Return whether `text` contains a letter of any script."""
    return text[:1].isalpha() or _LETTERS.search(text) is not None
