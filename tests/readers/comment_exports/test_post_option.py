import pytest

from incong.readers.schema import ReadOptions
from incong.tasks.comments.posts import Posts

TITLE = "Ferry fares to double in May"
COMMENTS = [
    {"post_id": "123", "comment": "Nurses like me cannot pay double ferry fares"},
    {"post_id": "77_123", "comment": "My lasagne recipe needs more basil and ricotta"},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("post.txt", f"{TITLE}\n\nThe company blames diesel prices."),
        ("posts.csv", f"post_id,title\n9,Lasagne with basil and ricotta\n123.0,{TITLE}\n"),
        ("posts.json", {"data": [{"id": "77_9", "message": "Lasagne with basil"}, {"id": "77_123", "message": TITLE}]}),
        ("videos.json", {"items": [{"id": "123", "snippet": {"title": TITLE, "description": ""}}]}),
        ("search.json", {"items": [{"id": {"videoId": "123"}, "snippet": {"title": TITLE}}]}),
    ],
)
def test_post_is_read_from_a_file(write_file, name, content):
    posts = Posts(write_file(name, content), ReadOptions())
    assert TITLE in posts.find("123") and TITLE in posts.find("77_123")


def test_posts_in_a_directory_are_matched_by_file_name(write_file, tmp_path):
    (tmp_path / "posts").mkdir()
    write_file("posts/123.txt", TITLE)
    write_file("posts/9.txt", "Lasagne with basil and ricotta")
    posts = Posts(tmp_path / "posts", ReadOptions())
    assert (posts.find("77_123"), posts.find("9")) == ((TITLE, ""), ("Lasagne with basil and ricotta", ""))


def test_missing_or_ambiguous_post_is_an_error(cli, score_comments, write_file):
    path, other_post = write_file("comments.json", COMMENTS), write_file("posts.csv", f"id,title\n9,{TITLE}\n")
    assert "--post" in score_comments(path)[0]["error"]
    assert "no post with the id 123" in score_comments(path, "--post", other_post)[0]["error"]
    assert cli("comments", path, "--post", "post.txt").exit_code == 2
    assert cli("comments", path, "--post", write_file("two.csv", "title\nOne post\nAnother\n")).exit_code == 2
