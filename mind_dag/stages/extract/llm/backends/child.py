"""Running a program on one prompt, in an empty folder, and leaving no process behind."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from threading import Event
from typing import IO, NamedTuple

from mind_dag.stages.extract.llm.backends.base import MAX_REPLY_BYTES
from mind_dag.stages.extract.llm.failures import Failure, Transient


class Finished(NamedTuple):
    status: int
    output: str
    errors: str


def run_child(command: Sequence[str], prompt: str, env: Mapping[str, str], seconds: float, stop: Event) -> Finished:
    name = os.path.basename(command[0])
    # Files rather than pipes: a child that reads nothing, or a grandchild that lingers, cannot block us.
    with (
        tempfile.TemporaryDirectory(prefix="mind-analysis-", ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        given.write(prompt.encode())
        given.seek(0)
        try:
            child = subprocess.Popen(
                command,
                stdin=given,
                stdout=output,
                stderr=errors,
                cwd=folder,
                env={**os.environ, **env, "PWD": folder, "MIND_INTERNAL": "1"},
                start_new_session=True,
            )
        except OSError as error:
            raise Failure(f"cannot run {name}: {error.strerror}") from error
        deadline = time.monotonic() + seconds
        try:
            while child.poll() is None:
                if stop.wait(0.02) or time.monotonic() > deadline:
                    raise Transient(f"{name} gave no answer in {seconds:g} s (extract.timeout_seconds)")
                if _size(output) + _size(errors) > 4 * MAX_REPLY_BYTES:
                    raise Failure(f"{name} wrote far more than any answer needs")
        finally:
            _kill_group(child)
        return Finished(child.returncode, _end_of(output), _end_of(errors))


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, _size(file) - MAX_REPLY_BYTES))
    return file.read(MAX_REPLY_BYTES).decode(errors="replace")


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if sys.platform != "win32":
            os.killpg(child.pid, signal.SIGKILL)
        elif child.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
    child.wait()
