"""Whether the agents are wired up, and whether their hooks work."""

import os
import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta

from mind_dag.admin.doctor.findings import Check, Finding, Subject, failure, ok, warning
from mind_dag.core.errors import MindError
from mind_dag.core.home import HOOKS_LOG, log_path
from mind_dag.hosts import HOSTS
from mind_dag.hosts.record import Host
from mind_dag.publish.agent_settings import wiring

_RECENT = timedelta(days=1)


def _switched_off(host: Host) -> Finding | None:
    if not (host.hooks and host.hooks.switch):
        return None
    file, keys, off = host.hooks.switch
    value: object = wiring.settings_of(host.folder.path / file)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    remedy = f"Remove {'.'.join(keys)} from {host.folder.path / file}."
    return warning(f"{host.title} has its hooks turned off", remedy) if value is off else None


def _examined(subject: Subject, host: Host) -> Finding:
    again = f"Run `mind connect {host.name}`."
    entries = wiring.wired(subject.home, host.name)
    if not entries:
        if host.name in wiring.connections(subject.home):
            return warning(f"{host.title} was connected, but its settings no longer say so", again)
        return ok(f"{host.title} is not connected; `mind connect {host.name}` adds hooks and search")
    if gone := [entry.words[0] for entry in entries if not shutil.which(entry.words[0])]:
        return failure(f"{host.title} is set to run {gone[0]}, which is not there", again)
    present = {entry.event for entry in entries}
    if missing := [event for event in wiring.expected(host) if event not in present]:
        names = ", ".join(f"the {event} hook" if event else "the MCP server" for event in missing)
        return warning(f"{host.title} lacks {names}", again)
    return _switched_off(host) or ok(f"{host.title} is connected")


def connections(subject: Subject) -> Iterator[Finding]:
    for name in wiring.installed():
        try:
            yield _examined(subject, HOSTS[name])
        except MindError as error:
            yield warning(str(error), f"Put that right, and run `mind connect {name}`.")


def hook_failures(subject: Subject) -> Iterator[Finding]:
    """Hooks keep quiet about their faults, so this is where they show."""
    if os.path.isfile(path := log_path(subject.home, HOOKS_LOG)):
        since = f"{datetime.now() - _RECENT:%Y-%m-%d %H:%M:%S}"
        if recent := [line for line in path.read_text("utf-8", "replace").splitlines() if line >= since]:
            message = f"Hook failures in the last day: {len(recent)}. The latest: {recent[-1]}"
            yield warning(message, f"Run `mind index`, which rewrites what hooks read. The log is {path}.")


CHECKS: list[Check] = [connections, hook_failures]
