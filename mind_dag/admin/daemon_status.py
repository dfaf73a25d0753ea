"""Whether the daemon runs, and what it watches. The fields are the keys of `mind daemon status --json`."""

import contextlib
import os
import tempfile
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

import psutil

from mind_dag.admin.daemon_control import daemon_state, process_of
from mind_dag.core.errors import MindError
from mind_dag.stages.extract.gotchas import load_gotchas
from mind_dag.stages.run import Run

# More than the daemon's report takes.
_PROBE_BYTES = 2**16


@dataclass(frozen=True)
class ProjectStatus:
    path: str
    state: Literal["missing", "active", "idle"]
    last_activity: datetime | None


@dataclass
class DaemonStatus:
    running: bool = False
    pid: int | None = None
    started_at: datetime | None = None
    memory_mb: float = 0
    watches: int = 0
    refreshes: int = 0
    last_index: datetime | None = None
    projects: list[ProjectStatus] = field(default_factory=list)
    entities: int = 0
    global_edges: int = 0
    faults: list[str] = field(default_factory=list)


def daemon_status(home: Path) -> DaemonStatus:
    status = _of_process(home)
    try:
        run = Run(home)
        snapshot = run.store.snapshot()
        if not status.last_index and snapshot.manifest.generation:
            status.last_index = datetime.fromtimestamp(run.store.manifest_path.stat().st_mtime, UTC)
        latest = dict(snapshot.read("sessions").sort("ended_at").select("project", "ended_at").iter_rows())
        for project in run.registry.projects:
            status.projects.append(_of_project(run, project.path, latest.get(project.path), status.started_at))
        status.entities = snapshot.rows("entities")
        status.global_edges = sum(not gotcha.bundled for gotcha in load_gotchas(home))
    except MindError as error:  # this is when the user most needs to see the rest
        status.faults = list(dict.fromkeys([*status.faults, str(error)]))
    return status


def _of_process(home: Path) -> DaemonStatus:
    if not (state := daemon_state(home)):
        return DaemonStatus()
    status = DaemonStatus(
        running=True,
        pid=state.pid,
        started_at=state.started_at,
        watches=state.watches,
        refreshes=state.refreshes,
        last_index=state.refreshed_at,
        faults=[*state.faults, *_write_faults(home)],
    )
    if process := process_of(state):
        with contextlib.suppress(psutil.Error):
            status.memory_mb = round(process.memory_info().rss / 1e6, 1)
    return status


def _write_faults(home: Path) -> list[str]:
    """The daemon reports through a file, so this is the one fault that it cannot tell of."""
    try:
        with tempfile.TemporaryFile(dir=home) as probe:
            probe.write(os.urandom(_PROBE_BYTES))  # random, since a file system may compress
            probe.flush()
            os.fsync(probe.fileno())
    except OSError as error:
        return [f"{home}: cannot write: {error.strerror}. Every pass fails until this is put right, then catches up."]
    return []


def _of_project(run: Run, path: str, last: datetime | None, started_at: datetime | None) -> ProjectStatus:
    idle_before = datetime.now(UTC) - timedelta(minutes=run.config_for(path).daemon.inactivity_minutes)
    active = started_at and last and last > max(started_at, idle_before)
    return ProjectStatus(path, "missing" if not os.path.isdir(path) else "active" if active else "idle", last)
