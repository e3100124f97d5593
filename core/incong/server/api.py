"""The JSON API: one row gives one result, and a list of rows gives a list of results."""

import codecs
from functools import partial
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from incong.errors import RowError
from incong.readers.reader import read_rows
from incong.results import Failure
from incong.server.guards import RequestError
from incong.server.limits import validate_json_size, validate_row_count
from incong.server.progress import wait_for_job
from incong.server.schemas import ENDPOINTS, ERROR_RESPONSES, Endpoint
from incong.server.service import ScoringRequest, Service, get_schema

_DESCRIPTION = (
    "Takes one row, or a list of rows. A list gets one result for each row, in order, and a row that cannot be scored "
    "gets an error row. A single row that cannot be scored gets status 422."
)


def create_api_router(service: Service) -> APIRouter:
    """Return the `/api` routes, which score with `service`."""
    router = APIRouter(prefix="/api")
    for name, endpoint in ENDPOINTS.items():
        result_type: Any = endpoint.result_type
        router.post(
            f"/{name}",
            operation_id=name,
            summary=endpoint.question,
            description=_DESCRIPTION,
            response_model=result_type | list[result_type | Failure],
            responses=ERROR_RESPONSES,
            openapi_extra={"requestBody": endpoint.build_request_body()},
        )(_create_handler(service, endpoint))
    return router


def _create_handler(service: Service, endpoint: Endpoint) -> Any:
    fast_parameter = Query(description="Run the graph model alone.", include_in_schema=endpoint.task == "incongruence")

    def read_body(body: bytes, fast: bool) -> tuple[ScoringRequest, bool]:
        records, is_list = _parse_body(body)
        return service.create_request(endpoint.task, read_rows(records, get_schema(endpoint.task)), fast=fast), is_list

    async def handle_request(request: Request, fast: Annotated[bool, fast_parameter] = False) -> Response:
        scoring_request, is_list = await run_in_threadpool(read_body, await request.body(), fast)
        job = partial(_score_to_json, service, scoring_request, is_list)
        return Response(await wait_for_job(job, scoring_request, request), media_type="application/json")

    return handle_request


def _parse_body(body: bytes) -> tuple[list[dict[str, Any]], bool]:
    """Return the records in `body`, and whether it is a list."""
    validate_json_size(body)
    try:
        document = orjson.loads(body.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise RequestError(400, f"The request is not valid JSON: {error}.", "bad_json") from error
    records = document if isinstance(document, list) else [document]
    validate_row_count(len(records))
    # The reader would open a string as a path.
    if not all(isinstance(record, dict) for record in records):
        raise RequestError(422, "The request must be a JSON object, or a list of objects.", "bad_type")
    return records, records is document


def _score_to_json(service: Service, request: ScoringRequest, is_list: bool) -> bytes:
    results = service.score_request(request)
    if is_list or len(results) > 1:  # One object may hold a list of comments.
        return orjson.dumps([result.to_dict() for result in results])
    (result,) = results or [Failure(id=1, error="The row is empty.", code="bad_row")]
    if isinstance(result, Failure):
        raise RowError(result.error, result.code)
    return orjson.dumps(result.to_dict())
