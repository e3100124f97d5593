"""Graph API JSON: a `comments` edge, a post with its comments, a feed of such posts, or their nodes alone."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qs, urlsplit

from incong.errors import RowError
from incong.readers.columns import ColumnMapper
from incong.readers.comment_exports.base import ExportReader, ExportRecord, Json, omit_empty_fields
from incong.readers.comment_exports.decoding import decode_serialized_cell
from incong.readers.comment_exports.fields import POST_FIELDS

_POST_ID_IN_LINK = re.compile(r"(?:/(\d+))?/(?:posts|videos|permalink|reel)/(\w+)|[?&](?:story_fbid|fbid|v)=(\w+)")
_COMMENTS_PAGING = re.compile(r"/([\d_]+)/comments")
_POSTS_PAGING = re.compile(r"/(?:feed|posts|published_posts|videos|media)\b")
_OBJECT_KEYS = ("comments", "parent", "attachments")
_COMMENT_KEYS = {"like_count", "comment_count", "parent", "can_comment", "user_likes", "attachment", "replies"}
_POST_KEYS = {"story", "shares", "status_type", "full_picture", "attachments", "is_published", "caption", "title"}


class GraphReader(ExportReader):
    """Posts and comments have the same default fields, so the first pass collects the evidence to tell them apart."""

    def __init__(self, mapper: ColumnMapper) -> None:
        super().__init__(mapper)
        self._page_ids: set[str] = set()
        self._comment_count = self._text_count = self._truncated_edge_count = self._empty_post_count = 0
        self._total_count, self._has_next_page = 0, False

    @staticmethod
    def accepts_document(document: Mapping[Any, Any]) -> bool:
        if isinstance(nodes := document.get("data"), list):
            return any(isinstance(node, dict) and _is_node(node) for node in nodes[:20]) or not (
                nodes or "comment" in document
            )
        return _is_node(document) or (len(document) == 1 and isinstance(document.get("error"), dict))

    def scan_document(self, document: Json) -> None:
        if _classify_document(document):
            self._page_ids.update(filter(None, map(_get_id_prefix, _get_nodes(document))))

    def read_document(self, document: Json) -> Iterator[ExportRecord | RowError]:
        if "error" in document and len(document) == 1:
            yield RowError(f"The file holds an API error in place of comments: {document['error'].get('message')}")
            return
        nodes = _get_nodes(document)
        if (are_posts := _classify_document(document)) is None:
            are_posts = any(_get_id_prefix(node) in self._page_ids for node in nodes)
        if "data" in document:
            self._has_next_page = "next" in _get_paging(document)
            self._total_count = (document.get("summary") or {}).get("total_count", 0)
        paging_match = _COMMENTS_PAGING.search(_get_paging_links(document))
        for node in nodes:
            if are_posts:
                self._empty_post_count += not _get_children(node)
                yield from self._read_edge(node, _get_post_fields(node))
            elif "post_id" in self.mapper.get_layout(tuple(node)).field_columns:
                yield from self._read_comment(node, {})
            else:
                post_id = _infer_post_id(node) or (paging_match and paging_match[1])
                yield from self._read_comment(node, omit_empty_fields(post_id=post_id))

    def iter_notes(self) -> Iterator[str]:
        if self._total_count > self._comment_count:
            yield f"is only one page of the comments: {self._comment_count:,} of {self._total_count:,}."
        elif self._has_next_page:
            yield "is only one page of the comments."
        if self._truncated_edge_count:
            yield f"holds only the first page under {self._truncated_edge_count:,} of its posts or comments."
        if self._empty_post_count:
            yield f"has no comments for {self._empty_post_count:,} of its posts."
        if self._comment_count and not self._text_count:
            yield "has no text for any comment. Request the field `message`."

    def _read_edge(self, node: Json, fields: Json) -> Iterator[ExportRecord]:
        self._truncated_edge_count += "next" in _get_paging(_get_edge(node))
        for child in _get_children(node):
            yield from self._read_comment(child, fields)

    def _read_comment(self, node: Json, fields: Json) -> Iterator[ExportRecord]:
        # With filter=stream the list is flat, and only the permalink, which has both ids, may identify a reply.
        query = parse_qs(urlsplit(node.get("permalink_url") or "").query)
        linked_ids = [*query.get("comment_id", ()), *query.get("reply_comment_id", ())]
        comment_id = node.get("id") or (linked_ids[-1] if linked_ids else None)
        comment_fields = fields | omit_empty_fields(id=comment_id)
        if len(linked_ids) > 1:
            comment_fields.setdefault("parent_id", str(comment_id).removesuffix(linked_ids[-1]) + linked_ids[0])
        if isinstance(parent := node.get("parent"), dict):
            comment_fields |= omit_empty_fields(parent_id=parent.get("id")) | {"parent": parent.get("message")}
        record = {key: value for key, value in node.items() if not (isinstance(value, dict) and "data" in value)}
        has_text = "comment" in self.mapper.get_layout(tuple(record)).field_columns
        self._comment_count += 1
        self._text_count += has_text
        yield ExportRecord(record if has_text else record | {"message": ""}, comment_fields)
        yield from self._read_edge(node, fields | {"parent_id": comment_id})


def _is_node(node: Mapping[Any, Any]) -> bool:
    if _get_edge(node):
        return True
    if any(name in node for name in POST_FIELDS):  # A plain row.
        return False
    if "created_time" in node and not any(name in node for name in ("comment", "text")):
        return "message" in node or "id" in node
    return "message" in node and (
        isinstance(node.get("from"), dict) or "permalink_url" in node or "_" in str(node.get("id"))
    )


def _get_nodes(document: Json) -> list[Json]:
    if isinstance(document.get("data"), list):
        return document["data"]
    # A table that pandas saved holds the repr of each nested object.
    return [document | {key: decode_serialized_cell(document[key]) for key in _OBJECT_KEYS if key in document}]


def _get_edge(node: Mapping[Any, Any]) -> Json:
    edge = node.get("comments", node.get("replies"))  # Instagram calls a comment's edge `replies`.
    return edge if isinstance(edge, dict) and "data" in edge else {}


def _get_children(node: Json) -> list[Json]:
    return _get_edge(node).get("data") or []


def _get_paging(edge: Json) -> Json:
    return edge.get("paging") or {}


def _get_paging_links(document: Json) -> str:
    return " ".join(_get_paging(document).get(name) or "" for name in ("next", "previous"))


def _get_id_prefix(node: Json) -> str:
    """A post's id is PAGE_POST, and that of a comment or reply is POST_COMMENT."""
    return str(node.get("id") or "").rpartition("_")[0]


def _classify_document(document: Json) -> bool | None:
    """Return True if the nodes of `document` are posts, False if they are comments, and None without evidence."""
    nodes, links = _get_nodes(document), _get_paging_links(document)
    if _COMMENTS_PAGING.search(links) or any("comment_id=" in (node.get("permalink_url") or "") for node in nodes):
        return False
    for node in nodes:
        if child_prefix := next(map(_get_id_prefix, _get_children(node)), ""):
            if child_prefix == _get_id_prefix(node):
                return False
            if f"_{node.get('id')}".endswith(f"_{child_prefix}"):
                return True
    keys = {key for node in nodes for key, value in node.items() if value not in (None, "")}
    is_page, has_edges = "data" in document, any(map(_get_edge, nodes))
    if _POSTS_PAGING.search(links) or (keys & _POST_KEYS and has_edges):
        return True
    # A feed's ids have the page's prefix, whereas those of comments in a group have none.
    if keys & _COMMENT_KEYS or (is_page and "message" in keys and str(nodes[0].get("id")).isdecimal()):
        return False
    return True if has_edges or (is_page and keys & _POST_KEYS - {"title"}) else None


def _get_post_fields(node: Json) -> Json:
    attachment = next(iter((node.get("attachments") or {}).get("data") or []), node)
    body = node.get("message") or node.get("description") or node.get("caption")
    return omit_empty_fields(post_id=node.get("id"), post_title=attachment.get("title"), post_body=body)


def _infer_post_id(node: Json) -> str:
    if match := _POST_ID_IN_LINK.search(node.get("permalink_url") or ""):
        return "_".join(filter(None, match.groups()))
    return prefix if (prefix := _get_id_prefix(node)).replace("_", "").isdecimal() else ""
