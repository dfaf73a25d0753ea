"""One pass of the pipeline in a child process, as the watcher sees it."""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import msgspec

from mind_dag.admin.daemon_control import detached
from mind_dag.core.bundled import PYTHON


class Report(msgspec.Struct):
    errors: list[str] = []
    warnings: list[str] = []
    written: list[str] = []
    # The row counts of the tables that changed.
    rows: dict[str, int] = {}
    # Each project's latest activity, when the sessions changed.
    activity: dict[str, datetime] = {}
    # Whether it is worth another try, though nothing more may change.
    unfinished: bool = False
    cpu_seconds: float = 0


class Pass:
    def __init__(self, home: Path, kind: str, on_end: Callable[["Pass"], None]) -> None:
        self.kind, self.started, self.report = kind, time.monotonic(), Report()
        self._process: subprocess.Popen[bytes] | None = None
        try:
            # The child leaves when its input closes, which it does however this process ends.
            self._process = subprocess.Popen(
                [*PYTHON, "mind_dag.daemon.child", kind],
                env={**os.environ, "MIND_HOME": str(home)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                **detached(),
            )
        except OSError as error:
            self.report = Report([f"{PYTHON[0]}: cannot start a pass: {error.strerror}"], unfinished=True)
        self._waiter = threading.Thread(target=self._wait, args=(on_end,), daemon=True)
        self._waiter.start()

    def _wait(self, on_end: Callable[["Pass"], None]) -> None:
        if (process := self._process) and process.stdin and process.stdout:
            with process.stdin, process.stdout:
                output, status = process.stdout.read(), process.wait()
            try:
                self.report = msgspec.json.decode(output, type=Report)
            except ValueError:
                fault = f"A {self.kind} pass ended with status {status}. Run `mind index` to see why."
                self.report = Report([fault], unfinished=True, cpu_seconds=time.monotonic() - self.started)
        on_end(self)

    def finish(self, seconds: float) -> bool:
        """Whether it ended by itself in that time. If not it is cut short, which loses nothing."""
        self._waiter.join(seconds)
        if not (self._waiter.is_alive() and self._process and self._process.stdin):
            return True
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        self._waiter.join(3)
        self._process.kill()
        self._process.wait()
        return False
