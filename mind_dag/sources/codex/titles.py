"""Newer versions keep a session's titles in an index beside the rollouts, a line for each renaming."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from mind_dag.sources.thread import object_of
from mind_dag.sources.times import parse_time


def titles_of(session: str, rollout: Path) -> Iterator[tuple[datetime, str]]:
    above = (folder.parent for folder in rollout.parents if folder.name in ("sessions", "archived_sessions"))
    try:
        index = (next(above, rollout.parent) / "session_index.jsonl").read_text("utf-8-sig", "replace")
    except OSError:
        return
    for entry in (object_of(line) for line in index.split("\n") if session in line):
        if entry.get("id") == session and isinstance(title := entry.get("thread_name"), str):
            with contextlib.suppress(ValueError):
                yield parse_time(entry.get("updated_at")), title
