"""The process behind `request_capture`. It ends when no request is left."""

import os
import sys
from pathlib import Path

from mind_dag.admin.daemon_control import daemon_state
from mind_dag.agents.hook import log
from mind_dag.agents.session_log import forget_old_sessions
from mind_dag.core.errors import MindError
from mind_dag.core.home import CAPTURE_JOB, CAPTURE_REQUEST_FILE
from mind_dag.daemon.child import loggable
from mind_dag.daemon.logs import without_message
from mind_dag.settings.outbox import deliver
from mind_dag.stages.run import Reporter, Run
from mind_dag.store import Store


class _Reporter(Reporter):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self._home = home

    def fail(self, message: str) -> None:
        super().fail(message)
        log(self._home, CAPTURE_JOB, loggable(message))


def _capture(home: Path) -> None:
    deliver(home)
    forget_old_sessions(home)
    if daemon_state(home):
        return  # it has seen the same changes

    from mind_dag.pipeline.running import index

    # Embedding a long history takes minutes, and nobody asked for a process that stays.
    index(Run(home, embed=False, origin="hook", reporter=_Reporter(home)))


def work(home: Path) -> None:
    request = home / CAPTURE_REQUEST_FILE
    try:
        while request.exists():
            with Store(home).sole(CAPTURE_JOB) as alone:
                if not alone:
                    return
                if request.exists():  # `mind uninstall` withdraws it
                    request.unlink()
                    _capture(home)
    except MindError as error:
        log(home, CAPTURE_JOB, loggable(str(error)))
    except Exception as error:
        log(home, CAPTURE_JOB, without_message(error))


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    work(Path(sys.argv[1]))
