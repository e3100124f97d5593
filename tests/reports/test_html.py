import random
import tracemalloc
from collections import Counter
from dataclasses import replace

import lxml.html
import pytest
from reports.result_factories import (
    FAILURE,
    FLAGGED,
    MARKUP,
    MARKUP_RESULTS,
    SPAM,
    STANCE,
    STYLE,
    create_check_result,
    create_comment_result,
    create_stance_result,
    create_style_result,
    render_report,
)

from incong.reports.html import render_evidence, render_html
from incong.reports.html_highlights import highlight_spans
from incong.reports.summary import ResultSummary
from incong.results import Finding


def select_texts(results, xpath, task="incongruence", **options):
    document = lxml.html.fromstring(render_report(results, task, format="html", **options))
    return [" ".join(element.text_content().split()) for element in document.xpath(xpath)]


def test_rows_are_sorted_by_verdict_then_score():
    results = [
        FAILURE,
        create_check_result("paywalled", 0.99, status="no_story"),
        *(create_check_result(str(score), score, near_miss=score == 0.4) for score in (0.2, 0.7, 0.4, 0.95)),
    ]
    assert select_texts(results, "//h2") == ["0.95", "0.7", "0.4", "0.2", "paywalled", "The body is empty."]
    assert select_texts(results, "//*[@class='score']") == ["0.95", "0.70", "0.40", "0.20", "?", "!"]
    assert select_texts(results, "//*[@class='threshold']") == ["threshold 0.50"] * 4
    assert select_texts(results, "//article[contains(@class, 'good')]//h2") == ["0.2"]
    expected_filters = ["2 Does not match", "1 Near miss", "1 No mismatch found", "1 Cannot judge", "1 Error"]
    assert select_texts(results, "//label") == expected_filters


def test_only_a_single_result_starts_expanded():
    assert len(select_texts([FLAGGED], "//details[@open]")) == 1
    assert select_texts([FLAGGED, FLAGGED], "//details[@open]") == []


@pytest.mark.parametrize("status", ["no_story", "too_short", "roundup"])
def test_unjudged_row_has_no_score_or_graph(status):
    results = [create_check_result(status=status)]
    assert select_texts(results, "//*[@class='verdict']") == ["Cannot judge"]
    assert select_texts(results, "//svg | //li[@style] | //*[@class='threshold']") == []


def test_evidence_notes_and_checks_are_shown():
    assert select_texts([FLAGGED], "//h2/mark") == ["50"]
    assert select_texts([FLAGGED], "//ol//mark") == ["The fire injured 5 workers."]
    assert select_texts([FLAGGED], "//li[@class='flagged']/p") == ["Buy a sofa."]
    evidence = lxml.html.fromstring(render_evidence(FLAGGED)).text_content()
    for expected in ("contradicted by the story", "50 against 5.", "The headline is sensational.", "topic, claims"):
        assert expected in evidence


@pytest.mark.parametrize(
    ("headline", "term", "expected"),
    [
        ("5 dead after 3.5 days, 15 hurt", "5", "<mark>5</mark> dead after 3.5 days, 15 hurt"),
        ("中学教师短缺", "教师", "中学<mark>教师</mark>短缺"),
        ("সেতুটি চালু", "সেত", "<mark>সেতু</mark>টি চালু"),
    ],
)
def test_terms_are_highlighted_in_every_script(headline, term, expected):
    result = create_check_result(headline, 0.9, findings=[Finding("unrelated_headline", 0.9, "", terms=[term])])
    assert expected in render_report([result], format="html")


def test_highlighting_preserves_text():
    generator = random.Random(0)
    for _ in range(300):
        text = "x" + "".join(generator.choices('ab <>&"কি中😀', k=20))
        spans = [sorted(generator.sample(range(len(text) + 1), 2)) for _ in range(generator.randrange(5))]
        element = lxml.html.fromstring(f"<p>{highlight_spans(text, map(tuple, spans))}</p>")
        assert element.text_content() == text
        assert not element.xpath("//mark//mark")


@pytest.mark.parametrize("paragraph_count", [1, 3, 700])
def test_graph_has_one_edge_per_paragraph(paragraph_count):
    result = create_check_result("h", 0.9, [("Text.", 0.1)] * paragraph_count)
    off_topic = [replace(result, findings=[Finding("off_topic_paragraph", 0.9, "", [paragraph_count - 1])])]
    assert len(select_texts(off_topic, "//svg//line")) == paragraph_count
    assert select_texts(off_topic, "//svg/g[contains(@class, 'disconnected')]") == [str(paragraph_count)]
    unrelated = [replace(result, findings=[Finding("unrelated_headline", 0.9, "")])]
    assert len(select_texts(unrelated, "//svg/g[@class='disconnected']")) == paragraph_count


def test_summary_of_top_rows_covers_the_whole_job():
    results = [FLAGGED, *[create_check_result()] * 3, FAILURE]
    (summary,) = select_texts(results, "//header/p[@class='aside']", top=1)
    assert "Flagged 1 of 4 articles" in summary
    assert "Only the worst 1 of 5 rows" in summary


def test_stance_report_shows_probabilities_and_sentences():
    results = [create_stance_result("agree", 0.9), STANCE, create_stance_result("unrelated", 1)]
    assert select_texts(results, "//*[@class='verdict']", "stance") == ["Disagrees", "Unrelated", "Agrees"]
    assert select_texts(results, "//blockquote", "stance") == ["It is false."]
    assert select_texts(results, "//*[@class='predicted']/dd", "stance") == ["0.70", "1.00", "0.90"]


def test_style_report_highlights_words():
    results = [create_style_result("Council meets", 0.1), STYLE]
    assert select_texts(results, "//h2", "style") == ["Shocking fares", "Council meets"]
    assert select_texts(results, "//mark", "style") == ["Shocking"]


def test_comment_report_shows_reason_spam_score_and_export_notes():
    results = [create_comment_result("👍", 0.9, "too_short", notes=["a.json has only one page."]), SPAM]
    assert select_texts(results, "//h2", "comments") == ["Buy now", "👍"]
    assert select_texts(results, "//header/p[@class='note']", "comments") == ["Note a.json has only one page."]
    spam_row, _ = select_texts(results, "//article", "comments")
    assert "It advertises a link." in spam_row
    assert "Spam score0.91" in spam_row


def test_empty_input_produces_a_report():
    assert select_texts([], "//header/p[@class='aside']") == ["The input holds no rows."]


@pytest.mark.parametrize("result", MARKUP_RESULTS)
def test_notebook_representation_escapes_user_text(result):
    fragment = lxml.html.fromstring(result._repr_html_())
    assert not fragment.xpath("//script | //img | //@onerror")
    assert fragment.xpath("string(//details[@open]//h2)") == MARKUP


def test_control_characters_and_lone_surrogates_are_escaped():
    assert r"a\x1b[31m\x00b\ud83d" in create_check_result("a\x1b[31m\x00b\ud83d")._repr_html_()


def test_row_text_is_not_held_in_memory():
    render_report([FLAGGED], format="html")
    results = (create_check_result(paragraphs=[("word " * 20_000, 0.1)]) for _ in range(100))
    tracemalloc.start()
    report_length = sum(map(len, render_html("incongruence", results, ResultSummary(Counter(rows=100)))))
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < report_length / 4
