"""Facepager's CSV, a tree of nodes: seeds, their posts, the posts' comments, and replies."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from incong.errors import RowError
from incong.readers.columns import ColumnMapper, normalize_column_name
from incong.readers.comment_exports.base import ExportReader, ExportRecord, Json, omit_empty_fields
from incong.readers.comment_exports.decoding import decode_youtube_markup
from incong.readers.comment_exports.fields import YOUTUBE_MARKUP_COLUMNS, YOUTUBE_TEXT_COLUMNS
from incong.results import Failure
from incong.utils.identifiers import normalize_id

log = logging.getLogger(__name__)
# The wide formats: `lvl_2_message` in version 4, and `level_2-message` for every column in version 3.
_LEVEL_PREFIX = re.compile(r"(?:lvl|level)(\d{1,2})(?=\D)")
_TEXT_COLUMNS = ("message", "text", *YOUTUBE_TEXT_COLUMNS)
_TITLE_COLUMNS = ("attachments.data.*.title", "snippet.title", "title")
_BODY_COLUMNS = ("message", "snippet.description", "description", "caption")
_REPLY_QUERY = re.compile(r"<comment|youtube:/?comments$")
_BOOKKEEPING_TYPES = {"seed", "offcut", "empty", "headers"}
_MAX_REPLY_DEPTH = 10
_normalize_name = lru_cache(4096)(normalize_column_name)


@dataclass(slots=True)
class _Node:
    cells: dict[str, str]
    """The non-empty cells by normalised column name."""
    ancestor_cells: list[dict[str, str]]
    """In a wide format, the cells of the preceding levels, nearest first."""

    def get_cell(self, *names: str) -> str:
        return next(filter(None, (self.cells.get(_normalize_name(name)) for name in names)), "")

    def get_id(self, name: str = "id") -> str:
        return normalize_id(self.get_cell(name)) or ""

    @property
    def is_comment(self) -> bool:
        edge = self.get_cell("query_type").lower().rpartition("/")[2]
        object_type = self.get_cell("object_type").lower()
        if object_type == "unpacked":  # The result of "Extract data" on a nested list.
            edge += self.get_cell("object_key").lower()
        return object_type not in _BOOKKEEPING_TYPES and ("comment" in edge or "replies" in edge)


class FacepagerReader(ExportReader):
    def __init__(self, mapper: ColumnMapper) -> None:
        super().__init__(mapper)
        self._nodes: dict[str, _Node] = {}
        self._comment_counts = Counter[str]()
        self._missing_text_count = self._failed_query_count = 0
        self._emitted_ids: set[str] = set()
        self._has_comments = self._has_reported_no_comments = False

    @staticmethod
    def accepts_document(document: Mapping[Any, Any]) -> bool:
        # pandas' default JSON holds whole columns, which the JSON reader transposes first.
        return is_facepager_header(tuple(document)) and not all(isinstance(cell, dict) for cell in document.values())

    def scan_document(self, document: Json) -> None:
        for node in _parse_nodes(document):
            if node.is_comment:  # Only its position in the tree is needed.
                self._has_comments = True
                names = ("id", "parentid", "objecttype", "querytype", "objectkey")
                self._nodes[node.get_id()] = _Node({name: node.cells.get(name, "") for name in names}, [])
            else:
                self._nodes[node.get_id()] = node
            self._failed_query_count += node.get_cell("query_status").startswith("error")

    def read_document(self, document: Json) -> Iterator[ExportRecord | RowError | Failure]:
        if not self._has_comments and not self._has_reported_no_comments:
            self._has_reported_no_comments = True
            message = "This Facepager export has no comments. Fetch the posts' comments, and export again."
            yield RowError(message, "bad_file")
        nodes = list(_parse_nodes(document))
        for node in nodes:
            # Version 3's wide format repeats a comment in the row of each of its replies.
            if node.is_comment and not (len(nodes) > 1 and node.get_id() in self._emitted_ids):
                if len(nodes) > 1:
                    self._emitted_ids.add(node.get_id())
                yield self._read_comment(node, document)

    def iter_notes(self) -> Iterator[str]:
        if self._missing_text_count:
            yield f"has no text column for {self._missing_text_count:,} of its comments or replies."
        if self._failed_query_count:
            yield f"has {self._failed_query_count:,} node(s) whose request failed."
        parent_ids = {node.get_id("parent_id") for node in self._nodes.values()} | self._comment_counts.keys()
        skipped_count = sum(
            node.get_cell("object_type") == "data" and not node.is_comment and node_id not in parent_ids
            for node_id, node in self._nodes.items()
        )
        if skipped_count:  # Usually posts that have no comments, so it is not a note.
            log.warning("Skipped %d Facepager node(s) that are not comments and have none.", skipped_count)
        incomplete_count = 0
        for post_id, count in self._comment_counts.items():
            total = self._nodes[post_id].get_id("comments.summary.total_count") if post_id in self._nodes else ""
            incomplete_count += total.isdecimal() and int(total) > count
        if incomplete_count:
            yield f"holds only part of the comments under {incomplete_count:,} of its posts."

    def _read_comment(self, node: _Node, document: Json) -> ExportRecord | Failure:
        query_type = node.get_cell("query_type").lower()
        parent = post = self._nodes.get(node.get_id("parent_id"))
        for _ in range(_MAX_REPLY_DEPTH):
            post = self._nodes.get(post.get_id("parent_id")) if post and post.is_comment else post
        if post is None:  # The posts were not exported.
            ancestor_cells = node.ancestor_cells[bool(_REPLY_QUERY.search(query_type)) :]
            post = _Node(ancestor_cells[0] if ancestor_cells else {}, [])
        self._comment_counts[post.get_id()] += 1
        text_columns = (
            [self.mapper.options.columns["comment"]] if "comment" in self.mapper.options.columns else _TEXT_COLUMNS
        )
        text = node.get_cell(*text_columns) or decode_youtube_markup(node.get_cell(*YOUTUBE_MARKUP_COLUMNS))
        # Only Facebook has comments without text: stickers and pictures.
        is_youtube = query_type.startswith("youtube")
        if not text and (is_youtube or not _has_column(tuple(document), text_columns)):
            self._missing_text_count += 1
            column = YOUTUBE_TEXT_COLUMNS[1 if "commentthreads" in query_type else 2] if is_youtube else "message"
            message = f"Node {node.get_id()} has no text. Add `{column}` to Facepager's columns, and export again."
            return Failure(id=node.get_id(), error=message, code="missing_field")
        post_id = (
            post.get_id("object_id")
            or node.get_cell("snippet.videoId")
            or node.get_cell("object_id").rpartition("_")[0]
        )
        fields = {
            "comment": text,
            "parent_id": parent.get_id() if parent and parent.is_comment else None,
            "post_id": post_id or None,
            "post_title": post.get_cell(*_TITLE_COLUMNS),
            "post_body": post.get_cell(*_BODY_COLUMNS),
        }
        author = node.get_cell(
            "from.name", "snippet.topLevelComment.snippet.authorDisplayName", "snippet.authorDisplayName"
        )
        return ExportRecord(document, fields | omit_empty_fields(id=node.get_id(), author=author))


@lru_cache(256)
def is_facepager_header(names: tuple[Any, ...]) -> bool:
    """Return whether the column `names` are those of a Facepager export."""
    return _has_column(names, ["object_type"]) and _has_column(names, ["query_type"])


def _has_column(names: tuple[Any, ...], candidates: Iterable[str]) -> bool:
    available = {_split_level(name)[1] for name in names} | set(map(_normalize_name, names))
    return not available.isdisjoint(map(_normalize_name, candidates))


@lru_cache(4096)
def _split_level(column: Any) -> tuple[int | None, str]:
    name = _normalize_name(column)
    return (int(match[1]), name[match.end() :]) if (match := _LEVEL_PREFIX.match(name)) else (None, name)


def _parse_nodes(record: Json) -> Iterator[_Node]:
    """Yield the node of the row `record` or, for version 3's wide format, the node at each of its levels."""
    shared_cells: dict[str, str] = {}
    level_cells: dict[int, dict[str, str]] = {}
    for column, value in record.items():
        if value not in (None, "", "None"):
            level, name = _split_level(column)
            shared_cells[_normalize_name(column)] = str(value)
            if level is not None:
                level_cells.setdefault(level, {})[name] = str(value)
    if "objecttype" not in shared_cells and level_cells:
        yield from (_Node(level_cells[level], []) for level in sorted(level_cells))
        return
    level_text = normalize_id(shared_cells.get("level")) or ""
    node_level = int(level_text) if level_text.isdecimal() and len(level_text) < 3 else max(level_cells, default=0)
    ancestor_cells = [level_cells.get(level, {}) for level in reversed(range(node_level))] if level_cells else []
    yield _Node(level_cells.get(node_level, {}) | shared_cells, ancestor_cells)
