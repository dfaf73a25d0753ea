"""Open sessions, and which file saves are worth a record."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from mind_dag.core.files import printable
from mind_dag.stages.ingest.saves import Mark

log = logging.getLogger("tracker")

_GRAIN = timedelta(minutes=1)


@dataclass
class _Session:
    last_activity: datetime
    recorded_at: datetime | None = None
    # The latest save, when it came too soon after a recorded one.
    held: Mark | None = None


class Tracker:
    """Records about one save a minute, chosen so that the sessions come out as they would from all of them."""

    def __init__(self, inactivity: Callable[[str], timedelta], record: Callable[[Mark], None]) -> None:
        self._inactivity, self._record = inactivity, record
        self._open: dict[str, _Session] = {}

    def active(self, project: str, at: datetime) -> _Session:
        self.end_idle(at, project)
        if project not in self._open:
            log.info("Session started for %s", project)
        session = self._open.setdefault(project, _Session(at))
        session.last_activity = max(session.last_activity, at)
        return session

    def saved(self, project: str, files: Collection[str], at: datetime) -> None:
        what = printable(next(iter(files))) if len(files) == 1 else f"{len(files)} files"
        mark, session = Mark("save", at, f"Saved {what}", project), self.active(project, at)
        limit, since = self._inactivity(project), at - session.recorded_at if session.recorded_at else None
        if since is not None and timedelta() <= since < min(_GRAIN, limit / 2):
            session.held = mark
            return
        if since is not None and since > limit and session.held:
            self._record(session.held)  # without it, the records would show a gap that there never was
        self._record(mark)
        session.recorded_at, session.held = at, None

    def next_end(self) -> datetime | None:
        return min((s.last_activity + self._inactivity(project) for project, s in self._open.items()), default=None)

    def end_idle(self, now: datetime, only: str | None = None) -> bool:
        """Whether any session ended."""
        limits = {project: self._inactivity(project) for project in self._open if only in (None, project)}
        idle = [project for project, limit in limits.items() if now - self._open[project].last_activity > limit]
        for project in idle:
            self._end(project, f"{limits[project].total_seconds() / 60:g}m inactivity")
        return bool(idle)

    def stop(self, at: datetime, text: str) -> None:
        for project in list(self._open):
            self._end(project, "daemon stopped")
        self._record(Mark("stop", at, text))

    def _end(self, project: str, cause: str) -> None:
        if held := self._open.pop(project).held:
            self._record(held)
        log.info("Session ended for %s (%s)", project, cause)
