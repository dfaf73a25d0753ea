"""The instruction files that an agent loads by itself when it starts in a folder."""

import os
import re
from pathlib import Path

from mind_dag.core.repositories import checkout_of
from mind_dag.hosts.connectable import Host

_MAX_BYTES = 400_000
_MAX_HOPS = 4
_IMPORT = re.compile(r"(?<!\S)@([\w~./-]+\.md)\b")
_BLOCK = re.compile(r"^\ufeff? {0,3}<!-- MIND:CONTEXT\b", re.MULTILINE)
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def _text(path: Path) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(_MAX_BYTES).decode("utf-8", "replace")
    except OSError:
        return ""


def _present(folders: list[Path], *names: str) -> list[Path]:
    return [folder / name for folder in folders for name in names if os.path.isfile(folder / name)]


def _files(host: Host, cwd: Path) -> list[Path]:
    upwards = [cwd, *cwd.parents]
    root = checkout_of(str(cwd))
    in_checkout = upwards[: upwards.index(root) + 1] if root in upwards else [cwd]
    if host.name == "claude-code":
        own = [path for path in _present(upwards, *_CLAUDE_FILES) if path.parent != host.folder]
        return [*(own or _present(upwards, "AGENTS.md")), *_present([host.folder], "CLAUDE.md")]
    if host.name == "codex":
        folders = [*in_checkout, host.folder]
        return [path for folder in folders for path in _present([folder], "AGENTS.override.md", "AGENTS.md")[:1]]
    if host.name == "gemini":
        settings = "".join(map(_text, _present([host.folder, cwd / ".gemini"], "settings.json")))
        names = ["GEMINI.md", *(name for name in ("AGENTS.md", "CLAUDE.md") if f'"{name}"' in settings)]
        return _present([*in_checkout, host.folder], *names)
    return _present(in_checkout, "AGENTS.md", "CLAUDE.md")


def loaded_files(host: Host, cwd: str) -> dict[Path, str]:
    """Each with its text. An imported file's text counts towards the file that imports it."""
    texts = {}
    for first in _files(host, Path(os.path.realpath(cwd))):
        found, fresh = {os.path.realpath(first): _text(first)}, [first]
        for _ in range(_MAX_HOPS if host.name in ("claude-code", "gemini") else 0):
            named = [
                Path(os.path.realpath(path.parent / os.path.expanduser(name)))
                for path in fresh
                for name in _IMPORT.findall(found[os.path.realpath(path)])
            ]
            fresh = [path for path in named if str(path) not in found and os.path.isfile(path)]
            found.update((str(path), _text(path)) for path in fresh)
        texts[first] = "\n".join(found.values())
    return texts


def has_block(files: dict[Path, str], project: str, cwd: str) -> bool:
    """A block in a folder above both the project and this checkout of it is another project's."""
    roots = [Path(project), checkout_of(cwd) or Path(project)]
    return any(_BLOCK.search(text) and any(map(path.is_relative_to, roots)) for path, text in files.items())
