"""The schemas in the OpenAPI document. They only document rows; the readers and scorers validate them."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from incong.results import CheckResult, CommentResult, Result, StanceResult, StyleResult


class BaseRow(BaseModel):
    id: str | int | None = Field(None, description="Returned with the result. By default, the row's number.")
    lang: str | None = Field(None, description="A language code. By default it is detected.")


class HeadlineRow(BaseRow):
    headline: str = Field(examples=["Warehouse fire in Tolland Ferry injures 50 workers"])


class ArticleRow(HeadlineRow):
    body: str | None = Field(None, description="The story as text. Give this or `paragraphs`.")
    paragraphs: list[str] | None = Field(None, description="The story's paragraphs, used as given.")


class CommentRow(BaseRow):
    post_title: str | None = None
    post_body: str | None = None
    post_id: str | None = None
    parent: str | None = Field(None, description="For a reply, the text of the comment that it answers.")
    comment: str


class ErrorResponse(BaseModel):
    error: str = Field(description="The human-readable cause.")
    code: str = Field(description="The machine-readable cause, such as `empty_body` or `too_large`.")


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Rejected.", "content": {"application/json": {"schema": ErrorResponse.model_json_schema()}}}
}


@dataclass(frozen=True)
class Endpoint:
    task: str
    question: str
    row_type: type[BaseRow]
    result_type: type[Result]

    def build_request_body(self) -> dict[str, Any]:
        """Return the OpenAPI request body: one row, or an array of rows."""
        row_schema = self.row_type.model_json_schema()
        schema = {"oneOf": [row_schema, {"type": "array", "items": row_schema}]}
        return {"required": True, "content": {"application/json": {"schema": schema}}}


ENDPOINTS = {
    "check": Endpoint("incongruence", "Does the headline match its story?", ArticleRow, CheckResult),
    "stance": Endpoint("stance", "Does the story agree with the headline?", ArticleRow, StanceResult),
    "style": Endpoint("style", "Is the headline sensational?", HeadlineRow, StyleResult),
    "comments": Endpoint("comments", "Are the comments about the post?", CommentRow, CommentResult),
}
