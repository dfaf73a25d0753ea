"""The map that `mind map` shows: the stored one, with the latest transcript and the state of the models."""

import contextlib
import itertools
import json
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import read_text
from mind_dag.core.plurals import counted
from mind_dag.core.repositories import repository_of
from mind_dag.stages.ingest.discovery import source_files
from mind_dag.stages.render.mindmark.live import with_live_state
from mind_dag.stages.render.mindmark.model import MindMap, Resource
from mind_dag.stages.render.mindmark.parsing import parse
from mind_dag.stages.render.mindmark.pressure import usage_of
from mind_dag.stages.render.mindmark.stored import map_path
from mind_dag.stages.run import Run
from mind_dag.stages.search.inventory import index_files, is_current, is_readable, read_inventory
from mind_dag.stages.search.model import local_folder

_COUNTING_AGENTS = ("claude-code", "codex")
_HEAD_LINES = 50


def stored_map(run: Run, project: str | None) -> MindMap:
    path = map_path(run.home, project)
    if not path.exists():
        advice = "mind index" if run.registry.projects or run.registry.sources else "mind init"
        raise MindError(f"{path}: there is no map yet. Run `{advice}`.")
    try:
        return parse(read_text(path), str(path))[0]
    except MindError as error:
        raise MindError(f"{error}. Run `mind index` to write it again.") from error


def current_map(run: Run, project: str | None, transcript: Path | None = None) -> MindMap:
    stored = stored_map(run, project)
    resources = tuple(now for each in stored.resources for now in _looked_at(run, each))
    return with_live_state(stored._replace(resources=resources), project, transcript or latest_transcript(run, project))


def _looked_at(run: Run, resource: Resource) -> Iterator[Resource]:
    """The search index, the vectors and their model change apart from the stored map."""
    if resource.name == "search":
        snapshot = run.store.snapshot()
        if not is_readable(read_inventory(run.home), index_files(run.home)):
            yield _offline(resource._replace(facts=(), notes=()), "the index is missing or damaged")
        else:
            behind = () if is_current(run.home, snapshot) else ("behind",)
            yield resource._replace(facts=(*resource.facts, *behind))
        if vectors := snapshot.rows("embeddings"):
            facts = (f"{counted(vectors, 'vector')} in all projects",)
            yield Resource("indexed", "search/embeddings", "ready", facts, tags=resource.tags)
    elif resource.name == "model/embedding":
        folder = None
        with contextlib.suppress(MindError):
            folder = local_folder(run.config.search)
        yield resource._replace(status="available") if folder else _offline(resource, "not on this machine")
    else:
        yield resource


def _offline(resource: Resource, cause: str) -> Resource:
    facts = (*resource.facts, cause, "run: mind index")
    return resource._replace(region="offline", status="unavailable", facts=facts)


def latest_transcript(run: Run, project: str | None) -> Path | None:
    """The one with the newest token counts, indexed yet or not."""
    saved: dict[Path, float] = {}
    for file in source_files(run):
        if file.kind in _COUNTING_AGENTS and (project is None or file.project in (None, project)):
            with contextlib.suppress(OSError):
                if project is None or file.project or _project_of(run, file.path) == project:
                    saved[Path(file.path)] = os.path.getmtime(file.path)
    latest, newest = None, float("-inf")
    # Copying or syncing makes an old file look new, but no record is newer than its file.
    for path in sorted(saved, key=lambda path: (-saved[path], path)):
        if saved[path] < newest:
            break
        if usage := usage_of(path):
            moment = saved[path]
            with contextlib.suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(usage.time).timestamp()
            if moment > newest:
                latest, newest = path, moment
    return latest


def _project_of(run: Run, transcript: str) -> str | None:
    with open(transcript, "rb") as file:
        for line in itertools.islice(file, _HEAD_LINES):
            if b'"cwd"' in line:
                with contextlib.suppress(ValueError, AttributeError, RecursionError):
                    record = json.loads(line)
                    if isinstance(cwd := record.get("cwd") or record.get("payload").get("cwd"), str):
                        return run.resolver.project(cwd, repository_of(cwd))
    return None
