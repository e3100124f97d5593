import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incong.plugins.registry import get_registry
from incong.verifier.evidence import StoryIndex
from incong.verifier.number_rule import check_numbers


def run_rule(lang, headline, body):
    language = get_registry().get_language(lang)
    return check_numbers(language.normalize(headline), StoryIndex([body], language))


@pytest.mark.parametrize(
    ("lang", "headline", "body", "expected"),
    [
        ("en", "Warehouse fire injures 50", "A fire at a grain warehouse injured 5 workers on Monday.", "5"),
        ("en", "Nine hurt in coach crash", "A coach crash left 3 adults hurt, and 4 children hurt too.", "3"),
        ("en", "Skarrow records low of 9C", "Skarrow recorded a low of -9C on Thursday.", "9"),
        ("en", "Dozens injured in ferry fire", "A ferry fire injured three passengers.", "three"),
        ("en", "Ferry fire injures 900", "A ferry fire injured dozens of passengers.", "dozens"),
        ("en", "Ferry fares rise 30%", "Ferry fares will rise by 3 per cent in May.", "3 per cent"),
        ("bn", "বাস উল্টে আহত ৪০", "নীলগঞ্জে বাস উল্টে ১২ জন আহত হয়েছেন।", "12"),
        ("zh", "山洪冲毁300间民房", "松岚县暴发山洪，冲毁三十间民房。", "三十"),
        ("zh", "松岚县气温降至零下8度", "松岚县今晨气温降至8度。", "8"),
    ],
)
def test_conflicting_quantity_is_found(lang, headline, body, expected):
    stated = run_rule(lang, headline, body).conflict.stated
    assert stated.text[stated.start : stated.end] == expected


@pytest.mark.parametrize(
    ("lang", "headline", "body"),
    [
        ("en", "Dozens injured in ferry fire", "A ferry fire injured 41 passengers."),
        ("en", "Skarrow records low of minus 9C", "Skarrow recorded a low of -9C on Thursday."),
        ("en", "Ferry profit -5% this year", "Ferry profit fell 5% this year."),
        ("en", "Nearly 300 homes flooded", "The river flooded 288 homes."),
        ("en", "Ferry fare rises by $2", "The ferry fare rises from $8 to $10."),
        ("en", "Route 66 ferry closes", "The ferry closes after 12 years."),
        ("zh", "数十人在车祸中受伤", "车祸造成35人受伤。"),
        ("bn", "বন্যায় শতাধিক ঘর প্লাবিত", "বন্যায় ১২০টি ঘর প্লাবিত হয়েছে।"),
    ],
)
def test_equivalent_quantity_is_not_a_conflict(lang, headline, body):
    assert run_rule(lang, headline, body).conflict is None


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(2, 400), st.integers(2, 400))
def test_sum_of_two_counts_is_never_a_conflict(first, second):
    body = f"The crash injured {first} adults and injured {second} children."
    assert run_rule("en", f"Crash injures {first + second}", body).conflict is None
