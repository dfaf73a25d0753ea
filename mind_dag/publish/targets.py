"""Choosing the files that hold a project's block."""

import os
from collections.abc import Collection
from pathlib import Path

from mind_dag.core.git import ask_git
from mind_dag.core.repositories import checkout_of, git_folders
from mind_dag.hosts import HOSTS, claude_code
from mind_dag.hosts.loading import Loader, content_of
from mind_dag.hosts.record import Host
from mind_dag.publish.safe_write import temporary_for
from mind_dag.sources.commits import own_identity
from mind_dag.stages.render.block_inputs import PRIVATE_FILE


def default_targets(project: Path, agents: Collection[str] = ()) -> tuple[str, ...]:
    """The project's usual file, and one more for each agent in use that would not load it."""
    hosts = [host for name, host in HOSTS.items() if name in agents and host.instructions.targets]
    others, agents_md = [host for host in hosts if host is not claude_code.HOST], project / "AGENTS.md"

    def loads(host: Host, name: str) -> bool:
        real = [os.path.realpath(file.path) for file in Loader().loaded(host, str(project))]
        return name in host.instructions.targets or os.path.realpath(project / name) in real

    if os.path.lexists(project / "CLAUDE.md") or os.path.exists(project / ".claude" / "CLAUDE.md"):
        serves_all = others and not _has_block(project / "CLAUDE.md") and loads(claude_code.HOST, "AGENTS.md")
    else:
        serves_all = others or agents_md.exists()
    chosen = ["AGENTS.md" if serves_all else "CLAUDE.md"]
    if _belongs_to_a_team(project, chosen[0]):
        return (PRIVATE_FILE,)
    for host in others:
        own = host.instructions.targets[0]
        if not any(loads(host, name) for name in chosen) and not _belongs_to_a_team(project, own):
            chosen.append(own)
    return tuple(chosen)


def _has_block(path: Path) -> bool:
    return b"<!-- MIND:CONTEXT" in (content_of(str(path)) or b"")


def _belongs_to_a_team(project: Path, target: str) -> bool:
    """One that has not taken a block in."""
    tracked = ask_git(project, "ls-files", "--", target, os.path.realpath(project / target))
    return bool(tracked) and not _has_block(project / target) and _others_commit(project)


def _others_commit(project: Path) -> bool:
    log = ask_git(project, "log", "--all", "--max-count=500", "--format=%aN%x00%aE")
    authors = [set(line.casefold().split("\0")) for line in log.splitlines() if "[bot]" not in line]
    owner = own_identity(project) or (authors[0] if authors else set())
    return any(not author & owner for author in authors)


def exclude_from_git(target: Path) -> None:
    """Through the repository's private list, so that nothing the team shares is changed."""
    checkout = checkout_of(str(target.parent))
    if not (folders := checkout and git_folders(checkout)):
        return
    # A kill can leave the staged copy behind, and it is as private as the file.
    names = target.name, temporary_for(target).name
    ignored = ask_git(target.parent, "check-ignore", *names).splitlines()
    exclude = folders[1] / "info" / "exclude"
    held = exclude.read_bytes() if exclude.exists() else b""
    if missing := [name.encode() for name in names if name not in ignored and name.encode() not in held.splitlines()]:
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write(b"\n" * (held[-1:] not in (b"", b"\n")) + b"\n".join(missing) + b"\n")
