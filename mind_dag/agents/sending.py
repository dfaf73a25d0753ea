"""Passing a verdict from a tool, which cannot wait for the writer lock."""

import contextlib
import threading
from collections.abc import Sequence
from pathlib import Path

import msgspec

from mind_dag.agents.capture import request_capture
from mind_dag.core.errors import MindError
from mind_dag.core.files import write_atomic
from mind_dag.core.home import outbox_path
from mind_dag.settings.outbox import deliver, unpurged
from mind_dag.settings.verdicts import Verdict

_PATIENCE_SECONDS = 1.0


def send(home: Path, verdicts: Sequence[Verdict]) -> None:
    """The verdicts are safe on disk when this returns, and take effect as soon as the store is free."""

    def deliver_now() -> None:
        with contextlib.suppress(MindError):  # the capture tries again, and logs the cause
            deliver(home)

    if unpurged(home, verdicts) != list(verdicts):
        raise MindError("this holds text that was purged, so it cannot be stored")
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomic(outbox_path(home, verdicts[0].id), msgspec.json.encode(verdicts))
        courier = threading.Thread(target=deliver_now, daemon=True)
        courier.start()
        courier.join(_PATIENCE_SECONDS)
        request_capture(home)
    except OSError as error:
        raise MindError(f"{home}: cannot write: {error.strerror}") from error
