"""Bangla words, sentences and numbers."""

import re
import unicodedata
from pathlib import Path

from incong.text.language import Language
from incong.text.numbers import Number
from incong_bn.cues import CUES

_SUFFIXES = (
    "গুলোতে গুলোকে গুলোর গুলো গুলির গুলি দেরকে দের েরা টিতে টিকে টির টি টার টা জনকে জনের য়ের েরও ের কেও কে তে রা েই েও য় ে র ও"
)
_SUFFIX = re.compile(f"(?<=..)(?:{'|'.join(unicodedata.normalize('NFC', _SUFFIXES).split())})$")
# Spellings that differ between outlets, with one pronunciation: vowel length, the two n's, the virama.
_HOMOPHONE_FOLDING = str.maketrans({"ী": "ি", "ূ": "ু", "ণ": "ন", "ঙ": "ং", "ঁ": None, "়": None, "্": None})
# Most pieces are a single word that is already in normal form, and normalisation is slow.
_NORMALIZED_WORD = re.compile("(?:[ঁংঃআ-ঋএঐও-নপ-রলশ-হি-ৃৈোৌ্ৎ]|[অে](?![াৗ])|া)+")
# NFKC is slow on Bangla. Within these characters it reduces to `_REPLACEMENTS`, unless a nukta follows a virama.
_UNUSUAL_CHARACTER = re.compile("[^\0-\x7f\u0980-\u09fd।॥‘’“”–—]")
_MIN_FAST_PATH_LENGTH = 16
_VIRAMA_NUKTA = "\u09cd\u09bc"
_REPLACEMENTS = (
    *((letter, unicodedata.normalize("NFC", letter)) for letter in "\u09dc\u09dd\u09df"),
    *((unicodedata.normalize("NFD", vowel), vowel) for vowel in "\u09cb\u09cc"),
    *zip("‘’০১২৩৪৫৬৭৮৯", "''0123456789", strict=True),
)
_NUMBERS = (
    "শূন্য এক দুই তিন চার পাঁচ ছয় সাত আট নয় দশ এগারো বারো তেরো চৌদ্দ পনেরো ষোলো সতেরো আঠারো উনিশ বিশ একুশ বাইশ তেইশ চব্বিশ পঁচিশ"
)
_TENS = "ত্রিশ চল্লিশ পঞ্চাশ ষাট সত্তর আশি নব্বই"
_ORDINALS = "প্রথম দ্বিতীয় তৃতীয় চতুর্থ পঞ্চম ষষ্ঠ সপ্তম অষ্টম নবম দশম"
_MONTHS = "জানু ফেব্রু মার্চ এপ্রিল মে জুন জুলাই আগস্ট,আগষ্ট,অগাস্ট সেপ্টে অক্টো নভে ডিসে"
_ABBREVIATIONS = "ডা মো মোসা মোছা মি মু মোহা লে অব রা সা আ এম এস কে জে বি পি আর এন এইচ ডি জি টি সি অ্যাড প্রা লি কি মি"
_NEGATIONS = (
    (re.compile(r"(বে|বেন|চ্ছে|চ্ছেন)(?=$|[ :,'])"), r"\1 না"),
    (re.compile(r"েছে(ন?)(?=$|[ :,'])"), r"ে\1নি"),
    (re.compile(r"(?<=\S\S)লেন(?=$|[ :,'])"), "েননি"),
)
_AND_A_HALF = unicodedata.normalize("NFC", "সাড়ে ")
_IS_NOT = unicodedata.normalize("NFC", "নয়")


class Bangla(Language):
    code = "bn"
    name = "Bangla"
    aliases = ("bengali", "ben", "বাংলা")
    scripts = ("Bengali",)
    data = Path(__file__).parent / "data"
    full_stops = "।৷|॥"
    abbreviations = frozenset(_ABBREVIATIONS.split())
    negating_edits = _NEGATIONS
    paragraph_length = 320
    entailment_model = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    number_words = {
        **{word: value for value, word in enumerate(_NUMBERS.split())},
        **{word: 10 * value for value, word in enumerate(_TENS.split(), 3)},
        **{word: value for value, word in enumerate(_ORDINALS.split(), 1)},
        **{"দু": 2, "দেড়": 1.5, "আড়াই": 2.5, "একশ": 100, "দুইশ": 200, "অর্ধশত": 50, "সহস্র": 1000},
    }
    scale_words = {
        **dict.fromkeys(("শ", "শত", "শো"), 1e2),
        **{"হাজার": 1e3, "লাখ": 1e5, "লক্ষ": 1e5, "কোটি": 1e7, "মিলিয়ন": 1e6, "বিলিয়ন": 1e9, "ট্রিলিয়ন": 1e12},
    }
    number_suffixes = ("টি", "টা", "টির", "জন", "জনের", "জনকে", "জনই", "ের", "ে", "র", "তে", "াধিক", "দিন", "ও")
    percent_words = ("শতাংশ", "ভাগ")
    months = tuple(tuple(month.split(",")) for month in _MONTHS.split())
    cues = CUES

    def normalize(self, text: str) -> str:
        # Replace the legacy three-code-point khanda ta before normalisation removes its zero-width joiner.
        text = text.replace("ত্\u200d", "ৎ").replace("\u200c", "").replace("\u200d", "")
        if len(text) < _MIN_FAST_PATH_LENGTH or _VIRAMA_NUKTA in text or _UNUSUAL_CHARACTER.search(text):
            text = super().normalize(text)
        else:
            for old, new in _REPLACEMENTS:
                if old in text:
                    text = text.replace(old, new)
        return text.replace("৷", "।").replace("অা", "আ")

    def words(self, piece: str) -> list[str]:
        return [piece] if _NORMALIZED_WORD.fullmatch(piece) else super().words(piece)

    def stem(self, word: str) -> str:
        return _SUFFIX.sub("", word, count=1).translate(_HOMOPHONE_FOLDING) or word

    def is_name(self, word: str) -> bool:
        return False

    def find_numbers(self, text: str) -> list[Number]:
        # "৩ দশমিক ৫" is 3.5. Zero padding preserves the later offsets.
        text = re.sub(r"(\d+) দশমিক (\d+)", lambda match: f"{match[1]}.{match[2]}".rjust(len(match[0]), "0"), text)
        numbers = []
        for number in super().find_numbers(text):
            if text.endswith(_AND_A_HALF, 0, number.start):
                number.value += number.precision / 2
                number.precision /= 2
                number.start -= len(_AND_A_HALF)
            # The word for nine is far more often "is not".
            if text[number.start : number.end] != _IS_NOT or text.startswith(("জন", " জন", "টি"), number.end):
                numbers.append(number)
        return numbers

    def confidence(self, sample: str) -> float:
        # Assamese shares the script, but has its own r and w.
        return 0.0 if sample.count("ৰ") + sample.count("ৱ") > sample.count("র") else super().confidence(sample)
