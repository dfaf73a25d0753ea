"""What git is doing, and has done, to a file that holds a block."""

import os
from itertools import takewhile
from pathlib import Path

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.git import ask_git, git
from mind_dag.core.repositories import git_of

_UNDER_WAY = (
    "rebase-merge",
    "rebase-apply",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "sequencer",
    "BISECT_LOG",
)
_REFLOG_ENTRIES = 100


def is_busy(path: Path) -> bool:
    """Whether a rebase, merge, bisect or the like is under way, or has left this file unmerged."""
    if not (found := git_of(path.parent)):
        return False
    return any(os.path.exists(found[1] / name) for name in _UNDER_WAY) or is_unmerged(path)


def is_unmerged(path: Path) -> bool:
    return bool(_ask_about(path, "ls-files", "--unmerged"))


def is_tracked(path: Path) -> bool:
    return bool(_ask_about(path, "ls-files"))


def is_known(path: Path) -> bool:
    """Whether git has this file, here or on another branch or in a stash."""
    return is_tracked(path) or bool(_ask_about(path, "rev-list", "--all", "--full-history", "--max-count=1"))


def is_modified(path: Path) -> bool:
    return bool(_ask_about(path, "diff", "--no-ext-diff", "--name-only"))


def is_detached(path: Path) -> bool:
    return not ask_git(path.parent, "symbolic-ref", "--quiet", "HEAD")


def block_at(path: Path, revision: str) -> str | None:
    """The block in a commit, in the index (""), or in a stage of a merge (":1")."""
    real = path.resolve()
    try:
        return markers.read_block(git(real.parent, "cat-file", "blob", f"{revision}:./{real.name}").encode())
    except MindError:
        return None


def position(path: Path) -> str:
    """Names the last move of HEAD. Empty outside git."""
    return next(iter(_reflog(path, 1)), "") if git_of(path.parent) else ""


def own_commits(path: Path, since: str) -> tuple[list[str], str | None]:
    """The plain commits made here after that position, and where git last put HEAD if it has done more than commit."""
    later = list(takewhile(since.__ne__, _reflog(path, _REFLOG_ENTRIES)))
    plain = list(takewhile(lambda entry: entry.endswith((" commit", " commit (amend)", " commit (initial)")), later))
    return [entry.split()[0] for entry in plain], later[len(plain)].split()[0] if later != plain else None


def came_from_git(path: Path, own: list[str]) -> bool:
    """Whether git holds this very content, other than by one of these commits."""
    blob = _ask_about(path, "hash-object")
    if not (blob and ask_git(path.resolve().parent, "cat-file", "-t", blob)):
        return False
    holders = _ask_about(path, "log", "--all", "--full-history", "--format=%H", "--no-patch", f"--find-object={blob}")
    return not holders or not set(own).issuperset(holders.split())


def _reflog(path: Path, count: int) -> list[str]:
    """Without the commits' subjects, which are the user's words."""
    listed = ask_git(path.parent, "log", "-g", f"-{count}", "--date=unix", "--format=%H %gd %gs", "HEAD", "--")
    return [entry.partition(": ")[0] for entry in listed.split("\n") if entry]


def _ask_about(path: Path, *arguments: str) -> str:
    real = path.resolve()
    return ask_git(real.parent, *arguments, "--", real.name)
