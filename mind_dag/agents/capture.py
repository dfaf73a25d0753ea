"""Indexing in the background, for hooks and MCP tools that must not wait.

A request is a file. Only the caller that creates it starts a process, and that process leaves at once if another
is at work, because the one at work looks for a request again before it ends.
"""

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path

from mind_dag.core.home import (
    CAPTURE_REQUEST_FILE,
    OUTBOX_FOLDER,
    PROJECTS_FILE,
    STORE_FOLDER,
    VERDICTS_FILE,
)

# A request that nobody has taken up for this long may have lost its process.
_STALE_SECONDS = 30


def request_capture(home: Path) -> None:
    request = home / CAPTURE_REQUEST_FILE
    if not any(os.path.exists(home / name) for name in (PROJECTS_FILE, STORE_FOLDER, VERDICTS_FILE, OUTBOX_FOLDER)):
        return
    request.parent.mkdir(exist_ok=True)
    try:
        request.touch(exist_ok=False)
    except FileExistsError:
        with contextlib.suppress(FileNotFoundError):
            if abs(time.time() - request.stat().st_mtime) < _STALE_SECONDS:
                return
        request.touch()
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [sys.executable, "-P", "-m", "mind_dag.agents.worker", str(home)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=home.anchor,
        start_new_session=True,
        creationflags=flags,
    )
