"""Converts an input row to a `Comment`."""

from functools import lru_cache

from incong.errors import RowError
from incong.items import Comment
from incong.plugins.registry import get_registry
from incong.preprocessing.articles import MAX_ARTICLE_CHARACTERS, get_text_field
from incong.preprocessing.language_detection import detect_language, resolve_language
from incong.preprocessing.transliteration import detect_romanisation
from incong.readers.schema import Row
from incong.tasks.comments.markup import strip_markup
from incong.tasks.comments.posts import Posts
from incong.tasks.comments.threads import SAMPLE_FIELD
from incong.text.language import has_letters
from incong.utils.identifiers import normalize_id

MAX_COMMENT_CHARACTERS = 100_000


def parse_comment(row: Row, lang: str | None, posts: Posts | None = None) -> Comment:
    """Return the comment in `row`, or raise `RowError`.

    `posts` is used if the row has no post. The language is the row's, or else `lang`, or else detected from the post.
    """
    post_id = normalize_id(row.get("post_id"))
    title, body = _get_optional_text(row, "post_title"), _get_optional_text(row, "post_body")
    if not title and not body:
        if posts is None:
            raise RowError(
                "The comment has no post to be compared with. Give its text, or a file of posts, with --post.",
                "no_post",
            )
        title, body = posts.find(post_id)
    if "comment" not in row and not row.get("wordless"):
        raise RowError("The row has no comment column. Name the right one with --column comment=NAME.", "missing_field")
    return Comment(
        post_title=title,
        post_body=body,
        comment="" if row.get("wordless") else get_text_field(row, "comment", MAX_COMMENT_CHARACTERS),
        lang=_resolve_post_language(title[:400], body[:2000], str(row.get("lang") or lang or "")),
        id=row.get("id", ""),
        post_id=post_id,
        parent=_get_optional_text(row, "parent", MAX_COMMENT_CHARACTERS),
        notes=tuple(row.get("notes", ())),
        thread=row.get(SAMPLE_FIELD, ()),
    )


def _get_optional_text(row: Row, name: str, max_characters: int = MAX_ARTICLE_CHARACTERS) -> str:
    value = row.get(name)
    if isinstance(value, list) and all(isinstance(paragraph, str) for paragraph in value):
        value = "\n\n".join(value)
    if value is None or (isinstance(value, str) and not value.strip(" \t\r\n\u00a0\u3000\u200b\ufeff")):
        return ""
    return get_text_field({name: value}, name, max_characters)


@lru_cache(1024)
def _resolve_post_language(title: str, body: str, declared: str) -> str:
    title, body = strip_markup(title), strip_markup(body)
    if not has_letters(text := f"{title} {body}".strip()):
        raise RowError("The post has no words to compare the comment with.", "no_post")
    # The title has priority: a video's description is often English boilerplate in any language.
    romanisation = detect_romanisation(title) or detect_romanisation(text[:400])
    if romanisation and (not declared or get_registry().get_language(declared) is romanisation.language):
        return romanisation.language.code
    if not declared and not title.isascii() and (language := detect_language(title)):
        return language.code
    return resolve_language(text, declared).code
