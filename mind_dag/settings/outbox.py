"""Verdicts on their way to the store. An index run may hold the writer lock for minutes, and a tool cannot wait."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from mind_dag.core.home import OUTBOX_FOLDER
from mind_dag.core.nested import MALFORMED
from mind_dag.settings.purges import Purged, read_purges
from mind_dag.settings.verdicts import Verdict, add_verdicts, after_purges


def waiting(home: Path) -> dict[Path, list[Verdict]]:
    found = {}
    for path in sorted((home / OUTBOX_FOLDER).glob("*.json")):
        with contextlib.suppress(FileNotFoundError, *MALFORMED):
            found[path] = msgspec.json.decode(path.read_bytes(), type=list[Verdict])
    return found


def unpurged(home: Path, verdicts: Sequence[Verdict]) -> list[Verdict]:
    purged = Purged(read_purges(home))
    return [left for verdict in verdicts if (left := after_purges(verdict, purged))]


def deliver(home: Path) -> None:
    """Two processes may deliver the same verdict. That is harmless, since its id makes it count once."""
    if found := waiting(home):
        add_verdicts(home, unpurged(home, [verdict for verdicts in found.values() for verdict in verdicts]))
        for path in found:
            path.unlink(missing_ok=True)
