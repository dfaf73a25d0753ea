"""Finding the history that a project has under a path that it no longer has."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.git import ask_git
from mind_dag.core.repositories import name_of, within
from mind_dag.sources.items import Action
from mind_dag.sources.kinds import KINDS
from mind_dag.sources.reading import Reading
from mind_dag.stages.ingest.cursors import load_cursors
from mind_dag.stages.run import Run

_FILES_SAMPLED = 30
# Files that most projects have say nothing about which project it is.
_COMMON_STEMS = {"readme", "index", "main", "app", "package", "claude", "agents", "config", "layout", "page", "lib"}


@dataclass
class FormerPaths:
    sure: dict[str, str] = field(default_factory=dict)
    possible: dict[str, str] = field(default_factory=dict)


def find_former_paths(run: Run, roots: list[str]) -> FormerPaths:
    """Folders in the history that are gone, and whose sessions worked on files that one of these projects has."""
    found = FormerPaths()
    vanished = _vanished_folders(run)
    tracked = {root: _tracked_files(root) for root in roots} if vanished else {}
    for folder, transcripts in vanished.items():
        touched = _files_touched(folder, transcripts)
        shared = {root: len(touched & files) for root, files in tracked.items()}
        best = max(roots, key=lambda root: (shared[root], name_of(root) == name_of(folder)))
        same_name, share = name_of(best) == name_of(folder), shared[best] / max(len(touched), 1)
        # A name alone is not enough: two clients may both have had an `api`.
        if shared[best] >= (2 if same_name else 5) and share >= (0.6 if same_name else 0.8):
            found.sure[folder] = best
        elif same_name or (shared[best] >= 2 and share >= 0.5):
            found.possible[folder] = best
    return found


def _tracked_files(root: str) -> set[str]:
    return set(ask_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))


def _vanished_folders(run: Run) -> dict[str, list[tuple[str, str]]]:
    """For each, the kind and path of the transcripts that mention it."""
    folders = defaultdict(list)
    for cursor in load_cursors(run.store.snapshot()).values():
        for folder in {run.resolver.project(cwd, repo) for cwd, repo in cursor.repos.items()}:
            if folder and not os.path.exists(folder):
                folders[folder].append((cursor.kind, cursor.path))
    return dict(sorted(folders.items()))


def _files_touched(folder: str, transcripts: list[tuple[str, str]]) -> set[str]:
    touched: set[str] = set()
    for kind, path in transcripts:
        if len(touched) >= _FILES_SAMPLED or not os.path.isfile(path):
            continue
        try:
            for item in KINDS[kind].read(Reading(Path(path))):
                inside = isinstance(item, Action) and item.file and within(item.file, folder)
                if inside and "/" in inside and name_of(inside).partition(".")[0].lower() not in _COMMON_STEMS:
                    touched.add(inside)
        except (OSError, MindError):
            continue  # the index has reported it
    return touched
