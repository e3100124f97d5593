import csv
import io
import json

import pandas as pd
import pytest

from incong.errors import IncongError
from incong.readers.comment_exports.detection import is_comment_export
from incong.readers.comment_exports.schema import COMMENTS
from incong.readers.reader import read_rows
from incong.readers.schema import ReadOptions

TITLE = "Ferry fares to double in May"
PARENT, REPLY = "Nurses like me can't pay double ferry fares", "Nurses and teachers at our hospital feel the same"
UNRELATED = "My lasagne recipe needs more basil and ricotta"
TIME = "2026-05-01T10:00:00+0000"


def create_api_comment(comment_id, text, author, **snippet):
    return {"id": comment_id, "snippet": {"textDisplay": text, "authorDisplayName": author, "likeCount": 2, **snippet}}


def create_permalink(*ids):
    return "https://example.invalid/77/posts/123/?comment_id=" + "&reply_comment_id=".join(ids)


def format_csv(header, *rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([header.split(","), *rows])
    return text.getvalue()


def format_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


THREADS = [
    {
        "snippet": {
            "videoId": "123",
            "totalReplyCount": 1,
            "topLevelComment": create_api_comment("a", PARENT, "@wren"),
        },
        "replies": {"comments": [create_api_comment("b", f"@wren {REPLY}", "@osk")]},
    },
    {"snippet": {"videoId": "123", "topLevelComment": create_api_comment("c", f"<b>{UNRELATED}</b>", "@wren")}},
]
YOUTUBE_API = {"kind": "youtube#commentThreadListResponse", "items": THREADS}
YT_DLP_COMMENTS = [
    {"id": "a", "parent": "root", "text": PARENT, "author": "@wren", "author_url": "https://example.invalid/wren"},
    {"id": "b", "parent": "a", "text": f"@wren {REPLY}", "author": "@osk"},
    {"id": "c", "parent": "root", "text": UNRELATED, "author": "@wren"},
]
YT_DLP = {"id": "123", "title": TITLE, "extractor": "youtube", "comment_count": 3, "comments": YT_DLP_COMMENTS}
DOWNLOADER_COMMENTS = [
    {"cid": "UgA", "text": PARENT, "author": "@wren", "channel": "UCwren", "photo": "wren.jpg", "replies": "1"},
    {"cid": "UgA.9z", "text": f"@wren {REPLY}", "author": "@osk", "channel": "UCosk", "photo": "", "replies": ""},
    {"cid": "UgB", "text": UNRELATED, "author": "@wren", "channel": "UCwren", "photo": "", "replies": ""},
]
GRAPH_STREAM = {
    "data": [
        {"message": PARENT, "permalink_url": create_permalink("a"), "from": {"name": "Wren Tal"}},
        {"message": f"Wren Tal {REPLY}", "permalink_url": create_permalink("a", "b")},
        {"message": UNRELATED, "permalink_url": create_permalink("c")},
    ]
}
GRAPH_NODES = [
    {
        "id": "123_1",
        "message": PARENT,
        "from": {"name": "Wren Tal", "id": "9"},
        "comments": {"data": [{"id": "123_2", "message": f"Wren Tal {REPLY}"}]},
    },
    {"id": "123_3", "message": UNRELATED, "created_time": TIME},
]
GRAPH_POST = {"id": "77_123", "message": TITLE, "comments": {"data": GRAPH_NODES}}
SCRAPER_COMMENTS = [
    {
        "comment_id": "a",
        "commenter_name": "Wren Tal",
        "commenter_url": "https://example.invalid/wren.tal",
        "comment_text": PARENT,
        "replies": [{"comment_id": "b", "commenter_name": "Osk Lund", "comment_text": f"Wren Tal {REPLY}"}],
    },
    {"comment_id": "c", "comment_time": "TIME", "comment_text": UNRELATED, "replies": []},
]
SCRAPER_CELL = repr(SCRAPER_COMMENTS).replace("'TIME'", "datetime.datetime(2026, 5, 1, 0, 0)")
POSTS_QUERY, COMMENTS_QUERY = "Facebook:/<page-id>/posts", "Facebook:/<post-id>/comments"
REPLIES_QUERY = "Facebook:/<comment-id>/comments"
NODE_COLUMNS = "level,id,parent_id,object_id,object_type,query_type"
NODES = [
    (0, 1, "None", "page", "seed", "None", "", ""),
    (1, 2, 1, "77_123", "data", POSTS_QUERY, TITLE, ""),
    (2, 3, "2.0", "123_1", "data", COMMENTS_QUERY, PARENT, "Wren Tal"),
    (3, 4, 3, "123_2", "data", REPLIES_QUERY, f"Wren Tal {REPLY}", ""),
    (2, 5, 2, "123_3", "data", COMMENTS_QUERY, UNRELATED, ""),
    (2, 6, 2, "77_123", "offcut", COMMENTS_QUERY, "", ""),
]
FACEPAGER = format_csv(f"{NODE_COLUMNS},message,from.name", *NODES, delimiter=";")
LEVEL_COLUMNS = ["id", "parent_id", "object_id", "object_type", "query_type", "message", "from.name"]
EXPORTS_WITH_POST = {
    "yt-dlp.info.json": YT_DLP,
    "yt-dlp-playlist.json": {"_version": {"version": "1"}, "entries": [None, YT_DLP]},
    "graph-post.json": GRAPH_POST,
    "graph-feed.json": {"data": [GRAPH_POST]},
    "scraper.json": [{"post_id": "123", "text": TITLE, "comments": 3, "comments_full": SCRAPER_COMMENTS}],
    "scraper.csv": format_csv("post_id,text,post_text,comments,comments_full", (123, TITLE, "", 3, SCRAPER_CELL)),
    "facepager.csv": FACEPAGER,
    "facepager-wide.csv": format_csv(
        f"{NODE_COLUMNS},lvl_1_message,lvl_2_message,lvl_2_from.name,lvl_3_message",
        (*NODES[2][:6], TITLE, PARENT, "Wren Tal"),
        (*NODES[3][:6], TITLE, PARENT, "Wren Tal", NODES[3][6]),
        (*NODES[4][:6], TITLE, UNRELATED),
    ),
    "facepager-3-wide.csv": format_csv(
        ",".join(f"level_{level}-{name}" for level in (1, 2, 3) for name in LEVEL_COLUMNS),
        (*NODES[1][1:], *NODES[2][1:], *NODES[3][1:]),
        (*NODES[1][1:], *NODES[4][1:]),
    ),
    "4cat.csv": format_csv(
        "id,thread_id,parent_id,author,body,post_body",
        ("a", 123, "", "wren", PARENT, TITLE),
        ("b", 123, "t1_a", "osk", f"@wren {REPLY}", TITLE),
        ("c", 123, "", "wren", UNRELATED, TITLE),
    ),
}
EXPORTS = EXPORTS_WITH_POST | {
    "youtube-api.json": YOUTUBE_API,
    "youtube-api-items.jsonl": format_lines(THREADS),
    "yt-dlp-comments.json": YT_DLP_COMMENTS,
    "downloader.json": format_lines(DOWNLOADER_COMMENTS),
    "downloader-pretty.json": {"comments": DOWNLOADER_COMMENTS},
    "graph-stream.json": GRAPH_STREAM,
    "graph-edge.json": {"data": GRAPH_NODES},
    "graph-nodes.json": GRAPH_NODES,
    "graph-pandas.csv": pd.DataFrame(GRAPH_NODES).to_csv(index=False),
    "youtube-pandas.csv": pd.json_normalize(
        [
            THREADS[0]["snippet"]["topLevelComment"],
            create_api_comment("b", f"@wren {REPLY}", "@osk", parentId="a"),
            THREADS[1]["snippet"]["topLevelComment"],
        ]
    ).to_csv(),
    "facepager-comments.csv": format_csv(f"{NODE_COLUMNS},message,from.name", *NODES[2:]),
    "data-tools.csv": format_csv(
        "id,authorName,text,authorChannelId,isReplyTo,isReplyToName",
        ("a", "@wren", PARENT.replace("'", "&#39;"), "UCwren", "", ""),
        ("b", "@osk", f"@wren {REPLY}", "UCosk", "a", "@wren"),
        ("c", "@wren", f"<i>{UNRELATED}</i>", "UCwren", "", ""),
    ),
    "takeout.csv": format_csv(
        "Comment ID,Channel ID,Parent Comment ID,Post ID,Video ID,Comment Text",
        ("a", "UCwren", "", "", 123, json.dumps({"takeoutSegments": [{"text": PARENT}]})),
        ("b", "UCwren", "a", "", 123, json.dumps([{"text": "Wren Tal", "mention": {}}, {"text": f" {REPLY}"}])[1:-1]),
        ("c", "UCwren", "", "", 123, json.dumps({"text": UNRELATED})),
    ),
}


def assert_expected_thread(rows):
    assert [(row["comment"], row.get("parent")) for row in rows] == [
        (PARENT, None),
        (f"@… {REPLY}", PARENT),
        (UNRELATED, None),
    ]
    assert len({row.get("post_id") for row in rows}) == 1
    assert "wren" not in repr(rows).lower()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_linked_and_redacted_rows(read_comments, write_file, name, encoding):
    path = write_file(name, EXPORTS[name], encoding)
    rows = read_comments(path, keep=("*",))
    assert_expected_thread(rows)
    assert not any(row.get("notes") for row in rows)
    assert str(rows[0].get("post_id", "123")).endswith("123")
    expected_post = TITLE if name in EXPORTS_WITH_POST else None
    assert {row.get("post_title") or row.get("post_body") or None for row in rows} == {expected_post}
    assert is_comment_export(path, ReadOptions())


@pytest.mark.parametrize("name", EXPORTS)
def test_standard_input_gives_the_results_of_the_file(score_comments, write_file, name):
    path = write_file(name, EXPORTS[name])
    results = score_comments("-", "--post", TITLE, "--keep", "*", input=path.read_bytes())
    assert results == score_comments(path, "--post", TITLE, "--keep", "*")
    assert [result["category"] for result in results] == ["relevant", "relevant", "off_topic"]


@pytest.mark.parametrize("name", EXPORTS)
def test_in_memory_exports_are_read_like_files(read_comments, name):
    source = EXPORTS[name]
    if name.endswith(".csv"):
        source = pd.read_csv(io.StringIO(source), sep=";" if name == "facepager.csv" else ",")
    elif isinstance(source, str):
        source = pd.DataFrame(map(json.loads, source.splitlines()))
    assert_expected_thread(read_comments(source, keep=("*",)))


@pytest.mark.parametrize(
    ("export", "expected_note"),
    [
        (YOUTUBE_API | {"nextPageToken": "x"}, "only one page"),
        ({"items": [{"snippet": THREADS[0]["snippet"]}]}, "lacks 1 of the replies"),
        (GRAPH_STREAM | {"paging": {"next": "https://example.invalid/?access_token=secret"}}, "only one page"),
        (GRAPH_STREAM | {"summary": {"total_count": 9}}, "3 of 9"),
        ({"data": [{"id": "123_1", "created_time": TIME}]}, "no text"),
        (YT_DLP | {"comment_count": 40}, "3 of the 40"),
        ([YT_DLP, {"id": "9", "title": "Sea wall", "extractor": "youtube"}], "no comments for 1"),
    ],
)
def test_incomplete_export_gives_a_warning_and_a_note(cli, write_file, export, expected_note):
    result = cli("comments", write_file("export.json", export), "--post", TITLE, "--format", "jsonl")
    assert expected_note in result.stderr and expected_note in json.loads(result.stdout.splitlines()[0])["notes"][0]
    assert result.exit_code == 0 and "secret" not in result.output


def test_concatenated_pages_and_separately_fetched_replies_are_complete(read_comments, write_file):
    pages = [
        {"items": [{"snippet": THREADS[0]["snippet"]}], "nextPageToken": "x"},
        {"items": [create_api_comment("b", f"@wren {REPLY}", "@osk", parentId="a")]},
        {"items": THREADS[1:]},
    ]
    for content in (pages, format_lines(pages)):
        assert_expected_thread(rows := read_comments(write_file("pages.json", content)))
        assert "notes" not in rows[0]


@pytest.mark.parametrize("step", [1, -1])
def test_feed_page_without_comments_adds_no_rows(read_comments, write_file, step):
    pages = [{"data": [GRAPH_POST]}, {"data": [{"id": "77_9", "message": "Sea wall approved", "created_time": TIME}]}]
    assert_expected_thread(read_comments(write_file("feed.jsonl", format_lines(pages[::step]))))


def test_post_with_a_list_of_strings_gives_one_row_for_each(read_comments):
    rows = read_comments({"post_title": TITLE, "comments": [PARENT, UNRELATED]})
    assert [(row["id"], row["post_title"], row["comment"]) for row in rows] == [
        (1, TITLE, PARENT),
        (2, TITLE, UNRELATED),
    ]


def test_nested_replies_without_ids_inherit_the_post_and_parent(read_comments):
    _, reply = read_comments({"title": TITLE, "text": PARENT, "replies": [{"text": REPLY}]})
    assert (reply["post_title"], reply["parent"], reply["comment"]) == (TITLE, PARENT, REPLY)


def test_list_of_reply_ids_adds_no_rows(read_comments):
    assert len(read_comments({"title": TITLE, "text": PARENT, "replies": [12, "t1_a"]})) == 1


def test_reply_links_to_a_later_parent_and_prefers_its_own_file(read_comments, write_file):
    header = "id,parent_id,comment"
    first = write_file("first.csv", format_csv(header, (1, "", UNRELATED), (7, "", TITLE)))
    second = write_file("second.csv", format_csv(header, (2, "1.0", REPLY), (1, "", PARENT), (3, 7, REPLY)))
    assert [row.get("parent") for row in read_comments([first, second])] == [None, None, PARENT, None, TITLE]


def test_facepager_reply_without_a_text_column_is_an_error_row(read_comments, write_file, caplog):
    content = format_csv(
        f"{NODE_COLUMNS},snippet.topLevelComment.snippet.textDisplay",
        (1, 8, 7, "UgA", "data", "YouTube:/commentThreads", "Fares &amp; fees"),
        (2, 9, 8, "UgA.9z", "data", "YouTube:/comments", ""),
    )
    comment, reply = read_comments(write_file("nodes.csv", content))
    assert comment["comment"] == "Fares & fees" and "no text column" in caplog.text
    assert (reply.id, reply.code) == ("9", "missing_field") and "snippet.textOriginal" in reply.error


def test_skipped_facepager_nodes_are_reported(read_comments, write_file, caplog):
    content = FACEPAGER + f"1;7;1;77_9;data;{POSTS_QUERY};Sea wall approved;\n"
    assert_expected_thread(read_comments(write_file("nodes.csv", content)))
    assert "Skipped 1 Facepager node" in caplog.text


def test_graph_comment_without_text_keeps_its_replies(read_comments):
    sticker = {key: value for key, value in GRAPH_NODES[0].items() if key != "message"}
    rows = read_comments({"data": [sticker, {"id": "123_4"}]})
    assert [row["comment"] for row in rows] == ["", f"@… {REPLY}", ""]


@pytest.mark.parametrize("encoding", ["latin-1", "cp1252"])
def test_mojibake_is_repaired_and_accented_text_is_unchanged(read_comments, encoding):
    text = "船票太貴" if encoding == "cp1252" else "ফেরির ভাড়া"
    garbled = text.encode().decode(encoding)
    repaired, accented = read_comments([{"post": garbled, "comment": garbled}, {"comment": "Olé… «café» à São Tomé"}])
    assert (repaired["comment"], repaired["post_body"], accented["comment"]) == (text, text, "Olé… «café» à São Tomé")


def test_markup_and_json_in_a_plain_column_stay_text(read_comments):
    texts = ["<b>fares</b> &amp; fees", '{"text": 3}', '{"text": "unterminated']
    assert [row["comment"] for row in read_comments([{"comment": text} for text in texts])] == texts


def test_sticker_is_too_short_and_each_text_line_is_a_comment(score_comments, write_file):
    stickers = write_file("export.json", {"data": [{"id": "123_1", "message": "", "created_time": TIME}]})
    results = score_comments(stickers, write_file("lines.txt", f"{PARENT}\n{UNRELATED}\n"), "--post", TITLE)
    assert results[0]["category"] == "too_short"
    assert [result["comment"] for result in results[1:]] == [PARENT, UNRELATED]


@pytest.mark.xfail(strict=True, reason="The thread model under-flags a very small thread under a bare title")
def test_unrelated_comment_in_a_two_comment_thread_is_off_topic(score_comments, write_file):
    results = score_comments(write_file("lines.txt", f"{PARENT}\n{UNRELATED}\n"), "--post", TITLE)
    assert [result["category"] for result in results] == ["relevant", "off_topic"]


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [
        (YOUTUBE_API | {"items": [{"id": "a"}]}, "unexpected structure"),
        (YT_DLP | {"comments": [3]}, "not int"),
        ({"error": {"message": "The access token has expired", "code": 190}}, "API error"),
        (format_csv("text,comments_full", (TITLE, SCRAPER_CELL[:90])), "truncated"),
        (format_csv(f"{NODE_COLUMNS},message,from.name", *NODES[:2]), "has no comments"),
    ],
)
def test_unusable_export_gives_an_error_row(read_comments, write_file, content, expected_error):
    (failure,) = read_comments(write_file("export.csv" if isinstance(content, str) else "export.json", content))
    assert expected_error in failure.error


def test_rows_before_a_truncation_are_read(write_file):
    rows = read_rows(write_file("export.json", json.dumps([YT_DLP, YT_DLP])[:-50]), COMMENTS)
    assert_expected_thread([next(rows) for _ in range(3)])
    with pytest.raises(IncongError, match="not valid JSON"):
        next(rows)


@pytest.mark.parametrize(
    "content",
    [
        {"title": TITLE, "body": PARENT, "comments": [{"text": REPLY}]},
        [{"title": TITLE, "text": PARENT}],
        "\0" * 99,
        "",
    ],
)
def test_other_files_are_not_comment_exports(write_file, content):
    assert not is_comment_export(write_file("input.json", content), ReadOptions())


@pytest.mark.parametrize(
    ("name", "comment_count", "reply_count", "note_count"),
    [
        ("facebook_graph_comments.json", 10, 4, 1),
        ("facepager_example_FICTIONAL.csv", 13, 0, 0),
        ("youtube_api_commentThreads.json", 5, 0, 2),
    ],
)
def test_real_exports(read_comments, data, name, comment_count, reply_count, note_count):
    rows = read_comments(data / "inputs" / name)
    assert (len(rows), sum(bool(row.get("parent")) for row in rows)) == (comment_count, reply_count)
    assert len(rows[0].get("notes", ())) == note_count and all(row["post_id"] for row in rows)
