"""The fields of comments and posts, with their column name aliases."""

from incong.readers.schema import BODY, HEADLINE, LABELS, Schema

# The API's field paths, as Facepager and `pandas.json_normalize` name their columns.
_YOUTUBE_PREFIXES = ("", "snippet.topLevelComment.snippet.", "snippet.")
YOUTUBE_TEXT_COLUMNS = tuple(f"{prefix}textOriginal" for prefix in _YOUTUBE_PREFIXES)
YOUTUBE_MARKUP_COLUMNS = tuple(f"{prefix}textDisplay" for prefix in _YOUTUBE_PREFIXES)
POST_FIELDS = ("post_id", "post_title", "post_body")

COMMENT_FIELDS = {
    "id": ("comment_id", "cid"),
    "lang": (),
    "comment": (
        *("comment_text", "comment_message", "comment_body", "comment_content"),
        *YOUTUBE_TEXT_COLUMNS,
        *("message", "text", "content", "comments"),
        *YOUTUBE_MARKUP_COLUMNS,
    ),
    "post_id": ("video_id", "snippet.videoId", "status_id"),
    "post_title": ("video_title", "title", "headline"),
    "post_body": ("post_text", "post_message", "post", "video_description", "description", "body", "paragraphs"),
    "parent": ("parent_comment", "parent_text"),
    "parent_id": ("parent_comment_id", "reply_to", "is_reply_to", "is_reply_to_id", "snippet.parentId"),
    "author": ("author_name", "author_display_name", "commenter", "user", "username", "from_name", "name", "from"),
    **LABELS,
}

POSTS = Schema(
    fields={
        "post_id": ("video_id", "status_id", "id"),
        "headline": ("post_title", "video_title", *HEADLINE["headline"]),
        "body": ("post_body", "post_text", "post", "message", "status_message", "description", *BODY["body"]),
    },
    # With two groups, a text file is one post whose first line is its title, and not one title on each line.
    required=(("headline", "body"), ("body", "headline")),
)
