"""Validation of every request before its body is parsed, and the security headers of every response."""

import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_CONTENT_SECURITY_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; connect-src 'self'; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_SECURITY_HEADERS = [
    (b"content-security-policy", _CONTENT_SECURITY_POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]


class RequestError(HTTPException):
    """A rejected request. The response has the HTTP `status`, and `error` and `code` as in an error row."""

    def __init__(self, status: int, error: str, code: str) -> None:
        super().__init__(status, error)
        self.code = code

    def create_response(self) -> JSONResponse:
        """Return the JSON response for this error."""
        return JSONResponse({"error": self.detail, "code": self.code}, self.status_code)


class SecurityMiddleware:
    """Rejects cross-site requests, host names that are not in `hosts`, and bodies larger than `max_bytes`."""

    def __init__(self, app: ASGIApp, hosts: Iterable[str], max_bytes: int) -> None:
        self.app = app
        self.hosts = {"localhost", *(host.lower() for host in hosts)}
        self.max_bytes = max_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        received_bytes = 0

        # A chunked body declares no length, so the bytes are counted as they arrive.
        async def receive_with_limit() -> Message:
            nonlocal received_bytes
            message = await receive()
            received_bytes += len(message.get("body", b""))
            if received_bytes > self.max_bytes:
                raise self._create_size_error()
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_SECURITY_HEADERS]
            await send(message)

        error = self._find_error(scope["method"], Headers(scope=scope))
        return await (error.create_response() if error else self.app)(scope, receive_with_limit, send_with_headers)

    def _find_error(self, method: str, headers: Headers) -> RequestError | None:
        if not self._is_allowed_host(headers.get("host", "")):
            return RequestError(
                400, "This server does not answer to that host name. Add it with --allow-host.", "bad_host"
            )
        if method == "POST" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return RequestError(403, "Pages of other sites may not use this server.", "cross_site")
        return self._create_size_error() if int(headers.get("content-length", 0)) > self.max_bytes else None

    def _is_allowed_host(self, host: str) -> bool:
        """Prevent DNS rebinding, which requires a host name; any IP address is therefore allowed."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self.hosts or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _create_size_error(self) -> RequestError:
        return RequestError(413, format_size_limit(self.max_bytes), "too_large")


def format_size_limit(max_bytes: int) -> str:
    """Return the error message for a request larger than `max_bytes`."""
    return f"The limit for one request is {max_bytes / 1e6:g} MB. Use the command line for more."
