import os
import socket
from contextlib import suppress
from pathlib import Path

import click

from incong.errors import IncongError
from incong.extras import import_optional


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 selects a free port.")
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="A host name that requests may use.")
@click.option(
    "--store",
    "store_path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Serve the review queue of this SQLite file, which watch writes.",
)
@click.option("--model", "models", multiple=True, metavar="NAME|DIR", help="Serve its task with this model.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="The threshold for check.  [default: the model's]")
@click.option("--fast", is_flag=True, help="As for check.")
@click.option("--deep", is_flag=True, help="As for check.")
@click.option(
    "--workers", type=click.IntRange(1), metavar="N", help="Processes for large requests.  [default: one for each core]"
)
@click.option("--max-mb", default=32, show_default=True, type=click.IntRange(1), help="The maximum request size.")
def serve(
    host: str,
    port: int,
    hosts: tuple[str, ...],
    store_path: Path | None,
    models: tuple[str, ...],
    threshold: float | None,
    fast: bool,
    deep: bool,
    workers: int | None,
    max_mb: int,
) -> None:
    """Serve a page, a JSON API and the review queue on this machine (the serve extra)."""
    uvicorn, *_ = [import_optional(module) for module in ("uvicorn", "fastapi", "python_multipart")]
    # Bound before the models load, so that a port in use is reported immediately.
    with _bind_socket(host, port) as listener:
        from incong.review.store import open_store
        from incong.server.app import create_app
        from incong.server.review import create_review_router
        from incong.server.service import Service

        is_new_store = store_path is not None and not store_path.exists()
        if store_path:
            with open_store(store_path, create=True):  # The server may start before the first watch.
                pass
        service = Service(models, threshold, deep, fast=fast, workers=workers)
        service.warm_up()
        app = create_app(service, (host, *hosts), max_mb * 10**6)
        listener.listen(socket.SOMAXCONN)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        click.echo(f"Serving on {address}/ (the API is described at /openapi.json). Stop with Ctrl-C.", err=True)
        if store_path:
            app.include_router(create_review_router(store_path))
            app.state.has_store = True
            description = f"the new, empty store {store_path}" if is_new_store else store_path
            click.echo(f"The review queue of {description} is at {address}/queue", err=True)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=5)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _bind_socket(host: str, port: int) -> socket.socket:
    # asyncio disables Nagle's algorithm, which adds 40 ms to a response, only on sockets that declare IPPROTO_TCP.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise IncongError(f"Cannot listen on {host}, port {port}: {error.strerror}. Try --port or --host.") from error
    return listener
