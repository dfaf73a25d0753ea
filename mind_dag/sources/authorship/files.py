"""Whose history a file inside a project is. People commit these files, so a clone brings other people's prompts."""

import os
from functools import lru_cache
from pathlib import Path

from mind_dag.core.git import ask_git
from mind_dag.core.repositories import checkout_of
from mind_dag.sources.commits import own_identity, refs_signature


def is_someone_elses(file: Path) -> bool:
    """Whether it is in git, and only other people have committed to it."""
    file = Path(os.path.realpath(file))
    if not (checkout := checkout_of(str(file.parent))):
        return False
    # One question serves a whole folder of transcripts.
    asked = file.parent if ".specstory" in file.parts else file
    return file.relative_to(checkout).as_posix() in _by_others(checkout, asked, refs_signature(checkout))


@lru_cache(maxsize=8)
def _by_others(checkout: Path, asked: Path, _refs: str | None) -> set[str]:
    if not ask_git(checkout, "--literal-pathspecs", "ls-files", "--", str(asked)):
        return set()
    options = ("-z", "--no-renames", "--name-only", "--format=%x01%an%x01%ae")
    owner, mine = own_identity(checkout), False
    files: dict[bool, set[str]] = {True: set(), False: set()}
    for field in ask_git(checkout, "--literal-pathspecs", "log", *options, "--", str(asked)).split("\0"):
        if (field := field.lstrip("\n")).startswith("\1"):
            mine = bool(owner & set(field.casefold().split("\1")))
        else:
            files[mine].add(field)
    return files[False] - files[True]
