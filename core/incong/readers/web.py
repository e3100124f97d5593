"""HTTP downloads with a total timeout, bounded retries and a size limit."""

import asyncio
import ipaddress
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from incong import __version__
from incong.errors import RowError
from incong.readers.limits import MAX_PAGE_BYTES

if TYPE_CHECKING:
    import httpx2

TOTAL_TIMEOUT_SECONDS = 30.0
RETRY_DELAYS_SECONDS = (0.5, 1.0)
MAX_RETRY_AFTER_SECONDS = 5
MAX_REDIRECTS = 10
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}


@dataclass(frozen=True)
class Download:
    """A successful or 304 response."""

    url: str
    """The final URL, after redirects."""
    status: int
    content: bytes
    content_type: str
    """The lower-case media type without parameters, or "" if undeclared."""
    charset: str | None
    etag: str | None
    last_modified: str | None


class DownloadError(RowError):
    """The download of `url` failed; `status` is the HTTP status, or None if there was no complete response."""

    def __init__(self, url: str, reason: str, status: int | None = None) -> None:
        super().__init__(f"{url} could not be downloaded: {reason}.", "download_failed")
        self.status = status


def is_url(source: object) -> bool:
    """Return whether `source` is an HTTP or HTTPS URL."""
    return isinstance(source, str) and source[:8].lower().startswith(("http://", "https://"))


def download_url(
    url: str,
    *,
    trusted_url: str | None = None,
    headers: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Download:
    """GET `url` through the proxy that the environment names, if any, and raise `DownloadError` on failure.

    Args:
        url: The URL to request.
        trusted_url: The source that the user named, if `url` was read from it. `url` and its redirects may resolve
            to a private address only if that source does. The default is `url`.
        headers: Additional request headers, such as If-None-Match.
        timeout: Seconds for all attempts and redirects together. The default is `TOTAL_TIMEOUT_SECONDS`.
    """
    import httpx2
    from anyio.from_thread import start_blocking_portal

    timeout = timeout or TOTAL_TIMEOUT_SECONDS
    try:
        # httpx2's timeouts apply to each read, so a total one needs cancellation. The portal runs its event loop in
        # another thread, since a notebook already runs one in this thread.
        with start_blocking_portal() as portal:
            return portal.call(_download, url, trusted_url or url, headers or {}, timeout)
    except TimeoutError:
        raise DownloadError(url, f"it exceeded the total timeout of {timeout:g} seconds") from None
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        raise DownloadError(url, f"HTTP status {status} {error.response.reason_phrase}".strip(), status) from error
    # ImportError: a SOCKS proxy requires a package that the message names. ValueError: a malformed host or proxy.
    except (httpx2.HTTPError, httpx2.InvalidURL, ImportError, OSError, ValueError) as error:
        raise DownloadError(url, str(error).rstrip(".") or type(error).__name__) from error


async def _download(url: str, trusted_url: str, headers: Mapping[str, str], timeout: float) -> Download:
    import httpx2

    async def validate_request(request: httpx2.Request) -> None:
        if not 0 < (request.url.port or 1) < 2**16:
            raise DownloadError(url, f"port {request.url.port} is out of range")
        if not allow_private:
            error = DownloadError(url, f"{request.url.host} is a private address, and {trusted_url} is not")
            await _block_private_addresses(request, error)

    client = httpx2.AsyncClient(
        headers={"User-Agent": f"incong/{__version__}", **headers},
        follow_redirects=True,
        max_redirects=MAX_REDIRECTS,
        timeout=None,
        event_hooks={"request": [validate_request]},
    )
    async with asyncio.timeout(timeout), client:
        trusted_addresses = await _resolve_host(urlsplit(trusted_url).hostname) if is_url(trusted_url) else []
        allow_private = bool(trusted_addresses) and all(map(_is_private_address, trusted_addresses))
        for delay in RETRY_DELAYS_SECONDS:
            try:
                return await _request_once(client, url)
            except httpx2.NetworkError, httpx2.RemoteProtocolError:
                pass
            except httpx2.HTTPStatusError as error:
                delay = max(delay, _parse_retry_after(error.response))
                if error.response.status_code not in _TRANSIENT_STATUSES or delay > MAX_RETRY_AFTER_SECONDS:
                    raise
            await asyncio.sleep(delay)
        return await _request_once(client, url)


async def _request_once(client: httpx2.AsyncClient, url: str) -> Download:
    async with client.stream("GET", url) as response:
        if response.status_code != HTTPStatus.NOT_MODIFIED:
            response.raise_for_status()
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_PAGE_BYTES:
                raise DownloadError(url, f"it exceeds the limit of {MAX_PAGE_BYTES:,} bytes")
    return Download(
        url=str(response.url),
        status=response.status_code,
        content=bytes(content),
        content_type=response.headers.get("Content-Type", "").partition(";")[0].strip().lower(),
        charset=response.charset_encoding,
        etag=response.headers.get("ETag"),
        last_modified=response.headers.get("Last-Modified"),
    )


def _parse_retry_after(response: httpx2.Response) -> float:
    """Return the Retry-After header in seconds. An HTTP date is treated as too late to wait for."""
    value = response.headers.get("Retry-After", "0").strip()
    return float(value) if value.isdecimal() else float("inf")


async def _block_private_addresses(request: httpx2.Request, error: DownloadError) -> None:
    """Raise `error` if the host of `request` resolves to a private address, now or when the client connects to it."""
    host = request.url.raw_host.decode()
    if any(map(_is_private_address, await _resolve_host(host))):
        raise error
    is_direct = False

    # The client resolves the host again, and may receive another address. A proxy itself may be private.
    async def validate_connection(event: str, details: dict[str, Any]) -> None:
        nonlocal is_direct
        if event == "connection.connect_tcp.started":
            is_direct = details["host"] == host
        elif event == "connection.connect_tcp.complete" and is_direct:
            connection = details["return_value"]
            if _is_private_address(connection.get_extra_info("server_addr")[0]):
                await connection.aclose()
                raise error

    request.extensions["trace"] = validate_connection


async def _resolve_host(host: str | None) -> list[str]:
    try:
        return [str(address[4][0]) for address in await asyncio.get_running_loop().getaddrinfo(host, None)]
    except socket.gaierror:  # Behind a proxy, only the proxy resolves public names.
        return []


def _is_private_address(address: str) -> bool:
    return not ipaddress.ip_address(address).is_global
