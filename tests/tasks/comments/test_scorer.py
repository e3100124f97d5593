import pytest

import incong
from incong.tasks.comments.scorer import CommentScorer

POSTS = {
    "en": ("Ferry fares to double in May", "The Tolland ferry company blames diesel prices. Commuters plan a protest."),
    "bn": ("মে মাস থেকে ফেরির ভাড়া দ্বিগুণ", "জ্বালানি তেলের দাম বাড়ায় ভাড়া বাড়ছে। ঘাটে যাত্রীরা প্রতিবাদ করেছেন।"),
    "zh": ("渡輪票價五月起調漲一倍", "船公司表示柴油價格上漲，通勤乘客計劃到碼頭抗議。"),
}


def score_comment(lang, comment, **fields):
    title, body = POSTS[lang]
    return CommentScorer().score_one({"post_title": title, "post_body": body, "comment": comment, **fields})


@pytest.mark.parametrize(
    ("lang", "comment", "category"),
    [
        ("en", "I can't afford those fares on my wage", "relevant"),
        ("en", "Fuel is cheaper than last year, so why charge passengers more?", "relevant"),
        ("en", "Thanks for covering this, really clear reporting", "too_short"),
        ("en", "My grandmother's lasagne recipe needs more basil and ricotta", "off_topic"),
        ("en", "nice video", "too_short"),
        ("en", "Niiiice!!! thanks for sharing bro 🔥🔥", "too_short"),
        ("en", "👍", "too_short"),
        ("en", "Buvi 👍", "too_short"),
        ("en", "Ferry!", "relevant"),
        ("en", "@… hahahaha", "too_short"),
        ("en", "The new ferry fares are listed at https://example.invalid/fares", "relevant"),
        ("en", '<a href="https://example.invalid/watch?t=62">1:02</a> that queue of passengers', "relevant"),
        ("en", "El precio del barco es muy alto para los trabajadores", "other_language"),
        ("en", "ভাড়া এত বাড়লে মানুষ চলবে কীভাবে", "relevant"),
        ("en", "vara eto barle amra ki kore jabo", "relevant"),
        ("en", "船票漲價太多，乘客怎麼辦", "relevant"),
        ("bn", "ভাড়া এত বাড়লে সাধারণ মানুষ চলবে কীভাবে", "relevant"),
        ("bn", "ferir vara eto barle jatrira ki korbe", "relevant"),
        ("bn", "Diesel price কমলেও fare কমে না", "relevant"),
        ("bn", "সাকিবের ব্যাটিং আজ দুর্দান্ত ছিল, সেঞ্চুরি পেল", "off_topic"),
        ("bn", "ajke cricket khela ta darun chilo, sakib century korse", "off_topic"),
        ("bn", "খুব সুন্দর ভিডিও ভাই", "too_short"),
        ("bn", "khub valo laglo vai", "too_short"),
        ("bn", "nice video", "too_short"),
        ("bn", "The fares are far too high for workers", "relevant"),
        ("zh", "票價漲這麼多，以後誰還搭船上班", "relevant"),
        ("zh", "票价涨这么多，以后谁还搭船上班", "relevant"),
        ("zh", "這部電影的女主角演技真的很好，結局看到哭", "off_topic"),
        ("zh", "哈哈哈哈哈", "too_short"),
        ("zh", "謝謝分享", "too_short"),
        ("zh", "The fares are far too high for workers", "relevant"),
        ("zh", "フェリーの料金が高すぎます", "other_language"),
    ],
)
def test_lone_comment_gets_expected_category(lang, comment, category):
    result = score_comment(lang, comment)
    assert (result.lang, result.category, result.comment) == (lang, category, comment)
    assert result.off_topic == (category == "off_topic") == (result.score >= 0.55)
    assert bool(result.reason) == (category != "relevant")
    assert 0 <= result.spam_score < 0.5


@pytest.mark.parametrize(
    ("lang", "comment", "reason"),
    [
        ("en", "Ferry fares are crazy! Check out my channel", "promotes"),
        ("en", "https://example.invalid/win", "link"),
        ("en", "Ferry fares to double in May https://example.invalid/x", "repeats the post's title"),
        ("en", "My broker turned $300 into $9,000 with her bitcoin signals, reach out to her", "scam"),
        ("en", "Suscríbete a mi canal para más videos", "promotes"),
        ("en", "Лучшие займы без отказа, пишите в telegram @zaimy77", "contact"),
        ("bn", "ঘরে বসে আয় করতে চাইলে ইনবক্স করুন", "promotes"),
        ("bn", "please subscribe to my channel", "promotes"),
        ("bn", "মে মাস থেকে ফেরির ভাড়া দ্বিগুণ 👉 example.invalid/v", "repeats the post's title"),
        ("bn", "খাঁটি সরিষার তেল নিতে কল করুন ০১৭০০০০০০০০", "contact"),
        ("zh", "在家兼職日賺三千，加我微信 abc123", "promotes"),
        ("zh", "渡輪票價五月起調漲一倍https://example.invalid/a完整版", "repeats the post's title"),
    ],
)
def test_spam_is_flagged_with_its_reason(lang, comment, reason):
    result = score_comment(lang, comment)
    assert (result.category, result.off_topic) == ("spam", True)
    assert result.spam_score >= 0.5
    assert reason in result.reason


@pytest.mark.parametrize("lang", ["bn", "zh"])
def test_english_comment_is_ranked_by_meaning_under_another_language(lang):
    relevant = score_comment(lang, "Boat passengers cannot afford these prices")
    assert relevant.score < score_comment(lang, "The lead actress was wonderful in that romantic movie").score


def test_spam_score_rises_with_the_evidence():
    comments = [
        "Ferry fares are too high",
        "Cheap watches for sale",
        "Cheap watches for sale, order now: example.invalid/w",
    ]
    relevant, advertisement, with_link = (score_comment("en", comment).spam_score for comment in comments)
    assert relevant < advertisement < with_link


def test_victim_comment_under_a_post_about_scams_is_not_spam():
    post = {"post_title": "Crypto trading scam promised weekly profits to Tolland investors", "post_body": ""}
    assert score_comment("en", "I invested $500 with this broker and never saw a profit", **post).category == "relevant"


@pytest.mark.parametrize(
    ("title", "lang", "comment"),
    [
        ("Ferir vara may mash theke digun hobe", "bn", "ফেরির ভাড়া এত বাড়লে চলব কীভাবে"),
        ("Ferir vara may mash theke digun hobe", "bn", "vara eto barle amra jabo kivabe"),
        ("Tolland ferry ghat vlog | notun vara niye amra jatrider obhijog shunlam", "bn", "ফেরির ভাড়া অনেক বেশি"),
        ("Tolland Nova Phone 7 Pro Max 開賣", "zh", "這支新手機價格太貴了"),
        ("Tolland Nova Phone 7 Pro Max রিভিউ", "bn", "ফোনটার ক্যামেরা আর ব্যাটারি কেমন"),
    ],
)
def test_romanised_or_latin_heavy_post_keeps_its_language(title, lang, comment):
    result = CommentScorer().score_one({"post_title": title, "comment": comment})
    assert (result.lang, result.category) == (lang, "relevant")


@pytest.mark.parametrize("missing_field", ["post_title", "post_body"])
def test_post_needs_only_a_title_or_a_body(missing_field):
    comments = ["The ferry is always late", "Best pasta sauce needs basil and garlic"]
    categories = [score_comment("en", comment, **{missing_field: None}).category for comment in comments]
    assert categories == ["relevant", "off_topic"]


def test_reply_is_relevant_through_a_relevant_parent_only():
    reply, parent = "Nurses and teachers at our hospital feel the same", "Nurses like me cannot pay double ferry fares"
    assert score_comment("en", reply).category == "off_topic"
    assert score_comment("en", reply, parent=parent).category == "relevant"
    assert score_comment("en", reply, parent="Nurses deserve better hospital food").category == "off_topic"
    digression = "My lasagne recipe needs more basil and ricotta cheese"
    assert score_comment("en", digression, parent=parent).category == "off_topic"
    assert score_comment("en", "👍", parent=parent).category == "too_short"


def test_invalid_rows_get_error_codes():
    rows = [
        {"comment": "Too dear"},
        {"post_title": "Ferry fares", "comment": " "},
        {"post_title": "🙂", "comment": "Too dear"},
        {"post_title": "Цены на паром выросли вдвое", "comment": "Too dear"},
        {"post_title": "Ferry fares", "comment": "word " * 30_000},
        {"post_title": "Ferry fares", "comment": {"text": "x"}},
    ]
    codes = [result.code for result in CommentScorer().score_many(rows)]
    assert codes == ["no_post", "empty_comment", "no_post", "unsupported_language", "too_long", "bad_type"]


@pytest.mark.parametrize(
    ("name", "min_auroc"), [("en", 0.96), ("bn", 0.95), ("zh", 0.90), ("en-forum", 0.91), ("zh-ptt", 0.85)]
)
def test_benchmark_auroc_is_above_floor(data, name, min_auroc):
    evaluation = incong.evaluate(data / f"bench/{name}-comments.jsonl.gz", task="comments", resamples=1)
    assert evaluation.models[0].figures["auroc"] >= min_auroc
