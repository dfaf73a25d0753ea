"""Telling the user's changes to a file from ours, whichever of our processes wrote it."""

import os
import re
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, text_of
from mind_dag.publish.ledger import load_ledger
from mind_dag.sources.notes import MAX_NOTES_BYTES
from mind_dag.store import Store

_FEEDBACK = re.compile(r"^[ \t]*<!-- MIND: .*?-->[ \t]*(?:\n|\Z)|[ \t]*<!-- MIND: .*?-->", re.MULTILINE)

Stamp = tuple[int, int, int] | None


class Edit(Enum):
    NONE = "unchanged, or changed only by us"
    # A pass may have read the file while it was half written, so this still calls for another.
    TOUCHED = "saved with the user's text as it was"
    TEXT = "the user's text changed"


class _Version(NamedTuple):
    stamp: Stamp
    theirs: str
    ours: str


def stamp_of(path: str) -> Stamp:
    """Follows the content. It leaves out the change time, which a rename or a reader's `chown` moves."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


class SharedFiles:
    """Notes, which get our feedback comments, and instruction files, which get our block."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._versions: dict[str, _Version] = {}

    def remember(self, path: str, *, notes: bool) -> None:
        if path not in self._versions:
            self._versions[path] = _version(path, notes)

    def edit_of(self, path: str, *, notes: bool) -> Edit:
        before, now = self._versions.get(path), _version(path, notes)
        self._versions[path] = now
        if before is None or now.theirs != before.theirs:
            return Edit.TEXT
        if now == before or (now.ours != before.ours and (notes or now.ours in self._published(path))):
            return Edit.NONE
        return Edit.TOUCHED

    def _published(self, path: str) -> set[str]:
        """The ledger is committed before a block is written, so it knows of ours by the time we hear of it."""
        try:
            files = load_ledger(Store(self._home).snapshot()).files
        except MindError:
            return set()
        real = os.path.realpath(path)
        return {digest(held.body) for name, held in files.items() if os.path.realpath(name) == real} or {digest(None)}


def _version(path: str, notes: bool) -> _Version:
    stamp = stamp_of(path)
    try:
        content = Path(path).read_bytes() if stamp and os.path.isfile(path) and stamp[0] <= MAX_NOTES_BYTES else b""
        if notes:
            text = text_of(content, "replace")
            return _Version(stamp, digest(_FEEDBACK.sub("", text).rstrip("\n")), digest(_FEEDBACK.findall(text)))
        return _Version(stamp, digest(markers.own_text(content).strip()), digest(markers.read_block(content)))
    except (OSError, MindError):
        return _Version(stamp, digest(stamp), "")
