"""Whether anything keeps the memory fresh."""

from collections.abc import Iterator

from mind_dag.admin.daemon_control import daemon_state
from mind_dag.admin.doctor.findings import Check, Finding, Subject, ok, warning


def running(subject: Subject) -> Iterator[Finding]:
    if state := daemon_state(subject.home):
        yield ok(f"Daemon running (pid {state.pid})")
    else:
        yield warning("Daemon not running", "Run `mind daemon start`, or `mind daemon install` to start it at login.")


CHECKS: list[Check] = [running]
