"""Taking out everything that was put into the user's files and system."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from mind_dag.admin import daemon_control as control
from mind_dag.admin import service
from mind_dag.admin.delete_home import delete_home
from mind_dag.core.errors import MindError
from mind_dag.core.home import (
    CAPTURE_JOB,
    CAPTURE_REQUEST_FILE,
    INTERVENTIONS_FILE,
    OLDER_INTERVENTIONS_FILE,
    lock_path,
)
from mind_dag.hosts import CONNECTABLE
from mind_dag.publish.agent_settings import wiring
from mind_dag.publish.blocks import publish
from mind_dag.publish.feedback import remove_feedback
from mind_dag.publish.stray_blocks import remove_stray_blocks
from mind_dag.settings.outbox import deliver
from mind_dag.settings.registry import edit_registry, load_registry
from mind_dag.stages.render.block_inputs import PRIVATE_FILE
from mind_dag.stages.run import Reporter, Run
from mind_dag.store import Store

_CAPTURE_SECONDS = 120


class _Obstacles(Reporter):
    def pass_over(self, message: str) -> None:
        """Faults in a project's settings or in the verdicts are of no concern now."""


def _disconnect(home: Path, agent: str) -> Iterator[str]:
    done, faults = wiring.disconnect(home, agent)
    yield from done
    if faults:
        raise MindError("\n".join(faults))


def _stop(home: Path) -> Iterator[str]:
    if control.stop(home):
        yield "Stopped the daemon"
    if path := service.uninstall(home):
        yield f"Removed {path}"
    for name in (CAPTURE_REQUEST_FILE, INTERVENTIONS_FILE, OLDER_INTERVENTIONS_FILE):
        (home / name).unlink(missing_ok=True)
    deadline = time.monotonic() + _CAPTURE_SECONDS
    while lock_path(home, CAPTURE_JOB).exists():
        with Store(home).sole(CAPTURE_JOB) as idle:
            if idle:
                break
        if time.monotonic() > deadline:
            raise MindError("an index run that a hook started is still at work")
        time.sleep(0.1)
    deliver(home)


def _take_out_recorded(home: Path) -> Iterator[str]:
    if not (load_registry(home).projects or Store(home).manifest_path.exists()):
        return
    # Or the next index would put everything back.
    with edit_registry(home) as registry:
        for project in registry.projects:
            project.write_block = False
    run = Run(home, embed=False, consult=False, reporter=_Obstacles())
    publish(run)
    yield from (f"Removed the block from {path}" for path in run.reporter.written)
    for project in run.projects:
        if remove_feedback(run, project.path):
            yield f"Removed the MIND comments from the notes of {project.path}"
    if run.reporter.warnings:
        raise MindError("\n".join(run.reporter.warnings))


def _take_out_the_rest(home: Path) -> Iterator[str]:
    return (f"Removed the block from {path}" for path in remove_stray_blocks(home))


def _name_the_missing(home: Path) -> Iterator[str]:
    for project in load_registry(home).projects:
        if not Path(project.path).is_dir():
            yield (
                f"{project.path} was not found. If it was moved, its blocks are still there: delete the lines from "
                f"MIND:CONTEXT to MIND:END in {', '.join(dict.fromkeys((*project.targets, PRIVATE_FILE)))}."
            )


def uninstall(home: Path, *, delete_store: bool, say: Callable[[str], None]) -> None:
    """Every step is tried. The store is deleted only if all of them worked, since it says what is left to do."""
    steps: list[Callable[[Path], Iterator[str]]] = [functools.partial(_disconnect, agent=name) for name in CONNECTABLE]
    faults: list[str] = []
    for step in (*steps, _stop, _take_out_recorded, _take_out_the_rest, _name_the_missing):
        try:
            for line in step(home):
                say(line)
        except (MindError, OSError) as error:
            faults += str(error).split("\n")
    if faults:
        kept = " Nothing was deleted from the store." if delete_store else ""
        raise MindError("\n".join([*dict.fromkeys(faults), f"Put that right, and run `mind uninstall` again.{kept}"]))
    if delete_store and home.is_dir():
        left = delete_home(home)
        with contextlib.suppress(OSError):
            home.rmdir()
        say(f"Deleted the store. {home} still holds: {', '.join(left)}" if left else f"Deleted the store in {home}")
    elif home.is_dir():
        say(f"Your memory stays in {home}. `mind block write --all` brings the blocks back; --purge deletes it.")
    else:
        say(f"There is no store in {home}.")
