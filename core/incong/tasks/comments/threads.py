"""Groups rows by thread, so that a score does not depend on the row order, the batch size or other posts."""

import heapq
import pickle
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from zlib import crc32

import regex

from incong.readers.reader import MAX_BATCH_CHARACTERS
from incong.readers.schema import Row
from incong.results import Failure
from incong.utils.identifiers import normalize_id

SAMPLE_FIELD = "thread_sample"
MAX_SAMPLE_SIZE = 128
MAX_SAMPLED_CHARACTERS = 2000
"""A longer comment is scored, but is not part of its thread's sample."""
_POST_FIELDS = ("post_title", "post_body")
_NON_LETTERS = regex.compile(r"[^\p{L}\p{M}]+")


def _compute_thread_key(row: Row) -> int:
    return hash((normalize_id(row.get("post_id")), *(str(row.get(name) or "").strip() for name in _POST_FIELDS)))


def sample_thread(comments: Iterable[object]) -> tuple[str, ...]:
    """Return up to `MAX_SAMPLE_SIZE` distinct texts of `comments`, selected and ordered by their hash."""
    candidates: dict[tuple[int, str], str] = {}
    for comment in comments:
        if isinstance(comment, str) and len(comment) <= MAX_SAMPLED_CHARACTERS:
            if letters := _NON_LETTERS.sub("", comment.lower()):
                key = crc32(letters.encode()), letters
                candidates[key] = min(comment, candidates.get(key, comment))
            if len(candidates) > 8 * MAX_SAMPLE_SIZE:
                candidates = dict(heapq.nsmallest(MAX_SAMPLE_SIZE, candidates.items()))
    return tuple(comment for _, comment in heapq.nsmallest(MAX_SAMPLE_SIZE, candidates.items()))


def attach_thread_samples(rows: Sequence[Row | Failure]) -> list[Row | Failure]:
    """Return `rows` with a `SAMPLE_FIELD`. Rows that lack one are treated as complete threads."""
    threads: dict[int, dict[int, Row]] = {}
    for index, row in enumerate(rows):
        if not isinstance(row, Failure) and SAMPLE_FIELD not in row:
            threads.setdefault(_compute_thread_key(row), {})[index] = row
    attached = list(rows)
    for thread in threads.values():
        sample = sample_thread(row.get("comment") for row in thread.values())
        for index, row in thread.items():
            attached[index] = {**row, SAMPLE_FIELD: sample}
    return attached


class ThreadSpool:
    """A temporary SQLite database that regroups rows by thread and restores the input order of their results.

    Pickle is safe here: the file has no name, and only this object writes it.
    """

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            """
            PRAGMA journal_mode = OFF;
            CREATE TABLE threads (first_position INTEGER PRIMARY KEY, key INTEGER UNIQUE, post BLOB);
            CREATE TABLE rows (position INTEGER PRIMARY KEY, key INTEGER, row BLOB);
            CREATE TABLE results (position INTEGER PRIMARY KEY, result BLOB);
            """
        )
        self._row_count = 0
        self._input_batches: deque[range] = deque()
        self._pending_positions: deque[list[int]] = deque()

    def close(self) -> None:
        self._database.close()

    def add_batch(self, batch: Sequence[Row | Failure]) -> None:
        """Store the rows of the input `batch`. Each post is stored once."""
        positions = range(self._row_count, self._row_count + len(batch))
        self._row_count = positions.stop
        self._input_batches.append(positions)
        threads, rows, failures = {}, [], []
        for position, row in zip(positions, batch, strict=True):
            if isinstance(row, Failure):
                failures.append((position, pickle.dumps(row)))
                continue
            if (key := _compute_thread_key(row)) not in threads:
                threads[key] = position, key, pickle.dumps({name: row.get(name) for name in _POST_FIELDS})
            rows.append((position, key, pickle.dumps({name: row[name] for name in row if name not in _POST_FIELDS})))
        self._database.executemany("INSERT OR IGNORE INTO threads VALUES (?, ?, ?)", threads.values())
        self._database.executemany("INSERT INTO rows VALUES (?, ?, ?)", rows)
        self._database.executemany("INSERT INTO results VALUES (?, ?)", failures)

    def iter_thread_batches(self, batch_size: int) -> Iterator[list[Row | Failure]]:
        """Yield the rows thread by thread, each with its `SAMPLE_FIELD`, in batches of up to `batch_size`."""
        self._database.execute("CREATE INDEX rows_by_thread ON rows (key)")
        batch: dict[int, Row | Failure] = {}
        byte_count = 0
        for key, post_bytes in self._database.execute("SELECT key, post FROM threads ORDER BY first_position"):
            query = "SELECT position, row FROM rows WHERE key = ?"
            comments = (pickle.loads(data).get("comment") for _, data in self._database.execute(query, (key,)))
            shared_fields = pickle.loads(post_bytes) | {SAMPLE_FIELD: sample_thread(comments)}
            byte_count += len(post_bytes)
            for position, data in self._database.execute(query, (key,)):
                batch[position] = pickle.loads(data) | shared_fields
                byte_count += len(data)
                if len(batch) >= batch_size or byte_count >= MAX_BATCH_CHARACTERS:
                    self._pending_positions.append(list(batch))
                    yield list(batch.values())
                    batch, byte_count = {}, 0
        if batch:
            self._pending_positions.append(list(batch))
            yield list(batch.values())

    def add_results(self, results: Sequence[object]) -> None:
        """Store `results` for the oldest batch of `iter_thread_batches` that has none yet."""
        records = zip(self._pending_positions.popleft(), map(pickle.dumps, results), strict=True)
        self._database.executemany("INSERT INTO results VALUES (?, ?)", records)

    def iter_complete_batches(self) -> Iterator[list[Any]]:
        """Yield the results of the next input batches, up to the first batch that is incomplete."""
        condition = "FROM results WHERE position >= ? AND position < ?"
        while self._input_batches:
            bounds = self._input_batches[0].start, self._input_batches[0].stop
            (result_count,) = self._database.execute(f"SELECT COUNT(*) {condition}", bounds).fetchone()
            if result_count < len(self._input_batches[0]):
                return
            self._input_batches.popleft()
            records = self._database.execute(f"SELECT result {condition} ORDER BY position", bounds)
            yield [pickle.loads(data) for (data,) in records]
