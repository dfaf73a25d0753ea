"""`MIND_HOME/projects.toml`: the registered projects, their former paths, and the sources added by name."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, read_text, write_atomic
from mind_dag.core.home import PROJECTS_FILE
from mind_dag.core.repositories import normal, repository_of, within
from mind_dag.settings.config import checked_target, read_toml
from mind_dag.store import Store


class Project(Struct, forbid_unknown_fields=True, omit_defaults=True):
    path: str
    # Given at registration and kept through moves, so that ids of notes and commits stay the same.
    id: str = ""
    targets: tuple[str, ...] = ("CLAUDE.md",)
    write_block: bool = True

    def __post_init__(self) -> None:
        self.id = self.id or digest(self.path)
        self.targets = tuple(map(checked_target, self.targets))


class Source(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    kind: str
    path: str
    project: str | None = None


class Registry(Struct, forbid_unknown_fields=True, omit_defaults=True):
    projects: list[Project] = []
    sources: list[Source] = []
    # A folder as history names it, and the project that it belongs to now.
    aliases: dict[str, str] = {}

    def project(self, path: str | None) -> Project | None:
        return next((project for project in self.projects if project.path == path), None)

    def containing(self, folder: str) -> Project | None:
        """The registered project that someone working in this folder means."""
        return self.project(Resolver(self).project(folder, repository_of(folder)))

    def move(self, old: str, new: str) -> None:
        if moved := self.project(old):
            if self.project(new):
                self.projects.remove(moved)
            else:
                moved.path = new
        aliases = {former: new if now == old else now for former, now in self.aliases.items()} | {old: new}
        self.aliases = {former: now for former, now in aliases.items() if former != new}


class Resolver:
    """Derives a record's project from its folder and the repository found when it was read."""

    def __init__(self, registry: Registry) -> None:
        self._registered = {normal(project.path): project.path for project in registry.projects}
        self._registered_paths = set(self._registered.values())
        self._aliases = {
            normal(former): self._registered.get(normal(now), now) for former, now in registry.aliases.items()
        }
        self._known: dict[tuple[str | None, str | None], str | None] = {}

    def project(self, cwd: str | None, repo: str | None) -> str | None:
        if (cwd, repo) not in self._known:
            self._known[cwd, repo] = self._resolve(cwd, repo)
        return self._known[cwd, repo]

    def is_registered(self, cwd: str | None, repo: str | None) -> bool:
        return self.project(cwd, repo) in self._registered_paths

    def _resolve(self, cwd: str | None, repo: str | None) -> str | None:
        for folder in upwards(cwd):
            if folder in self._aliases:
                return self._aliases[folder]
            # A registered folder does not swallow the separate repositories below it.
            if folder in self._registered and (repo is None or within(folder, repo) is not None):
                return self._registered[folder]
            if repo is not None and folder == normal(repo):
                break
        if repo is None:
            return cwd
        return self._aliases.get(normal(repo)) or self._registered.get(normal(repo), repo)


def upwards(path: str | None) -> Iterator[str]:
    folder = normal(path) if path else ""
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]


def load_registry(home: Path) -> Registry:
    try:
        return msgspec.convert(read_toml(home / PROJECTS_FILE), Registry)
    except msgspec.ValidationError as error:
        raise MindError(f"{home / PROJECTS_FILE}: {error}") from error


@contextlib.contextmanager
def edit_registry(home: Path) -> Iterator[Registry]:
    """Saves what the block changed, and keeps the user's comments in the parts that it did not."""
    import tomlkit

    path = home / PROJECTS_FILE
    with Store(home).lock():
        registry = load_registry(home)
        before = msgspec.to_builtins(registry)
        yield registry
        after = msgspec.to_builtins(registry)
        if after != before:
            document = tomlkit.parse(read_text(path) if os.path.exists(path) else "")
            for key in Registry.__struct_fields__:
                if key not in after:
                    document.pop(key, None)
                elif after[key] != before.get(key):
                    document[key] = after[key]
            write_atomic(path, tomlkit.dumps(document).encode())
