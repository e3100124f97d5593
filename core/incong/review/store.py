"""The store's SQLite file: creation, validation and transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from incong.errors import IncongError

SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"incg")
MAX_ID = 2**63 - 1
_BUSY_TIMEOUT_SECONDS = 30

type Store = sqlite3.Connection


class StoreError(IncongError):
    """The store cannot be opened, read or written."""


@contextmanager
def open_store(path: Path, *, create: bool = False) -> Iterator[Store]:
    """Yield a connection to the store at `path`, and convert SQLite's errors to `StoreError`.

    A missing file is an error unless `create` is true. A file that is not a store is never modified.
    """
    from filelock import FileLock

    if not path.exists():
        if not create:
            raise StoreError(f"There is no store named {path}. `incong watch FEED --store {path}` creates it.")
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # An absolute path, because SQLite gives names such as ":memory:" a special meaning.
        with closing(sqlite3.connect(path.absolute(), timeout=_BUSY_TIMEOUT_SECONDS, autocommit=True)) as store:
            store.row_factory = sqlite3.Row
            if _is_empty(store):
                # SQLite ignores the busy timeout when two processes change the journal mode at once.
                with FileLock(f"{path}.lock"):
                    _create_schema(store)
                    Path(f"{path}.lock").unlink(missing_ok=True)
            _validate_schema(store, path)
            # With WAL, readers and the writer do not block each other. FULL makes a commit survive a power failure.
            store.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")
            yield store
    except sqlite3.DatabaseError as error:
        raise StoreError(f"The store {path} cannot be used: {error}.") from error


@contextmanager
def write_transaction(store: Store) -> Iterator[None]:
    """Run the block atomically. The write lock is acquired first, so that the block's reads stay valid."""
    store.execute("BEGIN IMMEDIATE")
    try:
        yield
        store.execute("COMMIT")
    finally:
        if store.in_transaction:
            store.execute("ROLLBACK")


def get_timestamp() -> str:
    """Return the current time as ISO 8601 in UTC."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def _is_empty(store: Store) -> bool:
    return store.execute("SELECT 1 FROM sqlite_schema").fetchone() is None


def _create_schema(store: Store) -> None:
    store.execute("PRAGMA journal_mode = WAL")
    with write_transaction(store):
        if _is_empty(store):
            store.executescript(files("incong.review").joinpath("schema.sql").read_text(encoding="utf-8"))
            store.executescript(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {SCHEMA_VERSION}")


def _validate_schema(store: Store, path: Path) -> None:
    application_id, version = store.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
    if application_id != APPLICATION_ID:
        raise StoreError(f"{path} is another program's SQLite database, not an incong store.")
    if version > SCHEMA_VERSION:
        raise StoreError(
            f"{path} has schema version {version}, which is newer than the supported version {SCHEMA_VERSION}. "
            "Upgrade incong."
        )
