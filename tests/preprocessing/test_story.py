import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from incong.plugins.registry import get_registry
from incong.preprocessing.articles import parse_article
from incong.preprocessing.story import find_story

HEADLINES = {"en": "Ferry fares to double in May", "bn": "মেঘপুরে ফেরির ভাড়া দ্বিগুণ হচ্ছে", "zh": "青嵐市渡輪票價五月起加倍"}
BODIES = {
    "en": [
        "Fares on the Tolland ferry will double in May, the ferry's operator said on Monday.",
        "The operator blamed the higher fares on the cost of diesel for the ferry.",
        "Tolland commuters who take the ferry called the new fares unaffordable.",
    ],
    "bn": [
        "মেঘপুর ঘাটে ফেরির ভাড়া মে মাস থেকে দ্বিগুণ হবে বলে জানিয়েছে ঘাট কর্তৃপক্ষ।",
        "ডিজেলের দাম বাড়ায় ফেরির ভাড়া বাড়ানো হচ্ছে বলে জানায় কর্তৃপক্ষ।",
        "মেঘপুর ঘাটের যাত্রীরা ফেরির নতুন ভাড়া কমানোর দাবি তুলেছেন।",
    ],
    "zh": [
        "青嵐市渡輪公司週一宣布，渡輪票價將從五月起加倍。",
        "渡輪公司表示，票價調漲是因為柴油成本上升。",
        "青嵐市搭乘渡輪的通勤族認為新票價難以負擔。",
    ],
}
UNRELATED_ITEMS = [
    "A warehouse fire in Kessford injured five workers on Sunday night.",
    "Velmouth United beat Corran Rovers in the regional cup final.",
    "The county library will open a new reading room next spring.",
    "Farmers expect a poor barley harvest after a dry summer.",
]


def extract_story(headline, body, lang="en", **fields):
    article = parse_article({"headline": headline, "body": body, **fields}, lang)
    return find_story(article, get_registry().get_language(lang))


@pytest.mark.parametrize(
    ("lang", "headline"),
    [
        ("en", "Roundup weedkiller banned from parks"),
        ("en", "Police arrest 40 in cattle roundup"),
        ("en", "Mayor faints during live coverage of parade"),
        ("en", "Given a year to live: she swam the bay"),
        ("en", "Live updates: mayor arrested for bribery"),
        ("en", "Morning briefing: ferry fares to halve"),
        ("zh", "老翁收到詐騙簡訊 損失三百萬"),
        ("zh", "不斷更新／市長涉貪遭收押"),
        ("bn", "লাইভ আপডেট: ঘুষের দায়ে মেয়র গ্রেপ্তার"),
    ],
)
def test_roundup_cue_over_a_single_story_is_checked(lang, headline):
    story = extract_story(headline, BODIES[lang], lang)
    assert (story.status, story.roundup) == ("ok", False)


@pytest.mark.parametrize(
    ("headline", "body", "expected"),
    [
        ("Morning briefing: fire, football and barley", UNRELATED_ITEMS, True),
        ("News in brief", " ".join(UNRELATED_ITEMS), True),
        ("Ferry strike: live updates", [f"1{hour}:05 {text}" for hour, text in enumerate(BODIES["en"])], True),
        ("Ferry strike", [f"1{8 - hour}:05 {text}" for hour, text in enumerate(2 * BODIES["en"])], True),
        ("Ferry strike", [f"1{hour}:05 {text}" for hour, text in enumerate(2 * BODIES["en"])], False),
        ("Ferry strike", [f"{9 - index}.25 million {text}" for index, text in enumerate(2 * BODIES["en"])], False),
        ("Police arrest 40 in cattle roundup", UNRELATED_ITEMS, False),
    ],
)
def test_roundup_requires_two_signs(headline, body, expected):
    assert extract_story(headline, body).roundup == expected


@pytest.mark.parametrize(
    ("lang", "suffix"),
    [
        *[("en", f" - {name}") for name in ("The Harbour Post", "Reuters", "tolland.example", "Marrow Bay Courier")],
        ("en", " | Travel | Harbour Post"),
        ("en", " – Channel 9 News"),
        ("bn", " | দৈনিক মেঘপুর"),
        ("bn", " - Meghpur Barta"),
        ("zh", "-青嵐日報"),
        ("zh", " | 生活 | 青嵐新聞網"),
    ],
)
def test_outlet_suffix_is_removed_and_named_in_a_note(lang, suffix):
    for change_case in (str, str.upper, str.title):
        story = extract_story(change_case(HEADLINES[lang] + suffix), BODIES[lang], lang)
        assert story.article.headline == change_case(HEADLINES[lang])
        assert change_case(suffix).strip() in story.notes[0]


@pytest.mark.parametrize(
    ("lang", "suffix"),
    [
        *[("en", f" - {claim}") for claim in ("50 workers injured", "mayor quits post", "captain fined three times")],
        ("en", " — mayor arrested"),
        ("en", " | crew on strike"),
        ("en", " - Edda Voss"),
        ("en", " - police chief under fire today"),
        ("bn", " - মেয়র গ্রেপ্তার"),
        *[("zh", f"-{claim}") for claim in ("市長下台", "船長落網", "業者遭舉報", "涉內線交易")],
    ],
)
def test_claim_after_a_separator_is_kept(lang, suffix):
    for change_case in (str, str.upper, str.title):
        headline = change_case(HEADLINES[lang] + suffix)
        assert extract_story(headline, BODIES[lang], lang).article.headline == headline
    assert extract_story(f"{headline} | Reuters", BODIES[lang], lang).article.headline == headline


def test_suffix_that_equals_the_outlet_field_is_removed():
    story = extract_story("Ferry fares to double - Quayside", BODIES["en"], outlet="www.quayside.example")
    assert story.article.headline == "Ferry fares to double"


@pytest.mark.parametrize(
    ("lang", "sentence"),
    [
        ("en", "By early May, the harbour will be closed."),
        ("en", "By Monday Edda Voss had resigned"),
        ("en", "BY EARLY MAY, THE HARBOUR WILL BE CLOSED."),
        ("en", "Written by a schoolgirl, the petition has 900 signatures."),
        ("en", "Photos by Colm Ashby show a cracked hull."),
        ("en", "Published on 3 May, the audit found no fraud."),
        ("en", "This report was withheld from councillors for a year."),
        ("en", "The author is accused of plagiarism."),
        ("en", "Join us, the strikers told commuters."),
        ("en", "Fog contributed to this crash."),
        ("en", "The loan came from a bank (Corran Credit Union)."),
        ("en", "The mayor said the opinions expressed in this leaflet were false."),
        ("en", "Residents must register to view the plans, the council said."),
        ("zh", "版權局週一查獲三千張盜版光碟。"),
        ("zh", "這家工廠未經許可排放污水。"),
        ("zh", "相關報導引起市民不滿。"),
        ("bn", "জমির স্বত্ব নিয়ে দুই পক্ষের সংঘর্ষ হয়েছে।"),
    ],
)
def test_story_sentence_that_resembles_boilerplate_is_kept(lang, sentence):
    story = extract_story(HEADLINES[lang], [sentence, *BODIES[lang]], lang)
    assert (story.paragraph_indices, story.notes) == ([0, 1, 2, 3], [])


@pytest.mark.parametrize(
    ("lang", "paragraph"),
    [
        ("en", "By Edda Voss"),
        ("en", "By EDDA VOSS and Colm van Ashby, senior transport correspondent | Updated 3 May 2024"),
        ("en", "(Reporting by Edda Voss; editing by Colm Ashby.)"),
        ("en", "Updated May 3, 2024 at 6:05 p.m. EDT"),
        ("en", 'poster="https://video.example/61/still.jpg"'),
        ("en", '<figure><img src="a.jpg"><figcaption>Gulls at dawn.</figcaption></figure>'),
        ("en", '[caption id="a1" width="300"]Gulls at dawn.[/caption]'),
        ("en", "window.adQueue = window.adQueue || []; adQueue.push({slot: 3});"),
        ("en", ".share-bar { display: none; }"),
        ("en", "Barley crisis:Why farmers fear another dry summer"),
        ("en", "Read more about the barley harvest here."),
        ("en", "Timetable: https://ferry.example/times"),
        ("en", "The post Ferry fares to double in May appeared first on Quayside."),
        ("zh", "Proud of our crews today! — Edda Voss (@eddavoss) May 3, 2024"),
        ("zh", "更多精彩內容，請收看完整節目。"),
        ("bn", "আরও পড়ুন: সেতু আছে, সড়ক নেই"),
    ],
)
def test_boilerplate_paragraph_is_removed_and_named_in_a_note(lang, paragraph):
    first, *rest = BODIES[lang]
    story = extract_story(HEADLINES[lang], [first, paragraph, *rest], lang)
    assert story.article.paragraphs == BODIES[lang]
    assert story.notes[0].endswith("paragraph 2.")


def test_inline_markup_and_teasers_are_removed_from_story_paragraphs():
    paragraphs = [f'<p class="lead">{text}</p>' for text in BODIES["en"]]
    assert extract_story(HEADLINES["en"], paragraphs).article.paragraphs == BODIES["en"]
    first, *rest = BODIES["bn"]
    story = extract_story(HEADLINES["bn"], [f"আরও পড়ুনসেতু আছে, সড়ক নেই০৬ মে ২০২৫ {first}", *rest], "bn")
    assert story.article.paragraphs == BODIES["bn"]
    assert story.notes[0].endswith("inside paragraph 1.")


@pytest.mark.parametrize("lang", BODIES)
@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("https://quayside.example/2024/05/ferry-fares-to-double-in-may-operator-says", "a link"),
        ("www.quayside.example/ferry-fares\n\nhttps://quayside.example/a?b=c", "a link"),
        ("{} … [+384 chars]", "a truncated teaser"),
        ("{}... [2841 chars]", "a truncated teaser"),
        ("{} [&#8230;]", "a truncated teaser"),
    ],
)
def test_link_or_teaser_body_has_status_no_story(lang, template, cause):
    story = extract_story(HEADLINES[lang], template.format(BODIES[lang][0]), lang)
    assert (story.status, story.notes) == ("no_story", [f"The body holds no story, only {cause}."])


@pytest.mark.parametrize("ending", ["… Read more", "...\n\nContinue reading", " […]\n\nFollow us on Facebook"])
def test_read_more_ending_marks_a_teaser(ending):
    assert extract_story(HEADLINES["en"], BODIES["en"][0][:-1] + ending).status == "no_story"


@pytest.mark.parametrize("ending", [" [+90 chars]", " The oper…"])
def test_long_truncated_body_is_checked_with_a_note(ending):
    story = extract_story(HEADLINES["en"], "\n".join(4 * BODIES["en"]) + ending)
    assert story.status == "ok"
    assert "rest of the story was not checked" in story.notes[0]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*BODIES["en"], "By Edda Voss", "Photo: gulls", "https://a.example/b"]), max_size=9))
def test_every_paragraph_is_kept_or_named_in_a_note(paragraphs):
    story = extract_story(HEADLINES["en"], [BODIES["en"][0], *paragraphs])
    named_indices = [int(word.strip(",.")) - 1 for word in " ".join(story.notes).split() if word[0].isdigit()]
    assert sorted(story.paragraph_indices + named_indices) == list(range(len(paragraphs) + 1))
