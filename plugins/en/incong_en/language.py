"""English words, sentences and numbers."""

import re
import threading
from functools import cached_property
from pathlib import Path

import Stemmer

from incong.text.language import Language
from incong_en.cues import CUES

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_ABBREVIATIONS = (
    "mr mrs ms dr prof st sr jr sen sens rep reps gov gen lt col sgt capt cmdr adm rev hon inc corp co ltd vs no mt ft "
    "jan feb aug sept sep oct nov dec calif fla ariz colo conn mich minn tenn va pa ga ky md mo wis"
)
_UNSPACED_FULL_STOP = re.compile(r"(?<=[a-z]{2})\.(?=[A-Z][a-z])")
_WORD = re.compile(r"[^\W\d_]+")
_NEGATIONS = (
    (re.compile(r"\b(will|is|are|was|were|has|have|should|could|would|must)\b(?! not)", re.I), r"\1 not"),
    (re.compile(r"\b(agree|vow|decide|plan|promise|vote|expect)(s|d|ed)? to\b", re.I), r"\1\2 not to"),
    (re.compile(r"^(\S+(?: \S+){0,2}?) ([a-z]{2,}[^siu\W])s\b"), r"\1 does not \2"),
)
_thread_state = threading.local()


class English(Language):
    code = "en"
    name = "English"
    aliases = ("eng",)
    scripts = ("Latin",)
    data = Path(__file__).parent / "data"
    abbreviations = frozenset(_ABBREVIATIONS.split())
    negating_edits = _NEGATIONS
    paragraph_length = 280
    number_words = {
        **{word: value for value, word in enumerate(_UNITS.split())},
        **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
        **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
    }
    scale_words = {
        "dozen": 12,
        "hundred": 1e2,
        "thousand": 1e3,
        "lakh": 1e5,
        "crore": 1e7,
        **dict.fromkeys(("million", "mln", "mn"), 1e6),
        **dict.fromkeys(("billion", "bln", "bn"), 1e9),
        **dict.fromkeys(("trillion", "trln"), 1e12),
    }
    short_scales = {"k": 1e3, "m": 1e6, "b": 1e9, "t": 1e12, "tn": 1e12}
    percent_words = ("percent", "per cent", "pct")
    months = tuple((month,) for month in _MONTHS.split())
    cues = CUES
    entailment_model = "cross-encoder/nli-deberta-v3-xsmall"

    def words(self, piece: str) -> list[str]:
        # Scrapers lose the space in "ended.The".
        return super().words(_UNSPACED_FULL_STOP.sub(". ", piece) if "." in piece else piece)

    def stem(self, word: str) -> str:
        # A Snowball stemmer must not be shared between threads.
        if not hasattr(_thread_state, "stemmer"):
            _thread_state.stemmer = Stemmer.Stemmer("english", 0)
        word = word.replace(".", "")
        return _thread_state.stemmer.stemWord(self._base_forms.get(word, word))

    def confidence(self, sample: str) -> float:
        """Many languages share the script, so English text requires its own function words and few foreign ones."""
        script_fraction = self.script_share(sample)
        if script_fraction < 0.3:
            return script_fraction
        words = _WORD.findall(sample.lower())
        marker_count = sum(word in self._markers for word in words)
        foreign_count = sum(word in self._foreign_markers or not word.isascii() for word in words)
        if foreign_count > max(1, 2 * marker_count) or (len(words) >= 30 and marker_count < len(words) / 25):
            return 0.0
        return script_fraction * (0.55 + min(0.45, 2 * marker_count / len(words)))

    @cached_property
    def _markers(self) -> frozenset[str]:
        return self.read_word_list("markers")

    @cached_property
    def _foreign_markers(self) -> frozenset[str]:
        return self.read_word_list("foreign_markers")

    @cached_property
    def _base_forms(self) -> dict[str, str]:
        return {form: base for base, *forms in map(str.split, self.read_data_lines("irregular")) for form in forms}
