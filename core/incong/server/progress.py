"""Runs a blocking job for a request, and cancels it when the client disconnects."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from incong.server.service import ScoringRequest

_POLL_SECONDS = 0.5


async def poll_job[Output](job: Callable[[], Output], scoring_request: ScoringRequest) -> AsyncGenerator[Output | None]:
    """Run `job` on a thread. Yield None at intervals while it runs, and then its output.

    Closing the generator cancels `scoring_request`.
    """
    task = asyncio.ensure_future(run_in_threadpool(job))
    try:
        while not (await asyncio.wait([task], timeout=_POLL_SECONDS))[0]:
            yield None
        yield task.result()
    finally:
        scoring_request.cancelled = True
        task.cancel()


async def wait_for_job[Output](job: Callable[[], Output], scoring_request: ScoringRequest, request: Request) -> Output:
    """Return the output of `job`, or cancel `scoring_request` if the client of `request` disconnects first."""
    async with aclosing(poll_job(job, scoring_request)) as outputs:
        async for output in outputs:
            if output is not None:
                return output
            if await request.is_disconnected():
                break
    raise ClientDisconnect
