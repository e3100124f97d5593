"""The review queue's routes: the queue, the outlet summary, and the two requests that change a decision."""

import datetime
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field, model_validator

from incong.review.decisions import MAX_NOTE_LENGTH, UndoConflictError, record_decision, undo_decision
from incong.review.entries import list_errors
from incong.review.queue import (
    Decision,
    QueueFilter,
    UnknownVersionError,
    Version,
    count_versions,
    iter_versions,
    list_distinct_values,
)
from incong.review.store import MAX_ID, Store, StoreError, open_store
from incong.review.summary import summarize_outlets
from incong.server.guards import RequestError
from incong.server.review_rendering import read_script, render_page

PAGE_SIZE = 50
_MAX_ERROR_AGE_SECONDS = 7 * 24 * 3600
RowId = Annotated[int, Field(ge=1, le=MAX_ID)]


class QueueQuery(BaseModel):
    """The query string of both pages."""

    outlet: str | None = None
    lang: str | None = None
    since: datetime.date | None = None
    until: datetime.date | None = None
    decision: Literal["undecided", "misleading", "fine", "any"] = "undecided"
    article: RowId | None = None
    """List every version of this article, and ignore the filters."""
    after: RowId | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_values(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A form submits its unset controls as empty strings."""
        return {name: value for name, value in values.items() if value != ""}

    def to_filter(self) -> QueueFilter:
        """Return the equivalent filter on the store."""
        if self.article:
            return QueueFilter(article_id=self.article, all_versions=True)
        decision = None if self.decision == "any" else self.decision
        return QueueFilter(self.outlet, self.lang, self.since, self.until, decision)

    def encode(self, **changes: Any) -> str:
        """Return the query string, including its `?`, with `changes` applied and without the page position."""
        values = self.model_dump(exclude_defaults=True, exclude={"after"}) | changes
        return f"?{urlencode({name: value for name, value in values.items() if value is not None})}".rstrip("?")


class DecisionRequest(BaseModel):
    id: RowId
    decision: Decision
    note: Annotated[str, Field(max_length=MAX_NOTE_LENGTH)] | None = None


class UndoRequest(BaseModel):
    id: RowId
    decision_id: RowId


def create_review_router(store_path: Path) -> APIRouter:
    """Return the routes under /queue for the store at `store_path`."""
    router = APIRouter(prefix="/queue", include_in_schema=False)

    @contextmanager
    def connect() -> Iterator[Store]:
        """Each request has its own connection, because requests run on several threads."""
        try:
            with open_store(store_path) as store:
                yield store
        except UnknownVersionError as error:
            raise RequestError(404, str(error), "not_found") from error
        except UndoConflictError as error:
            raise RequestError(409, str(error), "conflict") from error
        except StoreError as error:
            raise RequestError(503, str(error), "store_unavailable") from error

    @router.get("")
    def get_queue(query: Annotated[QueueQuery, Query()]) -> HTMLResponse:
        with connect() as store:
            versions = list(iter_versions(store, query.to_filter(), PAGE_SIZE + 1, query.after))
            total_count, flagged_count = count_versions(store, query.to_filter())
            context = _load_shared_context(store, query)
        html = render_page(
            "queue.html",
            versions=versions[:PAGE_SIZE],
            has_next_page=len(versions) > PAGE_SIZE,
            total_count=total_count,
            flagged_count=flagged_count,
            **context,
        )
        return HTMLResponse(html)

    @router.get("/summary")
    def get_summary(query: Annotated[QueueQuery, Query()]) -> HTMLResponse:
        with connect() as store:
            summaries = summarize_outlets(store, query.to_filter())
            context = _load_shared_context(store, query)
        return HTMLResponse(render_page("summary.html", summaries=summaries, **context))

    @router.get("/queue.js")
    def get_script() -> Response:
        return Response(read_script(), media_type="text/javascript")

    # These require a JSON body, which another site's page cannot send without a preflight request.
    @router.post("/decide")
    def post_decision(request: DecisionRequest) -> dict[str, Any]:
        with connect() as store:
            return _describe_decision(record_decision(store, request.id, request.decision, request.note))

    @router.post("/undo")
    def post_undo(request: UndoRequest) -> dict[str, Any]:
        with connect() as store:
            return _describe_decision(undo_decision(store, request.id, request.decision_id))

    return router


def _load_shared_context(store: Store, query: QueueQuery) -> dict[str, Any]:
    return {
        "query": query,
        "outlets": list_distinct_values(store, "outlet"),
        "languages": list_distinct_values(store, "lang"),
        "errors": list_errors(store, since=time.time() - _MAX_ERROR_AGE_SECONDS),
    }


def _describe_decision(version: Version) -> dict[str, Any]:
    return {name: getattr(version, name) for name in ("id", "decision", "note", "decision_id")}
