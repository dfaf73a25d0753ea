"""What to watch, and what a change to each path means."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from mind_dag.admin import daemon_control as control
from mind_dag.core.home import CONFIG_FILE, GOTCHAS_FILE, PROJECTS_FILE, PROMPTS_FOLDER, VERDICTS_FILE
from mind_dag.core.repositories import git_of
from mind_dag.hosts import HOSTS
from mind_dag.settings import registry
from mind_dag.sources import code_files
from mind_dag.sources.kinds import KINDS, Kind
from mind_dag.sources.notes import notes_path
from mind_dag.stages.ingest.discovery import NEVER_SEARCHED
from mind_dag.stages.memory.instructions import instruction_files
from mind_dag.stages.run import Run

# Files in a project's top folder that the stack is detected from.
_MANIFESTS = (".json", ".jsonc", ".toml", ".lock", ".yaml", ".yml", ".mod", ".cfg", "requirements.txt", "file")
_SQLITE_LOG = "-wal"


class Role(Enum):
    CODE = auto()
    NOTES = auto()
    INSTRUCTIONS = auto()
    HISTORY = auto()
    MANIFEST = auto()
    # Git refs, verdicts, prompts and the like.
    INPUT = auto()
    SETTINGS = auto()
    # It may change which folders are to be watched.
    LAYOUT = auto()
    CONTROL = auto()


@dataclass(frozen=True)
class Outline:
    """The places that a plan starts from. It is cheap to make again, to learn whether the plan still holds."""

    project: str | None = None
    exists: bool = True
    files: frozenset[tuple[str, Role]] = frozenset()
    # Folders in which every file counts.
    trees: frozenset[str] = frozenset()
    sources: frozenset[tuple[str, str]] = frozenset()


def home_outline(home: Path) -> Outline:
    files = {
        home / CONFIG_FILE: Role.SETTINGS,
        home / PROJECTS_FILE: Role.SETTINGS,
        home / VERDICTS_FILE: Role.INPUT,
        home / GOTCHAS_FILE: Role.INPUT,
        control.stop_request_path(home): Role.CONTROL,
        control.daemon_lock_path(home): Role.CONTROL,
    }
    return Outline(files=_pairs(files), trees=frozenset({str(home / PROMPTS_FOLDER)}))


def sources_outline(run: Run) -> Outline:
    sources = {(source.kind, source.path) for source in run.registry.sources if source.kind in KINDS}
    if run.config.sources.discover and run.registry.projects:
        sources |= {(name, str(path)) for name, kind in KINDS.items() for path in kind.homes()}
    return Outline(sources=frozenset(sources))


def project_outline(run: Run, project: registry.Project) -> Outline:
    root = Path(project.path)
    if not os.path.isdir(root):
        return Outline(project.path, exists=False, files=_pairs({root: Role.LAYOUT}))
    loads = [host.instructions for host in HOSTS.values()]
    names = (*run.targets_of(project), *(name for each in loads for name in each.names))
    files = dict.fromkeys([*(root / name for name in names), *instruction_files(run, project)], Role.INSTRUCTIONS)
    files |= {notes_path(root): Role.NOTES, root / ".mind" / "config.toml": Role.SETTINGS}
    trees = {root / each.rules for each in loads if each.rules}
    if found := git_of(root):
        # A commit in any worktree moves a branch in the folder that they share.
        _, own, common = found
        files |= dict.fromkeys((own / "HEAD", common / "packed-refs", common / "reftable" / "tables.list"), Role.INPUT)
        files[common / "info" / "exclude"] = Role.LAYOUT
        trees.add(common / "refs" / "heads")
    else:
        files[root / ".git"] = Role.LAYOUT
    kinds = KINDS.values() if run.config.sources.discover else ()
    sources = {(kind.name, str(path)) for kind in kinds for path in kind.in_project(root)}
    return Outline(project.path, True, _pairs(files), frozenset(map(str, trees)), frozenset(sources))


def _pairs(files: dict[Path, Role]) -> frozenset[tuple[str, Role]]:
    # Events carry real paths. A link is watched at both of its ends.
    pairs = {(os.path.realpath(path), role) for path, role in files.items()}
    return frozenset(pairs | {(os.path.join(os.path.realpath(p.parent), p.name), role) for p, role in files.items()})


@dataclass
class Plan:
    outline: Outline
    files: dict[str, Role] = field(default_factory=dict)
    # Folders, by what they are watched for.
    code: dict[str, code_files.Rules] = field(default_factory=dict)
    history: dict[str, list[Kind]] = field(default_factory=dict)
    inputs: set[str] = field(default_factory=set)
    parents: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        for path, role in self.outline.files:
            self._add_file(path, role)
        for tree in self.outline.trees:
            self.inputs.update(self._add_tree(tree))
        for name, path in self.outline.sources:
            if os.path.isfile(path):
                for file in (real := os.path.realpath(path), *KINDS[name].companions(real)):
                    self._add_file(file, Role.HISTORY)
            else:
                for folder in self._add_tree(path, KINDS[name].enters):
                    self.history.setdefault(folder, []).append(KINDS[name])
        if self.outline.project and self.outline.exists:
            root = Path(os.path.realpath(self.outline.project))
            self.code = {folder: rules for folder, _, rules in code_files.walk(root)}

    def _add_file(self, path: str, role: Role) -> None:
        """Through its folder, so that it may be replaced; or through the nearest folder above that there is."""
        while not os.path.isdir(folder := os.path.dirname(path)) and folder != path:
            self.files[path] = role
            path, role = folder, Role.LAYOUT
        self.files[path] = role
        self.parents.add(folder)

    def _add_tree(self, root: str, enters: Callable[[str], bool] = lambda path: True) -> Iterator[str]:
        pending, visited = [os.path.realpath(root)], set()
        if not os.path.isdir(pending[0]):
            self._add_file(pending.pop(), Role.LAYOUT)
        while pending:
            if (folder := pending.pop()) not in visited:
                visited.add(folder)
                try:
                    with os.scandir(folder) as entries:
                        below = [entry for entry in entries if entry.name not in NEVER_SEARCHED and entry.is_dir()]
                except OSError:
                    continue
                below = [entry for entry in below if enters(entry.path)]
                pending += [os.path.realpath(entry) if entry.is_symlink() else entry.path for entry in below]
                yield folder

    def has(self, folder: str) -> bool:
        return folder in self.code or folder in self.history or folder in self.inputs or folder in self.parents

    def role_of(self, path: str, *, came_or_went: bool) -> Role | None:
        folder, name = os.path.split(path)
        if self.has(path):
            return Role.LAYOUT if came_or_went else None
        if role := self.files.get(path):
            return role
        in_tree, rules = folder in self.history or folder in self.inputs, self.code.get(folder)
        if not in_tree and rules is None:
            return None
        if came_or_went and os.path.isdir(path):
            searched = folder in self.inputs or any(kind.enters(path) for kind in self.history.get(folder, ()))
            wanted = searched and name not in NEVER_SEARCHED if in_tree else code_files.is_entered(path, rules or ())
            return Role.LAYOUT if wanted else None
        if any(kind.matches(path.removesuffix(_SQLITE_LOG)) for kind in self.history.get(folder, ())):
            return Role.HISTORY
        if folder in self.inputs and not name.endswith((".lock", ".swp", "~")):
            return Role.INPUT
        if rules is None:
            return None
        if name in (".gitignore", "pyvenv.cfg", ".git"):
            return Role.LAYOUT
        if name.lower().endswith(code_files.CODE_SUFFIXES):
            # Emacs keeps a lock named like the file that is open.
            return None if name.startswith(".#") or code_files.is_ignored(path, rules) else Role.CODE
        is_manifest = folder == next(iter(self.code)) and name.endswith(_MANIFESTS)
        return Role.MANIFEST if is_manifest and not code_files.is_ignored(path, rules) else None
