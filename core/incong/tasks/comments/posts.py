"""The posts of --post, for comments that have none."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from incong.errors import IncongError, RowError
from incong.items import Post
from incong.preprocessing.articles import MAX_ARTICLE_CHARACTERS
from incong.readers.columns import ColumnMapper
from incong.readers.comment_exports.decoding import repair_mojibake
from incong.readers.comment_exports.fields import POSTS
from incong.readers.reader import read_rows
from incong.readers.schema import ReadOptions, Row
from incong.readers.web import is_url
from incong.results import Failure
from incong.utils.identifiers import normalize_id

_FILE_NAME = re.compile(r"[^\n]{1,250}\.(?:txt|csv|tsv|jsonl?|html?|xlsx|parquet|gz)|[.~]?/\S+", re.IGNORECASE)
_FACEBOOK_PAGE_PREFIX = re.compile(r"^\d+_(?=\d+$)")


class _PostMapper(ColumnMapper):
    """Also reads the YouTube Data API's `videos.list`, whose items hold their text under `snippet`."""

    def has_required_columns(self, names: Any) -> bool:
        return "snippet" in names or super().has_required_columns(names)

    def convert_record(self, record: object, default_id: int) -> Row | Failure:
        if isinstance(record, dict) and isinstance(snippet := record.get("snippet"), dict):
            video_id = record.get("id")  # An object in the response of `search.list`.
            record = snippet | {"post_id": video_id.get("videoId") if isinstance(video_id, dict) else video_id}
        return super().convert_record(record, default_id)


class Posts:
    """The posts in `source`, read with `options`.

    `source` is a file, a directory, a URL if `options` allows it, or a post's text, whose first line is its title.
    """

    def __init__(self, source: str | Path, options: ReadOptions) -> None:
        self._posts_by_key: dict[str, Post] = {}
        self._single_post: Post | None = None
        rows = list(_read_post_rows(source, options))
        for row in rows:
            if isinstance(row, Failure):
                raise IncongError(f"--post, row {row.id}: {row.error}")
            post = _convert_to_text(row.get("headline")), _convert_to_text(row.get("body"))
            if sum(map(len, post)) > MAX_ARTICLE_CHARACTERS:
                raise IncongError(f"--post has a post of over {MAX_ARTICLE_CHARACTERS:,} characters, the limit.")
            post_id = normalize_id(row.get("post_id"))
            # The id of a single text file or page is its path.
            if post_id and post_id != str(source) and self._posts_by_key.setdefault(_get_key(post_id), post) != post:
                raise IncongError(f"--post has two different posts with the id {post_id}.")
            self._single_post = post if len(rows) == 1 and any(post) else None
        if not self._single_post and not self._posts_by_key:
            raise IncongError("--post has several posts with no post_id column." if rows[1:] else "--post is empty.")

    def find(self, post_id: str | None) -> Post:
        """Return the post of a comment whose `post_id` may be unknown, or raise `RowError`."""
        if self._single_post and not (post_id and self._posts_by_key):
            return self._single_post
        if not post_id:
            raise RowError("The comment has no post_id, and --post holds several posts.", "no_post")
        if (post := self._posts_by_key.get(_get_key(post_id))) is None:
            raise RowError(f"--post has no post with the id {post_id}.", "no_post")
        return post


def _read_post_rows(source: str | Path, options: ReadOptions) -> Iterator[Row | Failure]:
    # Unlike pathlib, os.path accepts a text that is too long for a file name.
    if isinstance(source, Path) or is_url(source) or _FILE_NAME.fullmatch(source) or os.path.exists(source):  # noqa: PTH110
        schema = replace(POSTS, mapper_class=_PostMapper)
        yield from read_rows([source], schema, replace(options, columns={}, keep=(), input_format=None))
    else:
        title, _, body = source.strip().partition("\n")
        yield {"headline": title, "body": body}


def _convert_to_text(value: Any) -> str:
    text = "\n\n".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return repair_mojibake(text).strip()


def _get_key(post_id: str) -> str:
    """Return `post_id` without Facebook's optional page prefix or, for a file in a directory, its path and suffix."""
    name = Path(post_id).stem if _FILE_NAME.fullmatch(post_id) else post_id
    return _FACEBOOK_PAGE_PREFIX.sub("", normalize_id(name) or "")
