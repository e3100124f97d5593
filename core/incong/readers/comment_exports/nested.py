"""Posts that hold a list of comments, and comments that hold a list of replies.

yt-dlp, facebook-scraper and `youtube-comment-downloader --pretty` write this layout.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from incong.errors import RowError
from incong.readers.columns import ColumnMapper
from incong.readers.comment_exports.base import ExportReader, ExportRecord, Json, omit_empty_fields
from incong.readers.comment_exports.decoding import decode_serialized_cell
from incong.readers.comment_exports.fields import POST_FIELDS, POSTS
from incong.readers.schema import ReadOptions
from incong.results import Failure

_REPLY_LIST_KEYS = ("replies", "children")
_LIST_KEYS = ("comments_full", "comments", *_REPLY_LIST_KEYS)
_ID = re.compile(r"[\w.-]+", re.ASCII)
TOOL_KEYS = ("comments_full", "shared_text", "extractor", "_version")
"""Keys of facebook-scraper's and yt-dlp's posts, which may have no comments."""
_COMMENT_KEYS = {"comment", "comment_id", "commentId", "comment_text", "commentUrl", "cid", "parent", "parent_id"}
_POST_SCHEMA_FIELDS = {"post_id": "post_id", "post_title": "headline", "post_body": "body"}


class NestedReader(ExportReader):
    def __init__(self, mapper: ColumnMapper) -> None:
        super().__init__(mapper)
        columns = mapper.options.columns
        post_columns = {name: columns[field] for field, name in _POST_SCHEMA_FIELDS.items() if field in columns}
        self._post_mapper = ColumnMapper(replace(POSTS, required=()), ReadOptions(post_columns))
        self._empty_post_count = self._unfinished_post_count = self._comment_count = self._missing_count = 0

    @staticmethod
    def accepts_document(document: Mapping[Any, Any]) -> bool:
        if any(key in document and not isinstance(document[key], dict) for key in TOOL_KEYS):
            return True
        # yt-dlp's `_version` is an object, but so is every column of pandas' default JSON.
        return ("entries" in document and "_version" in document) or _find_list_key(document) is not None

    def read_document(self, document: Json) -> Iterator[ExportRecord | RowError]:
        if isinstance(entries := document.get("entries"), list):  # A playlist; an unavailable video is null.
            for entry in filter(None, entries):
                yield from self.read_document(entry)
        elif self._is_comment(document):
            yield from self._read_comment(document, {})
        else:
            yield from self._read_post(document)

    def iter_notes(self) -> Iterator[str]:
        if self._empty_post_count:
            yield (
                f"has no comments for {self._empty_post_count:,} of its posts. "
                "yt-dlp saves them with --write-comments, and facebook-scraper with --comments."
            )
        if self._missing_count:
            total_count = self._comment_count + self._missing_count
            yield f"holds only {self._comment_count:,} of the {total_count:,} comments that its posts count."
        if self._unfinished_post_count:
            yield f"may lack comments on {self._unfinished_post_count:,} video(s): yt-dlp did not finish."

    def _is_comment(self, document: Json) -> bool:
        if any(key in document for key in TOOL_KEYS):
            return False
        has_text = "comment" in self.mapper.get_layout(tuple(document)).field_columns
        has_comment_key = not _COMMENT_KEYS.isdisjoint(document)
        return has_comment_key or (has_text and _find_list_key(document) in _REPLY_LIST_KEYS)

    def _read_post(self, document: Json) -> Iterator[ExportRecord | RowError]:
        record = document["post"] if isinstance(document.get("post"), dict) else document
        if isinstance(post := self._post_mapper.convert_record(record, 0), Failure):
            raise RowError(post.error, post.code)
        fields = {field: post.get(name) for field, name in _POST_SCHEMA_FIELDS.items()}
        fields = omit_empty_fields(**fields, lang=document.get("lang"))
        previous_count = self._comment_count
        for comment in _get_children(document):
            yield from self._read_comment(comment, fields)
        count, stated_count = (
            self._comment_count - previous_count,
            document.get("comment_count", document.get("comments")),
        )
        if not count:
            self._empty_post_count += stated_count != 0
        elif isinstance(stated_count, int):
            self._missing_count += max(0, stated_count - count)
        elif "extractor" in document and stated_count is None:
            self._unfinished_post_count += 1

    def _read_comment(self, comment: Any, fields: Json) -> Iterator[ExportRecord | RowError]:
        self._comment_count += 1
        if isinstance(comment, str):
            comment = self.mapper.rename_fields({"comment": comment})
        if not isinstance(comment, dict):
            yield RowError(f"A comment must be an object or text, not {type(comment).__name__}.")
            return
        list_key = _find_list_key(comment)
        record = {key: value for key, value in comment.items() if key != list_key}
        yield ExportRecord(record, fields)
        if replies := _get_children(comment):
            values = {
                name: record[column] for name, column in self.mapper.get_layout(tuple(record)).field_columns.items()
            }
            reply_fields = omit_empty_fields(**{name: values.get(name) for name in (*POST_FIELDS, "lang")}) | fields
            reply_fields |= {"parent_id": values.get("id"), "parent": values.get("comment")}
            for reply in replies:
                yield from self._read_comment(reply, reply_fields)


def _find_list_key(record: Mapping[Any, Any]) -> str | None:
    for key in _LIST_KEYS:
        value = record.get(key)
        # pandas holds a list from Parquet as an array, and writes it to CSV as its repr.
        is_list = value.startswith(("[{'", '[{"')) if isinstance(value, str) else getattr(value, "ndim", 0) == 1
        if is_list or (isinstance(value, list) and not (key in _REPLY_LIST_KEYS and _is_id_list(value))):
            return key
    return None


def _is_id_list(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, int | str) and _ID.fullmatch(str(item)) for item in items)


def _get_children(record: Json) -> list[Any]:
    value = record[key] if (key := _find_list_key(record)) else []
    return decode_serialized_cell(value)
