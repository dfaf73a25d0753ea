"""What a stored map depends on besides the tables. Cheap enough to gather on every run."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from mind_dag.core.files import digest
from mind_dag.core.home import USER_MEMORY_FILE
from mind_dag.core.plurals import counted
from mind_dag.hosts import host_of_target
from mind_dag.settings.registry import Source
from mind_dag.sources.kinds import KINDS
from mind_dag.sources.notes import notes_path
from mind_dag.stages.render.mindmark.instruction_files import InstructionFiles, estimated, shown
from mind_dag.stages.render.mindmark.model import Resource
from mind_dag.stages.run import Run


class Outside(NamedTuple):
    """For each project, and under None for the whole store."""

    resources: dict[str | None, list[Resource]]
    digests: dict[str | None, str]


def outside_resources(run: Run) -> Outside:
    files, gone = InstructionFiles(), [source for source in run.registry.sources if not _reachable(source)]
    shared = [*_file("memory/user", str(run.home / USER_MEMORY_FILE), None), *_models(run)]
    found: dict[str | None, list[Resource]] = {}
    for project in run.projects:
        targets = run.targets_of(project) or ("CLAUDE.md",)
        agents = {host_of_target(target).name for target in targets}
        found[project.path] = [
            *files.resources(project.path, agents),
            *_file("memory/notes", _notes(project.path), project.path),
            *shared,
            *_unreachable(source for source in gone if source.project in (None, project.path)),
        ]
    if run.registry.projects or run.registry.sources or run.verdicts:
        found[None] = [*shared, *_unreachable(gone)]
        if absent := len(run.registry.projects) - len(run.projects):
            facts = (f"{counted(absent, 'folder')} not found", "run: mind project list")
            found[None].append(Resource("offline", "projects", "unavailable", facts))
    place = digest(run.home, run.zone)
    digests = {project: digest(place, *map(tuple, resources)) for project, resources in found.items()}
    return Outside(found, digests)


def _notes(root: str) -> str:
    usual = os.sep.join((root, ".mind", "MEMORY.md"))
    elsewhere = not os.access(usual, os.F_OK) and os.access(os.path.dirname(usual), os.F_OK)
    return str(notes_path(Path(root))) if elsewhere else usual


def _file(name: str, path: str, root: str | None) -> Iterator[Resource]:
    try:
        size = os.path.getsize(path)
    except OSError:
        return
    if root is None:
        # Every project's map shows this file, so each new line in it must not rewrite them all.
        size = 1 << max(size, 2000).bit_length()
    yield Resource("cold", name, "available", (shown(path, root),), estimated(size), ("memory",))


def _models(run: Run) -> Iterator[Resource]:
    search, extract = run.config.search, run.config.extract
    if search.semantic:
        # With no status: the download comes later in a run than this stage, so `mind map` looks for itself.
        yield Resource("cold", "model/embedding", "", (_model_name(search.model),), tags=("search",))
    if extract.backend != "local":
        facts = tuple(filter(None, (extract.backend, _model_name(extract.model))))
        yield Resource("cold", "model/extraction", "", facts, tags=("memory",))


def _model_name(model: str) -> str:
    return os.path.basename(model.rstrip("/\\"))


def _reachable(source: Source) -> bool:
    return source.kind in KINDS and os.access(source.path, os.R_OK)


def _unreachable(sources: Iterable[Source]) -> Iterator[Resource]:
    """By kind alone, since the name of a mailbox or an export can be private."""
    for kind, count in sorted(Counter(source.kind for source in sources).items()):
        facts = (f"{counted(count, 'source')} out of reach", "run: mind source list")
        yield Resource("offline", f"source/{kind}", "unavailable", facts, notes=("What was read before is kept",))
