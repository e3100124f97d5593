import textwrap
import unicodedata
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incong.plugins.registry import get_registry
from incong.preprocessing.dates import parse_date
from incong.text.outlets import strip_outlet
from incong.text.paragraphs import split_paragraphs
from incong.text.spans import Spans

en, bn, zh = (get_registry().get_language(code) for code in ("en", "bn", "zh"))
texts = st.text("ab Z.!?\"'\n1,কাো\u09c7\u09be\u09a1\u09bc\u09dc\u200c\u200d।৷৫中國。」，１…\u200b", max_size=80)
property_settings = settings(max_examples=120, derandomize=True, deadline=None)


def test_bangla_words_are_not_split_at_vowel_signs():
    assert len(bn.tokens("নদীর পানি বেড়ে গ্রাম প্লাবিত")) == 5
    assert bn.tokens("দিলেন।তিনি") == ["দিলেন", "।", "তিনি"]


@pytest.mark.parametrize(
    ("language", "text", "sentences"),
    [
        (bn, "ড. রহমান ৩.৫ কোটি টাকা দিলেন।তিনি গেলেন৷", ["ড. রহমান ৩.৫ কোটি টাকা দিলেন।", "তিনি গেলেন৷"]),
        (bn, "‘আমি যাব|’ তিনি বললেন।", ["‘আমি যাব|’", "তিনি বললেন।"]),
        (zh, "「這是對的。」他說。", ["「這是對的。」", "他說。"]),
        (en, 'Dr. Vale paid $3.5m. "It was fair." She left.', ["Dr. Vale paid $3.5m.", '"It was fair."', "She left."]),
    ],
)
def test_text_splits_into_sentences(language, text, sentences):
    assert language.sentences(text) == sentences


@pytest.mark.parametrize(
    ("language", "spelling", "variant"),
    [
        (bn, "বা\u09dcি", "বা\u09a1\u09bcি"),
        (bn, "ল\u09cbক", "ল\u09c7\u09beক"),
        (bn, "র\u200d্যাব", "র\u200c্যাব"),
        (zh, "臺灣經濟成長１２％", "台湾经济成长12%"),
    ],
)
def test_equivalent_spellings_give_the_same_tokens(language, spelling, variant):
    assert language.tokens(spelling) == language.tokens(variant)


@property_settings
@given(texts)
def test_unicode_forms_give_the_same_tokens(text):
    for language in (en, bn, zh):
        assert language.tokens(unicodedata.normalize("NFD", text)) == language.tokens(
            unicodedata.normalize("NFC", text)
        )


@pytest.mark.parametrize(
    ("language", "text", "values"),
    [
        (bn, "২০২১-এর ৫টি", [2021, 5]),
        (bn, "৬ কোটি ৮৮ লাখ", [68_800_000]),
        (zh, "逾3成", [30]),
        (zh, "15.03兆", [15.03e12]),
        (zh, "增加百分之五", [5]),
        (zh, "一些人统一行动", []),
        (en, "3.2M", [3_200_000]),
        (en, "three boats and twenty-five crew", [3, 25]),
        (en, "1,200.5 million 5%", [1_200_500_000, 5]),
    ],
)
def test_numbers_are_parsed(language, text, values):
    assert [number.value for number in language.find_numbers(language.normalize(text))] == pytest.approx(values)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        (bn, "০৪ জুলাই ২০১৩, ২৩:২৬", date(2013, 7, 4)),
        (zh, "2020年3月30日", date(2020, 3, 30)),
        (en, "Mon, 30 Mar 2020 10:00:00 +0100", date(2020, 3, 30)),
        (en, "43920", date(2020, 3, 30)),
        (en, "01/02/2024", None),
    ],
)
def test_dates_are_parsed(language, text, expected):
    assert parse_date(text, language) == expected


@pytest.mark.parametrize(
    ("language", "headline", "expected"),
    [
        (en, "Ferry fares to double in May - The Harbour Post", "Ferry fares to double in May"),
        (en, "Ferry fares to double in May | Travel | Harbour Post", "Ferry fares to double in May"),
        (zh, "青岚市首条轻轨通车-新华网", "青岚市首条轻轨通车"),
        (zh, "市长出席第三届青岚-云栖峰会", "市长出席第三届青岚-云栖峰会"),
    ],
)
def test_outlet_name_is_stripped_from_headline(language, headline, expected):
    assert strip_outlet(headline, language) == expected


def test_paragraphs_are_recovered_from_any_line_break_style():
    paragraphs = [
        f"The harbour board met on day {day} to discuss the sea wall, which has cracked in three places since the winter. "
        "Engineers said that the repairs would take until the autumn and close the lower road."
        for day in range(2, 8)
    ]
    wrapped = "\n\n".join(textwrap.fill(text, 72) for text in paragraphs)
    assert split_paragraphs(wrapped, en) == split_paragraphs("\n".join(paragraphs), en) == paragraphs
    chunks = split_paragraphs(" ".join(paragraphs), en)
    assert 3 <= len(chunks) <= 6
    assert all(text.endswith(".") for text in chunks)


@property_settings
@given(st.lists(texts, max_size=25).map("".join))
def test_splitting_loses_no_text(body):
    for language in (en, bn, zh):
        assert "".join("".join(split_paragraphs(body, language)).split()) == "".join(body.split())


def test_word_spans_map_to_original_text():
    spans = Spans("\u200bবা\u09dcিতে ১২ জন", bn)
    assert [spans.get_original_text(*span) for span in spans.word_spans] == ["বা\u09dcিতে", "১২", "জন"]
