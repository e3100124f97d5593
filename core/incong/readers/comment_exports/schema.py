"""The schema of comment input."""

from incong.readers.comment_exports.fields import COMMENT_FIELDS
from incong.readers.comment_exports.mapper import CommentMapper
from incong.readers.schema import Schema

COMMENTS = Schema(fields=COMMENT_FIELDS, required=(("comment",),), mapper_class=CommentMapper)
