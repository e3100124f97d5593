"""The page, and the `/report` route that its form posts to."""

import base64
import io
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, StreamingResponse
from jinja2 import ChoiceLoader, PackageLoader
from starlette.concurrency import run_in_threadpool

from incong.errors import IncongError, RowError
from incong.plugins.registry import get_registry
from incong.reports.html import LOADER, TEMPLATES, render_html
from incong.reports.report import Report
from incong.reports.summary import ResultSummary
from incong.results import Failure, Result
from incong.server.guards import format_size_limit
from incong.server.messages import describe_error, find_common_failure, rewrite_message
from incong.server.progress import poll_job, wait_for_job
from incong.server.schemas import ENDPOINTS, ERROR_RESPONSES
from incong.server.service import ScoringRequest, Service
from incong.server.submission import COLUMN_LABELS, ReportForm, Submission

_MEDIA_TYPES = {
    "html": "text/html",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "jsonl": "application/x-ndjson",
}
_DOWNLOAD_FORMATS = ("html", "csv", "xlsx")


def create_page_router(service: Service, max_bytes: int) -> APIRouter:
    """Return the page's routes, which score with `service`. The page rejects a file larger than `max_bytes`."""
    router = APIRouter()
    loader = ChoiceLoader([PackageLoader("incong.server", "page"), LOADER])
    template = TEMPLATES.overlay(loader=loader).get_template("index.html")
    script = (Path(__file__).parent / "page" / "page.js").read_bytes()
    context = {
        "endpoints": ENDPOINTS,
        "language_names": {code: language.name for code, language in get_registry().languages.items()},
        "task_languages": {name: service.get_languages(endpoint.task) for name, endpoint in ENDPOINTS.items()},
        "column_labels": COLUMN_LABELS,
        "always_fast": service.fast,
        "max_bytes": max_bytes,
        "size_error": format_size_limit(max_bytes),
    }

    @router.get("/", include_in_schema=False)
    async def get_page(request: Request) -> Response:
        return HTMLResponse(template.render(context, has_store=request.app.state.has_store))

    @router.get("/page.js", include_in_schema=False)
    async def get_script() -> Response:
        return Response(script, media_type="text/javascript")

    @router.post(
        "/report", operation_id="report", summary="Report", response_class=HTMLResponse, responses=ERROR_RESPONSES
    )
    async def create_report(
        form: Annotated[ReportForm, Form(media_type="multipart/form-data")], request: Request
    ) -> Response:
        """The report on a file or, without one, on the text fields."""
        submission = Submission(form)
        try:
            scoring_request = await run_in_threadpool(submission.read_request, service)
            if form.format == "events":
                events = _stream_events(service, submission, scoring_request)
                return StreamingResponse(events, media_type=_MEDIA_TYPES["jsonl"])
            job = partial(_score_and_render, service, submission, scoring_request, [form.format])
            reports = await wait_for_job(job, scoring_request, request)
            return Response(reports[form.format], media_type=_MEDIA_TYPES[form.format])
        except IncongError as error:
            details = _describe_input(submission) if form.format == "events" else {}
            return JSONResponse(details | _describe_exception(error), 422)

    return router


async def _stream_events(service: Service, submission: Submission, request: ScoringRequest) -> AsyncIterator[bytes]:
    """Yield JSON Lines: the detected input, the progress, and then the reports or an error.

    Every download is sent at once, because the server stores nothing and scoring again can take minutes.
    """
    encode_event = partial(orjson.dumps, option=orjson.OPT_APPEND_NEWLINE)
    yield encode_event(_describe_input(submission))
    job = partial(_score_and_render, service, submission, request, _DOWNLOAD_FORMATS)
    try:
        async with aclosing(poll_job(job, request)) as outputs:
            async for reports in outputs:
                if reports is None:
                    yield encode_event({"scored_count": request.scored_count, "row_count": len(request.rows)})
                else:
                    yield encode_event({"reports": reports}, lambda content: base64.b64encode(content).decode())
    except IncongError as error:
        yield encode_event(_describe_exception(error))


def _describe_input(submission: Submission) -> dict[str, Any]:
    return {
        "task": submission.endpoint_name,
        "column_names": submission.column_names,
        "detected_columns": submission.detected_columns,
    }


def _describe_exception(error: IncongError) -> dict[str, str]:
    return describe_error(str(error), getattr(error, "code", "bad_request"))


def _score_and_render(
    service: Service, submission: Submission, request: ScoringRequest, formats: Sequence[str]
) -> dict[str, bytes]:
    results = service.score_request(request)
    failures = [result for result in results if isinstance(result, Failure)]
    if len(failures) == len(results) and (failure := find_common_failure(failures)):
        raise RowError(failure.error, failure.code)
    for failure in failures:
        failure.error, _ = rewrite_message(failure.error)
    return service.run_call(request, partial(_render_reports, submission.task, results, submission.notes, formats))


def _render_reports(task: str, results: list[Result], notes: list[str], formats: Sequence[str]) -> dict[str, bytes]:
    summary = ResultSummary.from_results(results)
    reports = {}
    for report_format in formats:
        if report_format == "html":
            reports["html"] = "".join(render_html(task, results, summary, notes)).encode()
        else:
            Report(task, report_format).write_results(results, summary, output := io.BytesIO())
            reports[report_format] = output.getvalue()
    return reports
