"""What each session has been sent, so that nothing is said twice. Only checksums are kept."""

from __future__ import annotations

import contextlib
import os
import time
import zlib

from mind_dag.core.home import HOOK_SESSIONS_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

_KEPT_DAYS = 30


def mark(text: str) -> str:
    content = text.encode(errors="replace")
    return f"{zlib.crc32(content):08x}{zlib.adler32(content):08x}"


class SessionLog:
    def __init__(self, home: Path, session: str) -> None:
        self._path = home / HOOK_SESSIONS_FOLDER / mark(session) if session else None
        self.marks: set[str] = set()
        self.known = False
        if self._path:
            with contextlib.suppress(OSError):
                self.marks, self.known = set(self._path.read_text("ascii", "replace").split()), True

    def __contains__(self, text: str) -> bool:
        return mark(text) in self.marks

    def add(self, texts: Iterable[str]) -> None:
        self.marks.update(map(mark, texts))

    def save(self) -> None:
        # On a full or read-only disk, the agent is better served by a repeat than by nothing.
        if self._path:
            with contextlib.suppress(OSError):
                self._path.parent.mkdir(exist_ok=True)
                self._path.write_text("\n".join(sorted(self.marks)), "ascii")


def forget_old_sessions(home: Path) -> None:
    for path in (home / HOOK_SESSIONS_FOLDER).glob("*"):
        with contextlib.suppress(OSError):
            if time.time() - os.stat(path).st_mtime > _KEPT_DAYS * 86400:
                path.unlink()
