"""A log of when hooks stepped in, for `mind status`. It holds times and ids, never a command or a path."""

from __future__ import annotations

import contextlib
import os
import time

from mind_dag.agents.session_log import mark
from mind_dag.core.home import INTERVENTIONS_FILE, OLDER_INTERVENTIONS_FILE
from mind_dag.core.lean import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

# What a hook did: stopped a call, answered a failure, or gave the lines for a file.
STOP, FAILURE, TOUCH = "pre-tool", "tool-failure", "touch"
# About 3,500 entries. A full file takes the place of the one before it.
_MAX_BYTES = 200_000


class Intervention(Record):
    at: float
    # The checksum of its path.
    project: str
    # Empty when what was said is no memory.
    memory_id: str
    event: str


def note_intervention(home: Path | str, project: str | None, memory_id: str, event: str) -> None:
    path = os.path.join(home, INTERVENTIONS_FILE)
    # On a full or read-only disk the hook still has its say.
    with contextlib.suppress(OSError):
        with open(path, "a", encoding="utf-8") as file:
            file.write(f"{int(time.time())}\t{mark(project or '')}\t{memory_id}\t{event}\n")
            full = file.tell() > _MAX_BYTES
        if full:
            os.replace(path, os.path.join(home, OLDER_INTERVENTIONS_FILE))


def interventions_since(home: Path, since: float, paths: list[str] | None = None) -> list[Intervention]:
    """Oldest first. `paths` are one project's, present and former."""
    found, wanted = [], None if paths is None else set(map(mark, paths))
    for name in (OLDER_INTERVENTIONS_FILE, INTERVENTIONS_FILE):
        with contextlib.suppress(FileNotFoundError):
            for line in (home / name).read_text("utf-8", "replace").splitlines():
                with contextlib.suppress(ValueError):  # a line that a kill cut short
                    at, project, memory_id, event = line.split("\t")
                    found.append(Intervention(int(at), project, memory_id, event))
    return [each for each in found if each.at >= since and (wanted is None or each.project in wanted)]
