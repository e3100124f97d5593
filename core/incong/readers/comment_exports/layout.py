"""The role of each column of a comment table."""

from dataclasses import dataclass
from typing import Any

from incong.readers.columns import ColumnLayout, normalize_column_name
from incong.readers.comment_exports.facepager import is_facepager_header
from incong.readers.comment_exports.fields import YOUTUBE_MARKUP_COLUMNS
from incong.readers.comment_exports.identity_columns import is_identity_column, is_name_column
from incong.readers.schema import ReadOptions

_MARKUP_COLUMNS = set(map(normalize_column_name, YOUTUBE_MARKUP_COLUMNS))
# Beside one of these, `body` is the comment (4CAT, Reddit) and not the post's text.
_BODY_IS_COMMENT_COLUMNS = {"postbody", "posttext", "threadid", "parentid", "linkid", "commentid"}
_NESTED_COMMENT_COLUMNS = {"commentsfull", "snippet"}


@dataclass(frozen=True)
class CommentLayout(ColumnLayout):
    all_columns: tuple[Any, ...]
    name_columns: list[Any]
    omitted_columns: list[Any]
    """Selected by `*`, but they may identify a commenter."""
    video_id_column: Any
    is_markup: bool

    @property
    def used_columns(self) -> set[Any]:
        """Any column may hold nested comments or a name."""
        return set(self.all_columns)


def create_comment_layout(
    base: ColumnLayout, names: tuple[Any, ...], options: ReadOptions, show_authors: bool
) -> CommentLayout:
    """Extend `base`, the layout that the aliases and `options` give for the column `names`.

    Unless `show_authors`, `*` in `options.keep` does not select the columns that may identify a commenter.
    """
    columns = {normalize_column_name(name): name for name in names}
    field_columns, missing_fields = base.field_columns, base.missing_fields
    if is_facepager_header(names) or not _NESTED_COMMENT_COLUMNS.isdisjoint(columns):
        missing_fields = []
    elif missing_fields and "comment" not in options.columns:
        is_article = field_columns.keys() >= {"post_title", "post_body"}
        is_body_available = "body" in columns and options.columns.get("post_body") != columns["body"]
        if is_body_available and (not is_article or not _BODY_IS_COMMENT_COLUMNS.isdisjoint(columns)):
            field_columns, missing_fields = _assign_body_to_comment(field_columns, columns), []
        elif is_article and not options.columns and not options.keep:
            missing_fields = []  # Training, which keeps no columns, also takes articles without comments.
    requested_names = set(map(normalize_column_name, options.keep))
    kept_columns: list[Any] = []
    omitted_columns: list[Any] = []
    for column in base.kept_columns:
        if (name := normalize_column_name(column)) in requested_names:
            kept_columns.append(column)
        elif name not in _MARKUP_COLUMNS and column not in field_columns.values():
            (omitted_columns if is_identity_column(column) and not show_authors else kept_columns).append(column)
    name_columns = [field_columns["author"]] if "author" in field_columns else []
    name_columns += [name for name in names if is_name_column(name) and name not in field_columns.values()]
    # YouTube Data Tools, recognised by `isReplyTo`, stores `textDisplay` as `text`.
    is_markup = normalize_column_name(field_columns.get("comment")) in _MARKUP_COLUMNS or "isreplyto" in columns
    return CommentLayout(
        field_columns=field_columns,
        fallback_body_columns=[],
        kept_columns=kept_columns,
        missing_fields=missing_fields,
        all_columns=names,
        name_columns=name_columns,
        omitted_columns=omitted_columns,
        video_id_column=columns.get("videoid"),
        is_markup=is_markup and not is_facepager_header(names),
    )


def _assign_body_to_comment(field_columns: dict[str, Any], columns: dict[str, Any]) -> dict[str, Any]:
    other_columns = {field: column for field, column in field_columns.items() if column != columns["body"]}
    post_id_column = columns.get("threadid") or columns.get("linkid")
    return ({"post_id": post_id_column} if post_id_column else {}) | other_columns | {"comment": columns["body"]}
