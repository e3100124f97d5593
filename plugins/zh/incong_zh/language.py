"""Chinese words, sentences and numbers, in both scripts."""

import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

import opencc
import rjieba

from incong.text.language import Language
from incong.text.numbers import Number
from incong_zh.cues import CUES

_DIGITS = "零一二三四五六七八九"
_COUNTERS = "人名个位例宗起件家国州省市县岁年月日天周次度届场倍死伤亡架艘辆台项条间座所支只元美港欧英点分连大成%"
_TENTHS = re.compile(r"成([1-9一二三四五六七八九半])?(?![为立功员长交本都果])")
_SPELLED_YEAR = re.compile(r"[一二][〇零九][〇零一二三四五六七八九]{2}(?=年)")
_TO_DIGITS = str.maketrans("〇" + _DIGITS, "00123456789")
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_FULL_WIDTH_PUNCTUATION = (("，", ","), ("：", ":"), ("（", "("), ("）", ")"), ("；", ";"), ("！", "!"), ("？", "?"))
_REPUBLIC_ERA = 1911
_MAX_CACHED_LENGTH = 1000


@cache
def _load_simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def _normalize_text(text: str) -> str:
    # These characters occur in every paragraph; once they are replaced, NFKC usually takes its fast path.
    for wide, narrow in _FULL_WIDTH_PUNCTUATION:
        text = text.replace(wide, narrow)
    # OpenCC takes a C string, which would end at a NUL.
    return _load_simplifier().convert(Language().normalize(text).replace("\0", " ")).replace("著", "着")


# Story extraction, segmentation and number parsing each normalise the same paragraph.
_normalize_cached = lru_cache(8192)(_normalize_text)


class Chinese(Language):
    code = "zh"
    name = "Chinese"
    aliases = ("zho", "chi", "cmn", "中文")
    scripts = ("Han",)
    data = Path(__file__).parent / "data"
    joiner = ""
    full_stops = "。！？!?"
    paragraph_length = 110
    entailment_model = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    number_words = {**{digit: value for value, digit in enumerate(_DIGITS)}, "两": 2, "廿": 20}
    scale_words = {"十": 10, "百": 1e2, "千": 1e3, "万": 1e4, "亿": 1e8, "兆": 1e12}
    percent_words = ("个百分点", "百分点", "趴")
    cues = CUES

    def normalize(self, text: str) -> str:
        """Return `text` normalised and converted to Simplified characters, so that the two scripts match."""
        return _normalize_cached(text) if len(text) < _MAX_CACHED_LENGTH else _normalize_text(text)

    def pieces(self, text: str) -> list[str]:
        return rjieba.cut(self.normalize(text))

    def words(self, piece: str) -> list[str]:
        return piece.split()

    def subwords(self, stem: str) -> list[str]:
        return [stem] if stem.isascii() else list(stem)

    def is_name(self, word: str) -> bool:
        return len(word) > 1 and (word[0].isupper() or rjieba.tag(word)[0][1] in ("nr", "ns", "nt", "nrt", "nrfg"))

    def find_numbers(self, text: str) -> list[Number]:
        text = _SPELLED_YEAR.sub(lambda year: year[0].translate(_TO_DIGITS), text)
        # "3000多万" is some 30 million: moving 多 behind the scale word preserves all offsets.
        text = re.sub("([多余])([万亿])", r"\2\1", text)
        numbers: list[Number] = []
        for number in super().find_numbers(text):
            if (numbers and number.start < numbers[-1].end) or text.startswith("百分", number.start):
                continue
            self._apply_number_idioms(number, text)
            # Most single numerals are parts of words: 一些, 统一, 十分, 三星.
            if not number.is_spelled or number.end - number.start > 1 or text[number.end : number.end + 1] in _COUNTERS:
                numbers.append(number)
        return numbers

    def _apply_number_idioms(self, number: Number, text: str) -> None:
        number_text = text[number.start : number.end]
        if number.value <= 10 and (tenths := _TENTHS.match(text, number.end)):
            units = {"半": 5, None: 0}.get(tenths[1]) or unicodedata.numeric(tenths[1] or "0")
            number.value, number.precision = 10 * number.value + units, 1 if units else 10
            number.percent, number.end = True, tenths.end()
        elif text.endswith("百分之", 0, number.start):
            number.percent, number.start = True, number.start - 3
        elif len(number_text) > 2 and number_text[-2] in "百千万亿" and number_text[-1] in f"123456789{_DIGITS}":
            # "2万5" is short for 25,000.
            units, number.precision = unicodedata.numeric(number_text[-1]), self.scale_words[number_text[-2]] / 10
            number.alternative_value = number.value
            number.value += units * (number.precision - 1)
        elif text.startswith("年", number.end) and 60 <= number.value <= 130:
            number.alternative_value = number.value + _REPUBLIC_ERA

    def negate(self, headline: str) -> str | None:
        verb = next((word for word, tag in rjieba.tag(headline) if tag == "v" and len(word) > 1), None)
        negation = ("未", "不", "不会", "否认", "拒绝")[len(headline) % 5]
        return headline.replace(verb, negation + verb, 1) if verb else None

    def confidence(self, sample: str) -> float:
        script_fraction = self.script_share(sample)
        if script_fraction and len(_KANA.findall(sample)) > len(sample) / 10:
            return 0.0
        # One character is equivalent to three Latin letters, and Chinese stories quote many English names.
        return 3 * script_fraction / (1 + 2 * script_fraction)
