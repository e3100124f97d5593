"""Conversion of the page's form to rows, with notes on every setting that affected them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from fastapi import UploadFile
from pydantic import BaseModel, Field

from incong.errors import RowError, create_unknown_name_error
from incong.plugins.registry import get_registry
from incong.readers.columns import create_mapper, normalize_column_name
from incong.readers.comment_exports.detection import is_comment_export
from incong.readers.reader import read_column_names, read_rows
from incong.readers.schema import ReadOptions, Row
from incong.results import Failure
from incong.server.limits import validate_file_size
from incong.server.schemas import ENDPOINTS
from incong.server.service import ScoringRequest, Service, get_schema
from incong.server.uploads import save_upload
from incong.utils.escaping import format_single_line

COLUMN_LABELS = {
    "headline": "Headline",
    "body": "Story",
    "comment": "Comment",
    "post_title": "Post title",
    "post_body": "Post text",
}
"""The fields of the column picker."""
_METADATA_FIELDS = ("date", "outlet", "label", "kind", "split")
"""Fields that results lack. `keep="*"` omits their columns, so they are kept by name."""
_MAX_LISTED_POSTS = 3
_MAX_POST_EXCERPT_LENGTH = 300


class ReportForm(BaseModel):
    task: str = Field("check", description="check, stance, style or comments.")
    format: Literal["html", "csv", "xlsx", "jsonl", "events"] = Field("html", description="`events` is for the page.")
    file: UploadFile | None = None
    headline: str = Field("", description="The headline or, for comments, the post's title.")
    body: str = Field("", description="The story or, for comments, the post's text.")
    comments: str = Field("", description="One comment on each line.")
    lang: str = ""
    encoding: str = ""
    fast: bool = False
    headline_column: str = ""
    body_column: str = ""
    comment_column: str = ""
    post_title_column: str = ""
    post_body_column: str = ""


class Submission:
    """One submitted `form`. `read_request` fills in the other attributes, some of them even if it raises."""

    def __init__(self, form: ReportForm) -> None:
        self.form = form
        self.endpoint_name = form.task
        self.notes: list[str] = []
        self.column_names: list[str] = []
        self.detected_columns: dict[str, str | None] = {}
        """The column that each field of the column picker uses by default."""

    @property
    def task(self) -> str:
        return ENDPOINTS[self.endpoint_name].task

    def read_request(self, service: Service) -> ScoringRequest:
        """Return the request for `service` that holds the file's rows or, without a file, the typed text."""
        form = self.form
        if form.task not in ENDPOINTS:
            raise create_unknown_name_error("task", form.task, ENDPOINTS)
        if form.file and form.file.filename:
            with save_upload(form.file, self.notes) as upload:
                options = self._inspect_file(upload.path)
                rows = map(upload.relabel_row, read_rows([upload.path], get_schema(self.task), options))
                request = service.create_request(self.task, rows, form.lang, form.fast)
        else:
            typed_rows = read_rows(self._create_typed_records(), get_schema(self.task))
            request = service.create_request(self.task, typed_rows, form.lang, form.fast)
        if not request.rows:
            raise RowError("There is nothing to check. Fill in the form, or choose a file that has rows.", "empty")
        if self.task == "comments":
            self._apply_posts(request)
        if form.lang:
            self.notes.append(f"The language was set to {get_registry().get_language(form.lang).name} in the form.")
        return request

    def _create_typed_records(self) -> list[Row]:
        if self.task == "comments":
            return [{"comment": line} for line in self.form.comments.splitlines() if line.strip()]
        return [{"id": 1, "headline": self.form.headline, "body": self.form.body}]

    def _inspect_file(self, path: Path) -> ReadOptions:
        """Detect the task and columns of the file at `path`, and return the options for reading it."""
        options = ReadOptions(encoding=self.form.encoding or None, allow_urls=False)
        if options.encoding:
            self.notes.append(f"The encoding was set to {options.encoding} in the form.")
        validate_file_size(path, get_schema(self.task), options)
        chosen_columns = {field: name for field in COLUMN_LABELS if (name := getattr(self.form, f"{field}_column"))}
        is_export = not chosen_columns and is_comment_export(path, options)
        column_names = [] if is_export else read_column_names(path, get_schema(self.task), options)
        if self.task != "comments" and not chosen_columns and (is_export or self._is_comment_table(column_names)):
            self.endpoint_name = "comments"
            validate_file_size(path, get_schema(self.task), options)
            self.notes.append(f"{path.name} holds comments, so they were checked against their post.")
        schema = get_schema(self.task)
        field_columns = _match_columns(self.task, column_names)[0]
        self.column_names = column_names
        self.detected_columns = {field: field_columns.get(field) for field in COLUMN_LABELS if field in schema.fields}
        columns = {field: name for field, name in chosen_columns.items() if field in schema.fields}
        metadata_columns = [field_columns[field] for field in _METADATA_FIELDS if field in field_columns]
        return replace(options, columns=columns, keep=("*", *metadata_columns))

    def _is_comment_table(self, column_names: list[str]) -> bool:
        comment_column = normalize_column_name(_match_columns("comments", column_names)[0].get("comment", ""))
        # A plural "comments" column in a table of articles is a count.
        return (
            comment_column.startswith("comment")
            and comment_column != "comments"
            and bool(_match_columns(self.task, column_names)[1])
        )

    def _apply_posts(self, request: ScoringRequest) -> None:
        """Give the typed post to the rows of `request` that have none, and note which posts are used."""
        # If the task was switched, the text fields hold an article.
        typed_post = _format_post(self.form.headline, self.form.body) if self.form.task == "comments" else ""
        rows = list(_iter_valid_rows(request.rows))
        posts = [_format_post(row.get("post_title"), row.get("post_body")) for row in rows]
        file_posts = list(dict.fromkeys(filter(None, posts)))
        self.notes += [f"Post from the file: “{post}”" for post in file_posts[:_MAX_LISTED_POSTS]]
        if (unlisted_count := len(file_posts) - _MAX_LISTED_POSTS) > 0:
            self.notes.append(f"The file has {unlisted_count:,} more. Open a comment to see its post.")
        if typed_post and all(posts):
            self.notes.append("The post in the form was not used, because the file has its own.")
        elif typed_post:
            self.notes.append(f"Post from the form: “{typed_post}”")
        for row, post in zip(rows, posts, strict=True):
            if typed_post and not post:
                row |= {"post_title": self.form.headline, "post_body": self.form.body}
            row["extra"] = {"post": post or typed_post or None} | row.get("extra", {})


def _match_columns(task: str, column_names: list[str]) -> tuple[dict[str, Any], list[str]]:
    """Return the column of each field of `task`, and the required fields that have none."""
    layout = create_mapper(get_schema(task)).get_layout(tuple(column_names))
    return layout.field_columns, layout.missing_fields


def _iter_valid_rows(rows: Iterable[Row | Failure]) -> Iterator[Row]:
    return (row for row in rows if not isinstance(row, Failure))


def _format_post(title: Any, body: Any) -> str:
    excerpts = (str(text)[: 2 * _MAX_POST_EXCERPT_LENGTH].strip() for text in (title, body) if text)
    return format_single_line(" — ".join(filter(None, excerpts)), _MAX_POST_EXCERPT_LENGTH)
