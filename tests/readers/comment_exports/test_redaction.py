import json
import random

import pandas as pd
import polars as pl
import pytest
from fastapi.testclient import TestClient

from incong.readers.schema import ReadOptions
from incong.server.app import create_app
from incong.server.service import Service
from incong.tasks.comments.scorer import CommentScorer

TITLE = "Ferry fares to double in May"
ROWS = [
    {"post_title": TITLE, "comment": "Wren Tal and Oskar are right about ferry fares", "name": "Ida Moe", "likes": 1},
    {"post_title": TITLE, "comment": "Ferry fares are too high, @ida_moe", "name": "Wren Tal", "likes": 2},
    {"post_title": TITLE, "comment": "Double ferry fares will hurt", "name": "Oskar", "likes": 3},
]
EXPECTED_TEXTS = ["@… and @… are right about ferry fares", "Ferry fares are too high, @…", ROWS[2]["comment"]]


def get_output_text(row):
    return row.get("display_comment", row["comment"])


@pytest.mark.parametrize(
    ("author", "text", "expected"),
    [
        ("Wren Tal", "I agree with Wren Tal about it", "I agree with @… about it"),
        ("Wren Tal", "wren\u00a0tal! Wren Tal's point, @Wren Tal", "@…! @…'s point, @…"),
        ("Wren Tal", "Wren Talbot saw a wren", "Wren Talbot saw a wren"),
        ("Zoë O'Tal", "Ask Zoe\u0308 O\u2019Tal", "Ask @…"),
        ("wren_88", "ask Wren_88 or u/wren_88", "ask @… or u/@…"),
        ("@wren", "true@wren, @@wren and @wren-two.", "true@…, @… and @…."),
        ("@নীলা-মিয়া", "ঠিক @নীলা-মিয়া ভাড়া বেশি", "ঠিক @… ভাড়া বেশি"),
        ("নীলা মি\u09dfা", "নীলা মিয\u09bcার কথা ঠিক", "@… কথা ঠিক"),
        ("@陳雨禾", "@陳雨禾說得對", "@…說得對"),
        ("陳雨禾", "我覺得陳雨禾說得對", "我覺得@…說得對"),
        ("@wren", "@wren說得對", "@…說得對"),
        ("Oskar", "Oskar is right", "@… is right"),
        ("", "ask @absent.user, @নীলা or 回覆@海邊的貓:好", "ask @…, @… or 回覆@…:好"),
        ("", "@陳雨禾你說的船票價格真的是太貴了", "@…你說的船票價格真的是太貴了"),
        ("", "Meet @5pm, 2 @ $4, or write to desk@example.invalid", None),
        ("Ferry", "Ferry fares hurt ferry users", None),
        ("The Harbour", "the harbour is closed", None),
        ("It", "It is closed", None),
        ("2026", "Closed until 2026", None),
    ],
)
def test_names_and_handles_are_redacted_and_other_words_are_kept(read_comments, author, text, expected):
    rows = read_comments([{"title": TITLE, "comment": text}, {"title": TITLE, "comment": "Yes", "author": author}])
    assert get_output_text(rows[0]) == (expected or text)


def test_first_name_of_the_parent_author_is_redacted(read_comments):
    rows = [{"id": 1, "comment": "Yes", "author": "Wren Tal"}, {"id": 2, "parent_id": 1, "comment": "Wren no"}]
    assert get_output_text(read_comments(rows)[1]) == "@… no"


def test_tagged_user_is_redacted_and_tagged_page_is_kept(read_comments):
    tags = [{"type": "user", "name": "Ida Moe"}, {"type": "page", "name": "Tolland Lines"}]
    (row,) = read_comments({"data": [{"id": "1_2", "message": "Ida Moe, see Tolland Lines", "message_tags": tags}]})
    assert row["comment"] == "@…, see Tolland Lines"


def test_random_mentions_leave_no_name_and_keep_all_other_words(read_comments):
    rng = random.Random(0)
    names = ["Wren Tal", "@osk-lund7", "নীলা মিয়া", "陳雨禾", "@海邊的貓", "Ida de Moe"]
    words = ["ferry", "fares,", "(boat)", "ভাড়া।", "船票。", "🙂", "\n"]
    sequences = [rng.choices(names + words, k=rng.randint(1, 12)) for _ in range(300)]
    rows = [
        {"comment": " ".join(sequence), "user": names[index % len(names)]} for index, sequence in enumerate(sequences)
    ]
    expected = [" ".join("@…" if item in names else item for item in sequence) for sequence in sequences]
    assert list(map(get_output_text, read_comments(rows))) == expected


def test_keep_all_omits_identifying_columns_and_values(read_comments, caplog):
    identifying = ["username", "from.id", "Posted By", "authorChannelId", "photo", "E-mail", "ip", "用户名", "নাম"]
    row = dict.fromkeys(identifying, "wren88") | {"comment": "Yes", "name": "Wren Tal", "likes": 3, "শিরোনাম": "ভাড়া"}
    row |= {"note": "warned Wren Tal", "link": "https://example.invalid/channel/UC1", "raw": {"who": "wren88"}}
    (result,) = read_comments(row, keep=("*",))
    assert result["extra"] == {"likes": 3, "শিরোনাম": "ভাড়া", "note": "warned @…", "link": None, "raw": None}
    assert "'from.id'" in caplog.text
    assert read_comments(row, keep=("*", "username"))[0]["extra"]["username"] == "wren88"


def test_error_row_omits_identifying_columns(read_comments):
    (failure,) = read_comments({"remark": "ask @wren88", "username": "wren88", "name": "Wren Tal"}, keep=("*",))
    assert failure.extra == {"remark": "ask @…"}


@pytest.mark.parametrize("output_format", ["text", "jsonl", "csv", "html"])
def test_no_report_format_has_names(cli, output_format):
    arguments = ["comments", "-", "--keep", "*", "--format", output_format, "--threshold", 0]
    result = cli(*arguments, input=pd.DataFrame(ROWS).to_csv(index=False))
    output = result.stdout + result.stderr
    assert "are right about" in output and not any(name in output for name in ("Wren", "Oskar", "Moe", "ida_moe"))


@pytest.mark.parametrize("content", ["name,remark\nWren Tal,Too dear\n", "Export\n\nname;comment\nWren Tal;Too dear\n"])
def test_table_on_standard_input_is_not_read_as_lines(cli, content):
    assert "Wren" not in cli("comments", "-", "--post", TITLE, "--format", "jsonl", input=content).output


@pytest.mark.parametrize("create_source", [list, iter, pd.DataFrame, pl.DataFrame])
def test_python_api_redacts(create_source):
    results = list(CommentScorer().score_many(create_source(ROWS), ReadOptions(keep=("*",))))
    assert [result.comment for result in results] == EXPECTED_TEXTS
    assert [result.extra for result in results] == [{"likes": 1}, {"likes": 2}, {"likes": 3}]


def test_score_one_redacts():
    assert CommentScorer().score_one(ROWS[1]).comment == EXPECTED_TEXTS[1]


def test_server_redacts():
    client = TestClient(create_app(Service(), ["testserver"], 10_000))
    assert [result["comment"] for result in client.post("/api/comments", json=ROWS).json()] == EXPECTED_TEXTS
    post = {"title": TITLE, "comments": [{"text": row["comment"], "author": row["name"]} for row in ROWS]}
    assert [result["comment"] for result in client.post("/api/comments", json=post).json()] == EXPECTED_TEXTS
    upload = {"file": ("comments.json", json.dumps(ROWS))}
    report = client.post("/report", data={"task": "comments", "format": "csv"}, files=upload).text
    assert EXPECTED_TEXTS[0] in report and "Wren" not in report


def test_authors_flag_shows_names_without_changing_scores(score_comments, write_file):
    path = write_file("comments.json", ROWS)
    results = score_comments(path, "--authors")
    assert [(result["author"], result["comment"]) for result in results] == [
        (row["name"], row["comment"]) for row in ROWS
    ]
    assert [result["score"] for result in results] == [result["score"] for result in score_comments(path)]


def test_commenter_of_another_post_is_redacted_without_changing_the_score():
    scorer, other_row = CommentScorer(), ROWS[1] | {"post_title": "The council approves a new sea wall"}
    (separate,), (combined, _) = scorer.score_many(ROWS[:1]), scorer.score_many([ROWS[0], other_row])
    assert combined.score == separate.score and combined.comment.startswith("@… and")
