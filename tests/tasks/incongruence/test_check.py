import json
import subprocess
import sys
from pathlib import Path

import opencc
import pytest
from corpus import create_corpus
from hypothesis import given, settings
from hypothesis import strategies as st

import incong
from incong.tasks.incongruence.scorer import Checker

EXAMPLES = Path(__file__).parents[3] / "examples/articles.jsonl"
ARTICLES = {row["id"]: row for row in map(json.loads, EXAMPLES.read_bytes().splitlines())}
LANGS = ("en", "bn", "zh")
BOILERPLATE = {
    "en": ["By Staff Reporter", "Photo: The harbour at dawn. Marrow Bay Post", "Follow us on Google News for more."],
    "bn": ["নিজস্ব প্রতিবেদক", "ছবি: সংগৃহীত", "সর্বশেষ খবর পেতে গুগল নিউজে আমাদের ফলো করুন"],
    "zh": ["記者林小青／綜合報導", "圖為市區街景。（資料照）", "歡迎訂閱我們的電子報，掌握最新消息。"],
}
ADVERTS = {
    "en": "Tired of back pain? Order a Dreamwell memory foam mattress today and get 40% off, with free delivery.",
    "bn": "চুল পড়া বন্ধ করতে আজই অর্ডার করুন কেশরাজ হারবাল তেল, মাত্র ৪৯৯ টাকায় দুই বোতল, সঙ্গে ফ্রি ডেলিভারি।",
    "zh": "想要肌膚水嫩白皙嗎？美顏堂玻尿酸面膜限時五折，現在下單再送精華液，數量有限，快來搶購！",
}


def get_congruent_article(lang):
    row = ARTICLES[f"{lang}-sound"]
    return row["headline"], row["body"].split("\n\n")


def test_examples_get_the_expected_verdicts_and_findings():
    results = {result.id: result for result in Checker().check_many(EXAMPLES)}
    assert {name: result.incongruent for name, result in results.items()} == {
        name: "faulty" in name for name in ARTICLES
    }
    claim, paragraph, headline = (results[f"{lang}-faulty"].findings[0] for lang in LANGS)
    assert (claim.kind, claim.message) == ("unsupported_claim", "The headline says 50, the story says 5.")
    assert "injured 5 workers" in claim.sentence
    assert (paragraph.kind, paragraph.paragraphs) == ("off_topic_paragraph", [3])
    assert headline.kind == "unrelated_headline"
    assert "招聘" in headline.terms


def test_check_loads_no_torch_and_opens_no_socket():
    script = (
        "import sys; sys.addaudithook(lambda event, _: event == 'socket.connect' and sys.exit('network'));"
        f"from incong.tasks.incongruence.scorer import Checker; print(len(list(Checker().check_many({str(EXAMPLES)!r}))));"
        "print({'torch', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["6", "set()"]


@pytest.mark.parametrize("lang", LANGS)
def test_score_does_not_depend_on_the_batch(lang):
    rows = [*create_corpus(lang, 2), ARTICLES[f"{lang}-sound"], ARTICLES[f"{lang}-faulty"]]
    checker = incong.load(lang)
    batched_results = list(checker.check_many(rows))
    assert (
        batched_results
        == [next(checker.check_many([row])) for row in rows]
        == list(checker.check_many(rows[::-1]))[::-1]
    )


@pytest.mark.parametrize("lang", LANGS)
def test_boilerplate_does_not_change_score(lang):
    headline, paragraphs = get_congruent_article(lang)
    byline, caption, footer = BOILERPLATE[lang]
    with_boilerplate = incong.check(
        headline, [headline, byline, paragraphs[0], caption, "…", "\u200b", *paragraphs[1:], footer]
    )
    assert with_boilerplate.score == incong.check(headline, paragraphs).score
    assert (with_boilerplate.paragraphs[0].text, with_boilerplate.paragraphs[4].score) == (headline, 0)


@pytest.mark.parametrize("lang", LANGS)
def test_advertisement_is_flagged(lang):
    headline, paragraphs = get_congruent_article(lang)
    result = incong.check(headline, [*paragraphs[:2], ADVERTS[lang], *paragraphs[2:]])
    assert result.incongruent
    assert result.findings[0].paragraphs == [2]


def test_repeated_headline_in_body_does_not_change_score():
    headline, paragraphs = ARTICLES["en-faulty"]["headline"], get_congruent_article("en")[1]
    for body in ([headline, *paragraphs], [f"{headline}. {paragraphs[0]}", *paragraphs[1:]]):
        assert incong.check(headline, body).score == incong.check(headline, paragraphs).score > 0.9


def test_case_script_markup_and_outlet_suffix_do_not_change_score():
    headline, paragraphs = get_congruent_article("en")
    forms = (headline, headline.upper(), headline.title(), f"{headline} - The Harbour Post", f"<b>{headline}</b>&nbsp;")
    assert len({incong.check(form, paragraphs).score for form in forms}) == 1
    headline, paragraphs = get_congruent_article("zh")
    simplified = [opencc.OpenCC("t2s").convert(text) for text in paragraphs]
    assert (
        incong.check(f"{headline.replace('8', '８')}-新华网", simplified).score
        == incong.check(headline, paragraphs).score
    )


@pytest.mark.parametrize(
    ("lang", "related", "unrelated"),
    [
        ("en", "Sea wall approved", "Best pasta recipes"),
        ("bn", "নতুন সেতু চালু", "মেসির জোড়া গোল"),
        ("zh", "輕軌通車", "蛋糕食譜"),
    ],
)
def test_short_headline_is_flagged_only_if_unrelated(lang, related, unrelated):
    assert [
        incong.check(headline, get_congruent_article(lang)[1]).incongruent for headline in (related, unrelated)
    ] == [False, True]


def test_off_topic_last_paragraph_is_flagged_after_3000_words():
    headline, paragraphs = get_congruent_article("en")
    recipe = "Whisk the eggs with caster sugar and vanilla, fold in the flour and bake the sponge until it is golden."
    body = [f"{text} It was day {day}." for day in range(25) for text in paragraphs] + [recipe]
    result = incong.check(headline, body)
    assert sum(len(text.split()) for text in body) > 3000
    assert result.findings[0].paragraphs == [len(body) - 1]


@pytest.mark.parametrize(
    ("headline", "body", "status"),
    [
        (
            "Ferry fares to double in May",
            "Subscribe now to continue reading. Already a subscriber? Sign in.",
            "no_story",
        ),
        (
            "Ferry fares to double in May",
            "We use cookies to improve the site.\n\nYou can change this at any time.",
            "no_story",
        ),
        ("Ferry fares to double in May", "FERRY FARES TO DOUBLE IN MAY", "no_story"),
        ("青嵐市首條輕軌通車", "本文為訂戶專享，請登入後閱讀全文。", "no_story"),
        ("Ferry fares to double in May", "More soon.", "too_short"),
    ],
)
def test_body_with_no_story_is_neither_flagged_nor_clean(headline, body, status):
    result = incong.check(headline, body)
    assert (result.status, result.incongruent, result.checks) == (status, False, [])
    assert result.notes


def test_story_about_cookies_is_not_a_cookie_notice():
    body = "The privacy regulator fined a news site on Monday because its cookie settings made tracking hard to refuse."
    assert incong.check("Regulator fines news site over cookie settings", body).status == "ok"


def test_roundup_has_its_status_and_no_off_topic_paragraphs():
    result = incong.check(
        "各報重點新聞一覽", [*get_congruent_article("zh")[1][:2], *ARTICLES["zh-faulty"]["body"].split("\n\n")[:2]]
    )
    assert (result.status, result.incongruent) == ("roundup", False)
    assert not any(paragraph.score for paragraph in result.paragraphs)
    assert "several stories" in result.notes[0]


@pytest.mark.parametrize(
    ("headline", "body"),
    [
        (
            "শালুকপুরে গরু চুরির অভিযোগে আটক ২",
            "শালুকপুরে গরু চুরির অভিযোগে রহিম মিয়া ও করিম শেখকে আটক করেছে পুলিশ। সোমবার রাতে বাজার থেকে তাদের আটক করা হয়।",
        ),
        (
            "青嵐市109年預算案三讀通過",
            "青嵐市議會今天三讀通過2020年預算案，市長表示，預算將優先用於輕軌建設與校舍改建。",
        ),
        (
            "Tarnwick ferry carried over 3M passengers",
            "The Tarnwick ferry carried 3,140,000 passengers last year, its operator said.",
        ),
    ],
)
def test_equivalent_number_is_not_contradicted(headline, body):
    assert not incong.check(headline, body).incongruent


def test_conflicting_number_scores_above_missing_number():
    row = ARTICLES["en-faulty"]
    vague = (
        "A fire at a grain warehouse in Tolland Ferry injured workers on Monday night, the county fire service said."
    )
    exact = vague.replace("injured", "injured 5")
    assert incong.check(row["headline"], exact).score > incong.check(row["headline"], vague).score


def test_invalid_rows_become_error_rows(cli):
    headline, paragraphs = get_congruent_article("en")
    rows = [
        {"headline": " ", "body": paragraphs[0]},
        {"headline": headline, "body": ""},
        {"headline": "Паром подорожает вдвое", "body": "Совет города решил поднять цены на паром с первого мая."},
        {"headline": headline, "paragraphs": "\n\n".join(paragraphs)},
    ]
    outcome = cli("check", "-", "--format", "jsonl", input="".join(json.dumps(row) + "\n" for row in rows))
    results = [json.loads(line) for line in outcome.stdout.splitlines()]
    assert [row.get("code") for row in results] == ["empty_headline", "empty_body", "unsupported_language", None]
    assert len(results[3]["paragraphs"]) == len(paragraphs)
    assert outcome.exit_code == 1


_text = st.text("the ferry 50% not নদী ৫ লাখ 中國三成。.\n-…\u200b\0İ😀", min_size=1, max_size=120)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(_text, st.lists(_text, min_size=1, max_size=5), st.sampled_from(LANGS))
def test_any_text_gets_a_result_or_an_error_row(headline, paragraphs, lang):
    (result,) = Checker(lang=lang, threshold=0).check_many([{"headline": headline, "paragraphs": paragraphs}])
    if not isinstance(result, incong.Failure):
        assert 0 <= result.score <= 1
        assert [paragraph.text for paragraph in result.paragraphs] == paragraphs
        assert all(term in headline for finding in result.findings for term in finding.terms)
