"""Folders as transcripts name them, and the repositories that they belong to."""

import os
import re
import unicodedata
from itertools import takewhile
from pathlib import Path

_DRIVE = re.compile(r"[A-Za-z]:[\\/]")


def normal(path: str) -> str:
    """One spelling for comparing paths from any system: NFC, forward slashes, a capital drive letter."""
    path = unicodedata.normalize("NFC", path)
    if _DRIVE.match(path) or path.startswith("\\\\"):
        path = path[0].upper() + path[1:].replace("\\", "/")
    return path.rstrip("/") or "/"


def name_of(path: str) -> str:
    """The last part of a path from any system."""
    return normal(path).rpartition("/")[2]


def absolute(path: Path | str) -> str:
    """A path that the user typed. One from another system is left as it is."""
    if _DRIVE.match(str(path)) and os.name != "nt":
        return str(path)
    return os.path.realpath(os.path.expanduser(path))


def within(path: str, folder: str) -> str | None:
    """What follows `folder` in `path` ("" for the folder itself), or None when it lies elsewhere."""
    path, folder = normal(path), normal(folder)
    if path == folder:
        return ""
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if path.startswith(prefix) else None


def git_folders(root: Path) -> tuple[Path, Path] | None:
    """A checkout's own git folder and the one that it shares with its worktrees."""
    own = root / ".git"
    try:
        if not os.path.isdir(own):
            if not os.path.isfile(own):
                return None
            own = root / own.read_text("utf-8").partition("gitdir:")[2].strip()
        if os.path.isfile(f"{own}/commondir"):
            return own, Path(os.path.normpath(own / (own / "commondir").read_text("utf-8").strip()))
    except (OSError, ValueError):
        return None
    # A worktree that git has pruned still says where it came from.
    return own, own.parent.parent if own.parts[-2:-1] == ("worktrees",) else own


def checkout_of(folder: str) -> Path | None:
    """The nearest checkout at or above a folder, which may itself be gone."""
    if not os.path.isabs(folder) or "\0" in folder:
        return None
    start = Path(os.path.realpath(folder))
    if git_folders(start):
        return start
    # A home folder kept in git (dotfiles) does not own everything below it.
    return next(filter(git_folders, takewhile(Path.home().resolve().__ne__, start.parents)), None)


def git_of(project: Path) -> tuple[Path, Path, Path] | None:
    """A registered project's checkout, and that checkout's `git_folders`."""
    if folders := git_folders(project):
        return project, *folders
    checkout = checkout_of(str(project))
    folders = git_folders(checkout) if checkout else None
    return (checkout, *folders) if checkout and folders else None


def repository_of(folder: str) -> str | None:
    """The main checkout of the repository that a folder, or its worktree, belongs to."""
    checkout = checkout_of(folder)
    folders = checkout and git_folders(checkout)
    if not folders:
        return None
    own, common = folders
    if own == common:
        return str(checkout)
    return os.path.realpath(common.parent if common.name in (".git", ".bare") else common)
