"""The files under MIND_HOME/hooks: where they are and what they hold. Hooks read them with `json` alone."""

from __future__ import annotations

import json
import os

from mind_dag.core.home import HOOK_INDEX_PAGE, HOOK_TRIGGERS_FOLDER, HOOKS_FOLDER
from mind_dag.core.lean import TypedDict
from mind_dag.core.repositories import normal, repository_of, within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any, Literal, NotRequired

# Raise it when a hook of one version could misread the files of another.
FORMAT = 1


class Item(TypedDict):
    id: str
    # The line to show, and the words by which it is known to be in an instruction file already.
    line: str
    words: str
    terms: dict[str, float]
    threads: list[str]
    # Only for the agent of this name.
    agent: str | None
    # The projects that have the same memory as one of their own, or have dropped it.
    known_in: list[str]
    # For a project's memory: it is given at the start of a session, unless a file or the block has it.
    origin: NotRequired[Literal["user", "observed"]]
    # A memory's kind, whether it is an observation, and the one folder that it holds in.
    kind: NotRequired[str]
    observed: NotRequired[bool]
    folder: NotRequired[str]


class KnownError(TypedDict):
    shape: str
    # It is the same error only when one of these was run. With none, whatever was.
    programs: list[str]
    # The gotcha that tells of it, or "", and the line to show.
    id: str
    line: str
    # The command that failed then, and the one that worked. Either may be "".
    failing: str
    instead: str


class Offer(TypedDict):
    """One handover, worded for each case."""

    thread: str
    branch: str | None
    folder: str | None
    ended: float
    state: str
    # For a new session in the same place (empty if later work replaced it), and for the same conversation.
    lines: list[str]
    own: list[str]
    # For a session elsewhere, and for when git shows the branch as merged.
    pointer: str
    merged: str


class Page(TypedDict):
    # All that the project's blocks say, and the lines that an older copy of them may have wrong.
    block: str
    retired: NotRequired[list[str]]
    items: list[Item]
    handovers: NotRequired[list[Offer]]
    errors: NotRequired[list[KnownError]]


if TYPE_CHECKING:
    from mind_dag.store.rows import Watch
else:
    Watch = dict  # a hook has no time to import the tables' types


class Stop(Watch):
    """A trigger that is in use."""

    # No call without these letters bears on it.
    word: str
    id: str
    line: str
    # The user's latest words on it, where they add to the line.
    quote: str
    observed: bool
    strict: bool
    # As in `Item`, on the user's page.
    agent: NotRequired[str | None]
    known_in: NotRequired[list[str]]


class Index(TypedDict):
    format: int
    mind_map: bool
    prompt_memories: int
    # Each registered project's file, and the former paths of projects.
    projects: dict[str, str]
    aliases: dict[str, str]


def _read(home: Path | str, name: str) -> Any:
    try:
        with open(os.path.join(home, HOOKS_FOLDER, name), "rb") as file:
            return json.loads(file.read())
    except FileNotFoundError:
        return None


def read_index(home: Path | str) -> Index | None:
    index: Index | None = _read(home, HOOK_INDEX_PAGE)
    return index if index and index["format"] == FORMAT else None


def read_page(home: Path, name: str | None) -> Page:
    page: Page | None = _read(home, name) if name else None
    return page or Page(block="", items=[])


def stops_name(page: str) -> str:
    """The name of the triggers that go with a page."""
    return HOOK_TRIGGERS_FOLDER.removeprefix(f"{HOOKS_FOLDER}/") + "/" + page.rpartition("/")[2]


def read_stops(home: Path | str, page: str) -> list[Stop]:
    return _read(home, stops_name(page)) or []


def project_at(index: Index, cwd: str) -> str | None:
    """What `Registry.containing` answers, without the imports that it costs."""
    registered = {normal(path): path for path in index["projects"]}
    aliases = {normal(former): now for former, now in index["aliases"].items()}
    repo = repository_of(cwd)
    found = repo and (aliases.get(normal(repo)) or registered.get(normal(repo)))
    at = normal(cwd)
    while at:
        if at in aliases or (at in registered and (repo is None or within(at, repo) is not None)):
            found = aliases.get(at) or registered[at]
            break
        at = "" if repo and at == normal(repo) else at.rpartition("/")[0]
    return found if found in index["projects"] else None
