"""The record of what we have written into the user's files."""

import os
from collections import Counter

from msgspec import Struct

from mind_dag.store import Snapshot, Transaction

_STATE = "published"


class Published(Struct, omit_defaults=True):
    """What we have put in one file. It is committed before the file is touched, so a kill cannot confuse us."""

    project: str
    body: str | None = None
    previous: str = ""
    # Digests of earlier blocks: one of them coming back, say with a git checkout, is not an edit by hand.
    earlier: list[str] = []
    created: bool = False
    # Whether `body` is known to have reached the file, and a digest of the user's own text at that moment.
    confirmed: bool = False
    own_text: str = ""
    # Where git's HEAD stood then.
    position: str = ""
    # In a shared file `body` is whatever is checked out, with others' lines. `lines` are digests of ours, past and
    # present, and `settled` names what the owner had said when we last wrote.
    shared: bool = False
    lines: list[str] = []
    settled: str = ""
    # A change is held back until git is done, or is back on a branch that has the file.
    waiting: bool = False


class Ledger(Struct, omit_defaults=True):
    documents: str = ""
    files: dict[str, Published] = {}


def load_ledger(snapshot: Snapshot) -> Ledger:
    return snapshot.state(_STATE, Ledger)


def save_ledger(transaction: Transaction, ledger: Ledger) -> None:
    transaction.put_state(_STATE, ledger)


def distinct_files(ledger: Ledger) -> list[tuple[str, Published]]:
    """One entry for each real file, since CLAUDE.md is often a link to AGENTS.md. Keeping a block wins."""
    entries = sorted(ledger.files.items(), key=lambda entry: (entry[1].body is not None, entry[0]))
    files = Counter(held.project for _, held in entries)

    def real(path: str, held: Published) -> str:
        return os.path.realpath(path) if files[held.project] > 1 or os.path.islink(path) else path

    present = {real(path, held): (path, held) for path, held in entries if os.path.isdir(held.project)}
    return sorted(present.values(), key=lambda entry: entry[0])
