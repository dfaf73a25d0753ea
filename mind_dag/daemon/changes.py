"""From raw file events to what they call for, and keeping the watches in step with the folders."""

import logging
import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from watchfiles import Change

from mind_dag.core.files import TEMPORARY_SUFFIX
from mind_dag.daemon.own_writes import Edit, SharedFiles, Stamp, stamp_of
from mind_dag.daemon.plan import Outline, Plan, Role, home_outline, project_outline, sources_outline
from mind_dag.daemon.watcher import Events, Watcher
from mind_dag.stages.run import Run

log = logging.getLogger("watcher")

# The system drops events without a word when they come too fast, so a flood is never taken as complete.
_FLOOD = 2000
_MAX_STAMPS = 5000


@dataclass
class Changes:
    # The user is waiting to see it: notes, a commit, settings.
    urgent: bool = False
    # It may go on for hours: transcripts and code.
    bulk: bool = False
    settings: bool = False
    layout: bool = False
    # For each project, the files saved, relative to it.
    saves: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


class Lookout:
    def __init__(self, home: Path, watcher: Watcher) -> None:
        self._home, self._watcher = home, watcher
        self._plans: dict[str, Plan] = {}
        self._outdated: set[str] = set()
        # A folder that was removed and made again has its name still, but not its watch.
        self._watches_lost = False
        self._shared = SharedFiles(home)
        self._stamps: dict[str, Stamp] = {}

    def sort(self, events: Events | None) -> Changes:
        changes = Changes()
        if events is None:
            self._outdated.update(self._plans)
            self._watches_lost = changes.urgent = changes.settings = changes.layout = True
            return changes
        paths = {path: False for _, path in events} | {path: True for kind, path in events if kind != Change.modified}
        by_folder = defaultdict(list)
        for path in paths:
            if not path.endswith(TEMPORARY_SUFFIX):
                by_folder[os.path.dirname(path)].append(path)
        edits: dict[str, Edit] = {}
        for key, plan in self._plans.items():
            for folder, inside in by_folder.items():
                for path in inside if plan.has(folder) else filter(plan.has, inside):
                    if role := plan.role_of(path, came_or_went=paths[path]):
                        self._note(changes, key, path, role, edits)
                    # History that an agent keeps inside the project may have just begun.
                    changes.layout |= paths[path] and folder == plan.outline.project
                if len(events) > _FLOOD and plan.has(folder):
                    self._outdated.add(key)
                    changes.bulk = changes.layout = True
        return changes

    def _note(self, changes: Changes, key: str, path: str, role: Role, edits: dict[str, Edit]) -> None:
        plan = self._plans[key]
        saved = role is Role.CODE
        if role in (Role.NOTES, Role.INSTRUCTIONS):
            if path not in edits:  # several projects may share the file
                edits[path] = self._shared.edit_of(path, notes=role is Role.NOTES)
            if edits[path] is Edit.NONE:
                return
            saved = role is Role.NOTES and edits[path] is Edit.TEXT
        elif role is Role.CONTROL or (role is Role.HISTORY and not self._history_changed(path)):
            return
        if role is Role.LAYOUT:
            self._outdated.add(key)
            self._watches_lost |= plan.has(path)
            changes.layout = True
            changes.bulk |= os.path.basename(path) == ".gitignore"
        elif role in (Role.CODE, Role.HISTORY, Role.MANIFEST):
            changes.bulk = True
            log.debug("File changed: %s", path)
        else:
            changes.urgent = True
            changes.settings |= role is Role.SETTINGS
            log.info("File changed: %s", path)
        if saved and (project := plan.outline.project):
            changes.saves[project].add(_relative(path, project))

    def _history_changed(self, path: str) -> bool:
        """Merely reading a SQLite database makes, touches and removes an empty log beside it."""
        if len(self._stamps) > _MAX_STAMPS:
            self._stamps.clear()
        before, now = self._stamps.get(path), stamp_of(path)
        self._stamps[path] = now
        return now is not None and now[0] > 0 and now != before

    def update_watches(self, run: Run | None) -> Changes:
        """Bring the watches up to date. What happened in a folder before its watch began counts as a change."""
        outlines: dict[str, Outline] = {"home": home_outline(self._home)}
        if run:
            outlines["sources"] = sources_outline(run)
            outlines |= {project.path: project_outline(run, project) for project in run.registry.projects}
        old, changes = self._plans, Changes()
        redone = {
            key: Plan(outline)
            for key, outline in outlines.items()
            if key in self._outdated or key not in old or old[key].outline != outline
        }
        self._plans, self._outdated = {key: redone.get(key) or old[key] for key in outlines}, set()
        for key, plan in redone.items():
            for path, role in plan.files.items():
                if role in (Role.NOTES, Role.INSTRUCTIONS):
                    self._shared.remember(path, notes=role is Role.NOTES)
            changes.bulk |= key not in old or _files_read(plan) != _files_read(old[key])
        if not (redone or self._watches_lost or old.keys() != outlines.keys()):
            return changes
        if (folders := _folders(self._plans)) == _folders(old) and not self._watches_lost:
            return changes
        seamless = self._watcher.watch(*folders)
        log.debug("Watching %d folders", self._watcher.count)
        for key, plan in redone.items():
            added = _all_folders(plan) - _all_folders(old[key]) if key in old else _all_folders(plan)
            if added or self._watches_lost:
                # Folders may have been made inside the new ones between our walk and the watch.
                self._outdated.add(key)
                changes.layout = True
            if added and key in old:
                self._catch_up(changes, key, added)
        changes.bulk |= self._watches_lost or not seamless
        self._watches_lost = False
        return changes

    def _catch_up(self, changes: Changes, key: str, folders: set[str]) -> None:
        plan = self._plans[key]
        for folder in folders:
            try:
                paths = [os.path.join(folder, name) for name in os.listdir(folder)]
            except OSError:
                continue
            for path in paths:
                if (role := plan.role_of(path, came_or_went=False)) and role not in (Role.LAYOUT, Role.CONTROL):
                    changes.bulk = True
                    self._note(changes, key, path, role, {})


def _relative(path: str, project: str) -> str:
    return path[len(project) + 1 :].replace(os.sep, "/") if path.startswith(project) else os.path.basename(path)


def _files_read(plan: Plan) -> set[str]:
    return {path for path, role in plan.files.items() if role is not Role.LAYOUT}


def _all_folders(plan: Plan) -> set[str]:
    return {*plan.parents, *plan.history, *plan.inputs, *plan.code}


def _folders(plans: dict[str, Plan]) -> tuple[set[str], set[str], set[str]]:
    return (
        {folder for plan in plans.values() for folder in plan.parents},
        {folder for plan in plans.values() for folder in (*plan.history, *plan.inputs)},
        {folder for plan in plans.values() for folder in plan.code},
    )
