"""The YouTube Data API's `commentThreads` and `comments`: responses, or their items."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from incong.readers.columns import ColumnMapper
from incong.readers.comment_exports.base import ExportReader, ExportRecord, Json, omit_empty_fields

_SNIPPET_KEYS = {"topLevelComment", "textDisplay", "textOriginal"}


class YouTubeApiReader(ExportReader):
    def __init__(self, mapper: ColumnMapper) -> None:
        super().__init__(mapper)
        self._has_next_page = False
        self._video_ids: dict[str, str] = {}
        """By thread id. A reply from `comments.list` may name only its parent."""
        self._missing_reply_counts = Counter[str]()

    @staticmethod
    def accepts_document(document: Mapping[Any, Any]) -> bool:
        items = document.get("items")
        first_item = items[0] if isinstance(items, list) and items and isinstance(items[0], dict) else document
        if isinstance(snippet := first_item.get("snippet"), dict):  # A request with `fields` omits `kind`.
            return not _SNIPPET_KEYS.isdisjoint(snippet)
        return isinstance(items, list) and str(document.get("kind")).startswith("youtube#comment")

    def scan_document(self, document: Json) -> None:
        self._has_next_page = bool(document.get("nextPageToken"))
        for item in _get_items(document):
            snippet = item["snippet"]
            if (missing_count := (snippet.get("totalReplyCount") or 0) - len(_get_replies(item))) > 0:
                thread_id = snippet.get("topLevelComment", item).get("id")
                self._missing_reply_counts[thread_id] += missing_count
                self._video_ids[thread_id] = snippet.get("videoId")

    def read_document(self, document: Json) -> Iterator[ExportRecord]:
        for item in _get_items(document):
            snippet = item["snippet"]
            if parent_id := snippet.get("parentId"):
                self._missing_reply_counts[parent_id] -= 1
            video_id = snippet.get("videoId") or self._video_ids.get(parent_id)
            comment = snippet.get("topLevelComment", item)
            comment_id = comment.get("id") or item.get("id")
            yield _create_record(comment, id=comment_id, post_id=video_id)
            for reply in _get_replies(item):
                yield _create_record(reply, id=reply.get("id"), post_id=video_id, parent_id=comment_id)

    def iter_notes(self) -> Iterator[str]:
        if self._has_next_page:
            yield "is only one page of the comments: it has a nextPageToken."
        if missing_count := (+self._missing_reply_counts).total():
            yield f"lacks {missing_count:,} of the replies that its threads count."


def _get_items(document: Json) -> list[Json]:
    return [document] if document.get("snippet") else document["items"]


def _get_replies(item: Json) -> list[Json]:
    return (item.get("replies") or {}).get("comments") or []


def _create_record(comment: Json, **fields: Any) -> ExportRecord:
    snippet = {name: value for name, value in comment["snippet"].items() if value is not None}
    return ExportRecord(snippet, omit_empty_fields(**fields))
