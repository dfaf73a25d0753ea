"""Git commits, on every local branch."""

import os
from collections.abc import Iterator
from pathlib import Path

from mind_dag.core.files import digest, signature
from mind_dag.core.git import ask_git, git
from mind_dag.core.repositories import git_folders, git_of
from mind_dag.sources.items import Event, Problem
from mind_dag.sources.times import parse_time

MAX_COMMITS = 5000


def refs_signature(project: Path) -> str | None:
    """Changes when a branch moves or goes, without the cost of running git."""
    if not (found := git_of(project)):
        return None
    _, own, common = found
    paths = [f"{own}/HEAD", f"{common}/packed-refs", f"{common}/reftable/tables.list"]
    for folder, _, names in (*os.walk(f"{common}/refs/heads"), *os.walk(f"{common}/refs/remotes")):
        paths += [os.path.join(folder, name) for name in names]
    return digest([(path, signature(path)) for path in sorted(paths)])


def branch_tips(project: Path) -> list[str]:
    head = ask_git(project, "rev-parse", "--verify", "--quiet", "HEAD")
    return sorted({*git(project, "rev-parse", "--branches").split(), *head.split()})


def own_identity(project: Path) -> set[str]:
    """The user's name and address in this repository; empty when git has not been told."""
    settings = ask_git(project, "config", "--get-regexp", r"^user\.(name|email)$")
    return {line.partition(" ")[2].casefold() for line in settings.splitlines()} - {""}


def read_commits(project: Path, tips: list[str], read_before: list[str]) -> Iterator[Event | Problem]:
    if not tips:
        return
    # A project inside a larger repository gets the commits that touch it.
    only_here = [] if git_folders(project) else ["--", "."]
    log = git(
        project,
        *("log", "-z", f"--max-count={MAX_COMMITS}", "--encoding=UTF-8", "--format=%H%n%at%n%an%n%ae%n%B"),
        *("--ignore-missing", "--stdin", *only_here),
        stdin="\n".join([*tips, *(f"^{tip}" for tip in read_before)]) + "\n",
    )
    owner = own_identity(project)
    for entry in filter(None, log.split("\0")):
        commit, seconds, name, address, message = [*entry.split("\n", 4), "", "", "", ""][:5]
        try:
            ts = parse_time(int(seconds))
        except ValueError as error:
            yield Problem(None, f"commit {commit[:12]}: {error}")
            continue
        mine = not owner or bool({name.casefold(), address.casefold()} & owner)
        yield Event(
            source_id=commit,
            thread_id="commits",
            ts=ts,
            role="system",
            kind="commit" if mine else "team_commit",
            text=message.strip(),
            position=0,
            author=name,
            cwd=str(project),
        )
