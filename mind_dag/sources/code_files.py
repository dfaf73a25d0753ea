"""The code files of a project that may hold `MEMORY:` comments."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mind_dag.core.files import TEMPORARY_SUFFIX, text_of
from mind_dag.core.repositories import git_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CODE_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".py", ".svelte", ".vue", ".rs", ".go")
ALWAYS_IGNORED = frozenset({"node_modules", ".git", ".mind", "dist", "build", "__pycache__", ".venv", "venv"})
# How the lines end that we add to git's excludes. They match no code, and must not look like a change to it.
_OURS = (".local.md", TEMPORARY_SUFFIX)

# Patterns, each with the folder that they are relative to. The deepest comes last.
Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]


def _with_rules(rules: Rules, folder: str, ignore_file: str) -> Rules:
    try:
        with open(ignore_file, "rb", buffering=0) as file:
            lines = text_of(file.read(), "replace").split("\n")
    except OSError:
        return rules
    lines = [line for line in lines if line.strip() and not line.startswith("#") and not line.endswith(_OURS)]
    if not lines:
        return rules
    from pathspec import GitIgnoreSpec

    try:
        return (*rules, (folder, GitIgnoreSpec.from_lines(lines)))
    except ValueError:
        return (*rules, (folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines))))


def _is_pattern(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError:
        return False  # git passes over these too
    return True


def is_ignored(path: str, rules: Rules, *, folder: bool = False) -> bool:
    for base, patterns in reversed(rules):
        ignored = patterns.check_file(path[len(base) + 1 :] + ("/" if folder else "")).include
        if ignored is not None:
            return ignored
    return False


def is_entered(folder: str, rules: Rules) -> bool:
    return os.path.basename(folder) not in ALWAYS_IGNORED and not is_ignored(folder, rules, folder=True)


def _inherited_rules(project: Path) -> Rules:
    if not (found := git_of(project)):
        return ()
    checkout, _, common = found
    rules = _with_rules((), str(checkout), f"{common}/info/exclude")
    for above in reversed(project.parents) if checkout != project else ():
        if above.is_relative_to(checkout):
            rules = _with_rules(rules, str(above), f"{above}/.gitignore")
    return rules


def walk(project: Path) -> Iterator[tuple[str, list[os.DirEntry[str]], Rules]]:
    """Each folder that is not ignored, with its code files and the rules in force there. Links are not followed."""
    pending = [(str(project), _inherited_rules(project))]
    while pending:
        folder, rules = pending.pop()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            continue
        names = {entry.name for entry in entries}
        if folder != str(project) and names & {".git", "pyvenv.cfg"}:
            continue  # another repository, a worktree, or a virtual environment under any name
        if ".gitignore" in names:
            rules = _with_rules(rules, folder, f"{folder}/.gitignore")
        files = []
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if is_entered(entry.path, rules):
                    pending.append((entry.path, rules))
            elif entry.name.lower().endswith(CODE_SUFFIXES) and entry.is_file(follow_symlinks=False):
                files.append(entry)
        yield folder, files, rules
