"""The ASGI application: the API, the page, the security middleware and one error format."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from incong import __version__
from incong.errors import IncongError
from incong.server.api import create_api_router
from incong.server.form import create_page_router
from incong.server.guards import RequestError, SecurityMiddleware
from incong.server.service import Service


def create_app(service: Service, hosts: Iterable[str], max_bytes: int) -> FastAPI:
    """Return the application, which closes `service` on shutdown.

    `hosts` are the allowed host names besides localhost and IP addresses. `max_bytes` limits a request body.
    """

    @asynccontextmanager
    async def manage_lifespan(app: FastAPI) -> AsyncIterator[None]:
        with closing(service):
            yield

    # FastAPI's documentation pages load their scripts from a CDN.
    app = FastAPI(title="incong", version=__version__, docs_url=None, redoc_url=None, lifespan=manage_lifespan)
    app.state.has_store = False
    app.include_router(create_api_router(service))
    app.include_router(create_page_router(service, max_bytes))
    app.add_middleware(SecurityMiddleware, hosts=hosts, max_bytes=max_bytes)
    for error_type in (IncongError, HTTPException, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(error_type, _handle_error)

    @app.get("/health", operation_id="health", summary="Health")
    async def get_health() -> dict[str, str]:
        """Responds once the models are loaded."""
        return {"status": "ok", "version": __version__}

    # `Result.to_dict` writes neither of these fields under its own name.
    for schema in app.openapi()["components"]["schemas"].values():
        for name in ("extra", "origin"):
            schema.get("properties", {}).pop(name, None)
    return app


async def _handle_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestError):
        return error.create_response()
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        response = RequestError(error.status_code, error.detail, code).create_response()
        response.headers.update(error.headers or {})
        return response
    if isinstance(error, RequestValidationError):
        message = " ".join(f"{detail['loc'][-1]}: {detail['msg']}." for detail in error.errors())
        return RequestError(422, message, "bad_type").create_response()
    return RequestError(422, str(error), getattr(error, "code", "bad_request")).create_response()
