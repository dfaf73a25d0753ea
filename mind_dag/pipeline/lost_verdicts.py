"""Noticing that verdicts.jsonl was cut short or deleted, which leaves no bad line to complain of."""

from pathlib import Path

from msgspec import Struct

from mind_dag.core.home import VERDICTS_FILE
from mind_dag.settings.purges import purge_ids
from mind_dag.settings.verdicts import read_verdicts
from mind_dag.store import Snapshot, Store

REMEDY = f"Copy {VERDICTS_FILE} back from a backup, or run `mind doctor --repair` to go on without them."

_STATE = "verdicts"


class _Seen(Struct, omit_defaults=True):
    ids: set[str] = set()
    # A purge takes verdicts away on purpose, so each one starts the list anew.
    purges: list[str] = []


def _now(home: Path) -> _Seen:
    ids = {verdict.id for verdict in read_verdicts(home)[0]}
    return _Seen(ids, purge_ids(home))


def _expected(snapshot: Snapshot, now: _Seen) -> set[str]:
    seen = snapshot.state(_STATE, _Seen)
    return seen.ids if seen.purges == now.purges else set()


def lost_verdicts(store: Store) -> str | None:
    snapshot = store.snapshot()  # taken first, so that it knows of no verdict that came after the reading
    now = _now(store.home)
    lost = len(_expected(snapshot, now) - now.ids)
    return f"{store.home / VERDICTS_FILE}: verdicts that it once held are gone: {lost:,}" if lost else None


def note_verdicts(store: Store, *, accept_losses: bool = False) -> None:
    def due(snapshot: Snapshot) -> _Seen:
        now = _now(store.home)
        now.ids |= set() if accept_losses else _expected(snapshot, now)
        return now

    if due(snapshot := store.snapshot()) != snapshot.state(_STATE, _Seen):
        with store.write() as transaction:
            transaction.put_state(_STATE, due(transaction))
