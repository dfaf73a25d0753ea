"""Choosing the file that holds a project's block."""

import os
from pathlib import Path

from mind_dag.core.git import ask_git
from mind_dag.core.repositories import checkout_of, git_folders
from mind_dag.sources.commits import own_identity

LOCAL_TARGET = "CLAUDE.local.md"


def default_target(project: Path) -> str:
    has_claude_md = os.path.lexists(project / "CLAUDE.md") or os.path.exists(project / ".claude" / "CLAUDE.md")
    target = "AGENTS.md" if (project / "AGENTS.md").exists() and not has_claude_md else "CLAUDE.md"
    tracked = ask_git(project, "ls-files", "--", target, os.path.realpath(project / target))
    return LOCAL_TARGET if tracked and _others_commit(project) else target


def _others_commit(project: Path) -> bool:
    log = ask_git(project, "log", "--all", "--max-count=500", "--format=%aN%x00%aE")
    authors = [set(line.casefold().split("\0")) for line in log.splitlines() if "[bot]" not in line]
    owner = own_identity(project) or (authors[0] if authors else set())
    return any(not author & owner for author in authors)


def exclude_from_git(target: Path) -> None:
    """Through the repository's private list, so that nothing the team shares is changed."""
    checkout = checkout_of(str(target.parent))
    if not (folders := checkout and git_folders(checkout)) or ask_git(target.parent, "check-ignore", target.name):
        return
    exclude = folders[1] / "info" / "exclude"
    held = exclude.read_bytes() if exclude.exists() else b""
    if target.name.encode() not in held.splitlines():
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write(b"\n" * (held[-1:] not in (b"", b"\n")) + target.name.encode() + b"\n")
