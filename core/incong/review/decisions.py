"""Recording and undoing decisions. A decision belongs to one version, and each version keeps their history."""

from incong.errors import IncongError
from incong.review.queue import Decision, Version, get_version
from incong.review.store import Store, get_timestamp, write_transaction

MAX_NOTE_LENGTH = 2_000


class UndoConflictError(IncongError):
    """There is no decision to undo, or the latest one is not the expected one."""


def record_decision(store: Store, version_id: int, decision: Decision, note: str | None = None) -> Version:
    """Record `decision` on the version `version_id`, and return that version. A `note` of None keeps the last note."""
    if note and len(note) > MAX_NOTE_LENGTH:
        raise IncongError(f"The note has {len(note):,} characters; the limit is {MAX_NOTE_LENGTH:,}.")
    with write_transaction(store):
        version = get_version(store, version_id)
        note = version.note or "" if note is None else note.strip()
        if (decision, note) != (version.decision, version.note):
            store.execute(
                "INSERT INTO decisions (version_id, decision, note, decided_at) VALUES (?, ?, ?, ?)",
                (version_id, decision, note, get_timestamp()),
            )
        return _copy_latest_decision(store, version_id)


def undo_decision(store: Store, version_id: int | None = None, expected_decision_id: int | None = None) -> Version:
    """Delete the latest decision on `version_id`, which restores the one before it, and return that version.

    If `version_id` is None, the store's latest decision is undone. `expected_decision_id` prevents undoing a decision
    that another reviewer has made in the meantime.
    """
    with write_transaction(store):
        if version_id is None:
            if not (row := store.execute("SELECT version_id FROM decisions ORDER BY id DESC LIMIT 1").fetchone()):
                raise UndoConflictError("The store has no decision to undo.")
            version_id = int(row["version_id"])
        version = get_version(store, version_id)
        if version.decision_id is None:
            raise UndoConflictError(f"Article {version_id} has no decision to undo.")
        if expected_decision_id not in (None, version.decision_id):
            raise UndoConflictError(f"The decision on article {version_id} has since changed, to {version.decision}.")
        store.execute("DELETE FROM decisions WHERE id = ?", (version.decision_id,))
        return _copy_latest_decision(store, version_id)


def _copy_latest_decision(store: Store, version_id: int) -> Version:
    store.execute(
        """UPDATE versions SET decision = (SELECT decision FROM decisions WHERE version_id = :id ORDER BY id DESC)
        WHERE id = :id""",
        {"id": version_id},
    )
    return get_version(store, version_id)
