import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import incong
from incong.errors import IncongError
from incong.tasks.comments.scorer import CommentScorer
from incong.tasks.comments.threads import MAX_SAMPLE_SIZE, sample_thread

TITLE = "We finally tried it"
BAKING_COMMENTS = [
    "The sourdough crust looks so crisp",
    "How long did you let the dough rise before baking?",
    "My starter never bubbles like that, which flour do you use?",
    "A hotter oven gives the loaf a better crust",
    "I baked this bread twice and the crumb was perfect",
    "Rye flour makes the dough sticky but tasty",
    "Kneading by hand is the best part of baking",
    "Can I use instant yeast instead of a starter?",
    "That loaf with butter, straight from the oven",
    "Our bakery proofs the dough overnight",
]
FOOTBALL_COMMENT = "The referee should have given a penalty when the striker was fouled"


def create_rows(comments, title=TITLE, post_id="v1"):
    return [{"id": f"{post_id} {text}", "post_id": post_id, "post_title": title, "comment": text} for text in comments]


def score_rows(rows, batch_size=1024, workers=1):
    scorer = CommentScorer(lang="en")
    scorer.batch_size = batch_size
    return list(scorer.score_many(rows, workers=workers))


@pytest.fixture
def interleaved_rows():
    """Two threads in random order, one of them larger than the thread sample."""
    rng, words = random.Random(0), " ".join(BAKING_COMMENTS).split()
    large_thread = [" ".join(rng.sample(words, 6)) for _ in range(2 * MAX_SAMPLE_SIZE)]
    rows = create_rows([*BAKING_COMMENTS, FOOTBALL_COMMENT]) + create_rows(large_thread, "Bread at home", "v2")
    return rng.sample(rows, len(rows))


def test_thread_supports_comments_that_the_title_does_not():
    *baking, football = score_rows(create_rows([*BAKING_COMMENTS, FOOTBALL_COMMENT]))
    assert {result.category for result in baking} == {"relevant"}
    assert football.category == "off_topic"
    assert "thread" in football.reason
    assert baking[1].score < score_rows(create_rows(BAKING_COMMENTS[1:2]))[0].score


@pytest.mark.parametrize("thread", [[], BAKING_COMMENTS])
@pytest.mark.parametrize("is_varied", [False, True])
def test_fifty_copies_of_an_off_topic_comment_are_all_flagged(thread, is_varied):
    openings, endings = (
        ["honestly", "well", "look", "listen", "seriously", "frankly", "guys", "okay", "sorry", "wow"],
        ["today", "again", "clearly", "there", "twice"],
    )
    variants = [f"{opening} {FOOTBALL_COMMENT} {ending}" for opening in openings for ending in endings]
    flood = variants if is_varied else [FOOTBALL_COMMENT] * 50
    results = score_rows(create_rows(flood + thread, "Sourdough bread for beginners"))
    assert [result.off_topic for result in results] == [True] * 50 + [False] * len(thread)


@pytest.mark.parametrize(("batch_size", "workers"), [(7, 1), (40, 2)])
def test_score_ignores_row_order_batch_size_workers_and_other_posts(interleaved_rows, batch_size, workers):
    threads = [[row for row in interleaved_rows[::-1] if row["post_id"] == post_id] for post_id in ("v1", "v2")]
    expected = {result.id: result for thread in threads for result in score_rows(thread)}
    assert score_rows(interleaved_rows, batch_size, workers) == [expected[row["id"]] for row in interleaved_rows]


def test_command_and_evaluate_see_threads_that_span_batches(cli, tmp_path, monkeypatch, interleaved_rows):
    rows = [row | {"label": int(row["comment"] == FOOTBALL_COMMENT), "lang": "en"} for row in interleaved_rows]
    expected = [result.score for result in score_rows(rows)]
    expected_metrics = incong.evaluate(rows, task="comments", resamples=1).models[0].figures
    monkeypatch.setattr(CommentScorer, "batch_size", 2)
    path = tmp_path / "comments.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    output = cli("comments", path, "--format", "jsonl", "--workers", "1").stdout
    assert [json.loads(line)["score"] for line in output.splitlines()] == expected
    assert incong.evaluate(rows, task="comments", resamples=1).models[0].figures == expected_metrics


def test_rows_before_a_read_error_are_scored():
    def read_batches():
        yield create_rows(BAKING_COMMENTS)
        raise IncongError("The file is truncated.")

    batches = CommentScorer().score_batches(read_batches())
    assert len(next(batches)) == len(BAKING_COMMENTS)
    with pytest.raises(IncongError, match="truncated"):
        next(batches)


def test_thread_sample_is_bounded_and_independent_of_order():
    rng = random.Random(0)
    comments = ["".join(rng.choices("abcDEF !", k=7)) for _ in range(5000)]
    assert len(sample_thread(comments)) == MAX_SAMPLE_SIZE
    assert sample_thread(comments) == sample_thread(sorted(comments * 2))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["Ferry fares to double", "ফেরির ভাড়া দ্বিগুণ", "渡輪票價調漲"]),
            st.text(max_size=30) | st.sampled_from(["ferry fares", "ভাড়া", "票價", "vara koto hobe"]),
        ),
        max_size=8,
    )
)
def test_any_text_gets_the_same_result_in_reverse_order(pairs):
    rows = [{"id": 1, "post_title": title, "comment": f"{text}.", "parent": text[::-1]} for title, text in pairs]
    results = list(CommentScorer().score_many(rows))
    assert results == list(CommentScorer().score_many(rows[::-1]))[::-1]
    assert all(0 <= result.score <= 1 and 0 <= result.spam_score <= 1 for result in results)
