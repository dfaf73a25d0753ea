"""Starting, finding and stopping the daemon. It lives for exactly as long as it holds its lock."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import psutil
from filelock import FileLock, Timeout

from mind_dag.core.bundled import PYTHON
from mind_dag.core.errors import MindError
from mind_dag.core.home import (
    CONSOLE_LOG,
    DAEMON_FOLDER,
    DAEMON_JOB,
    DAEMON_STATE_FILE,
    DAEMON_STOP_FILE,
    LOGS_FOLDER,
    lock_path,
    log_path,
)
from mind_dag.core.nested import MALFORMED
from mind_dag.store import Store

RUN = ("mind_dag", "daemon", "run")
_START_SECONDS, _STOP_SECONDS = 60, 30


class State(msgspec.Struct):
    pid: int
    started_at: datetime
    # When the process began, which tells it from a later one with the same pid.
    birth: float = 0
    # Whether the watches are in place.
    ready: bool = False
    watches: int = 0
    refreshes: int = 0
    refreshed_at: datetime | None = None
    # What is wrong at present, each with its remedy.
    faults: list[str] = []


def daemon_lock_path(home: Path) -> Path:
    return lock_path(home, DAEMON_JOB)


def state_path(home: Path) -> Path:
    return home / DAEMON_STATE_FILE


def stop_request_path(home: Path) -> Path:
    return home / DAEMON_STOP_FILE


def birth_of(process: psutil.Process) -> float:
    # Linux counts from boot, and its idea of the boot time moves when the clock is set.
    return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)


def process_of(state: State) -> psutil.Process | None:
    """None when the pid is gone, or is by now another process's."""
    with contextlib.suppress(psutil.Error, ValueError):
        process = psutil.Process(state.pid)
        if abs(birth_of(process) - state.birth) < 0.005 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def _is_locked(home: Path) -> bool:
    if not os.path.exists(daemon_lock_path(home)):
        return False
    try:
        # The wait outlasts someone else who is only asking, as we are.
        with FileLock(daemon_lock_path(home)).acquire(timeout=0.05, poll_interval=0.01):
            return False
    except Timeout:
        return True
    except OSError as error:
        raise MindError(f"{daemon_lock_path(home)}: cannot open: {error.strerror}") from error


def daemon_state(home: Path) -> State | None:
    """None when the daemon is not running."""
    deadline = time.monotonic() + 3
    while _is_locked(home):
        # For a moment after the lock is taken, the file may still be a dead daemon's.
        with contextlib.suppress(OSError, *MALFORMED):
            state = msgspec.json.decode(state_path(home).read_bytes(), type=State)
            if process_of(state):
                return state
        if time.monotonic() > deadline:
            holder = "a process that cannot be seen from here"
            fault = f"{daemon_lock_path(home)} is held by {holder}. Try `mind daemon stop`."
            return State(0, datetime.now(UTC), ready=True, faults=[fault])
    return None


def prepare_home(home: Path) -> None:
    Store(home).snapshot()  # a store from a newer version is refused before anything is touched
    try:
        for folder in (home, home / LOGS_FOLDER, home / DAEMON_FOLDER):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise MindError(f"{error.filename}: cannot write: {error.strerror}") from error


def detached() -> dict[str, Any]:
    """Arguments for a process that the terminal's Ctrl-C and closing do not reach."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def start(home: Path) -> State:
    """Start the daemon unless it is running, and return once it is watching."""
    if state := daemon_state(home):
        return state
    prepare_home(home)
    console = log_path(home, CONSOLE_LOG)
    try:
        with console.open("wb") as output:
            process = subprocess.Popen(
                [*PYTHON, *RUN, "--home", str(home)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=home.anchor,
                **detached(),
            )
    except OSError as error:
        raise MindError(f"{error.filename}: cannot start the daemon: {error.strerror}") from error
    deadline = time.monotonic() + _START_SECONDS
    while True:
        ended, state = process.poll() is not None, daemon_state(home)
        if state and (state.ready or time.monotonic() > deadline):
            if state.pid != process.pid and sys.platform != "win32":  # there, a launcher stands between us
                process.kill()  # it lost the race to another `start`
                process.wait()
            return state
        if not state and (ended or time.monotonic() > deadline):
            process.kill()
            cause = console.read_text("utf-8", "replace").strip().rpartition("\n")[2].removeprefix("Error: ")
            raise MindError(f"the daemon did not start: {cause or 'it gave no cause'} (see {console})")
        time.sleep(0.05)


def stop(home: Path) -> bool:
    """Whether there was a daemon to stop. It is asked through a file, which works on every system."""
    if not (state := daemon_state(home)):
        return False
    process = process_of(state)

    def gone() -> bool:
        return not process_of(state) if process else not _is_locked(home)

    with contextlib.suppress(OSError):  # on a full disk, the signal alone has to do
        stop_request_path(home).touch()
    if process and sys.platform != "win32":
        with contextlib.suppress(psutil.Error):
            process.terminate()
    if not _wait(gone, _STOP_SECONDS) and process:
        with contextlib.suppress(psutil.Error):
            process.kill()  # psutil checks once more that the pid has not been reused
    if not _wait(gone, 5):
        raise MindError(f"{daemon_lock_path(home)}: the process that holds it did not stop")
    return True


def _wait(done: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
