"""The instruction files that each agent loads when it starts in a project, as resources."""

import os
import re
import stat
import zlib
from collections.abc import Collection, Iterator
from functools import cache

from mind_dag.stages.render.mindmark.model import Resource, quantity
from mind_dag.stages.render.mindmark.pressure import claude_folder

LOADED, UNLOADED = "ws", "files"

_BYTES_PER_TOKEN = 4
_MAX_BYTES = 4 << 20
_MAX_HOPS = 4
_MAX_LISTED = 12
_AUTO_MEMORY_LINES, _AUTO_MEMORY_BYTES = 200, 25_000
_CLAUDE_FILES = ("CLAUDE.md", os.path.join(".claude", "CLAUDE.md"), "CLAUDE.local.md")


def estimated(size: int) -> str:
    return "~" + quantity(size / _BYTES_PER_TOKEN)


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def content_of(path: str) -> bytes | None:
    """None for what an agent would not load either: no regular file, unreadable, or too large."""
    try:
        # Most are not there, and `access` says so without the cost of an exception.
        if (
            os.access(path, os.R_OK)
            and stat.S_ISREG((status := os.stat(path)).st_mode)
            and status.st_size <= _MAX_BYTES
        ):
            with open(path, "rb", buffering=0) as file:
                return file.read()
    except (OSError, ValueError):
        pass
    return None


def shown(path: str, root: str | None) -> str:
    """From the project or the home folder where possible. `located` is the way back."""
    for prefix in ("", "~/"):
        folder = os.path.expanduser("~") if prefix else root
        if folder and path.startswith(folder.rstrip(os.sep) + os.sep):
            rest = path[len(folder) :].lstrip(os.sep).replace(os.sep, "/")
            return (prefix or "./" * rest.startswith("~")) + rest
    return path


def located(name: str, root: str) -> str:
    return os.path.normpath(os.path.join(root, os.path.expanduser(name) if name.startswith("~/") else name))


class InstructionFiles:
    """Every run asks about every project, so what they share is read once. Make a new one to look again."""

    def __init__(self) -> None:
        self._claude = claude_folder()
        self._user_file = os.path.join(self._claude, "CLAUDE.md")
        self._content = cache(content_of)
        self._rules = cache(_rules_in)
        self._claude_files = cache(self._claude_files_down_to)

    def resources(self, root: str | None, agents: Collection[str]) -> list[Resource]:
        slug = re.sub("[^A-Za-z0-9]", "-", root or "")
        auto_memory = os.sep.join((self._claude, "projects", slug, "memory", "MEMORY.md"))
        loaded: dict[str, Resource] = {}
        for agent in sorted(agents):
            starts = self._starts(root, agent) + [auto_memory] * (agent == "claude-code")
            for path, content in self._with_imports(starts, follow=agent != "codex"):
                size = len(content)
                if path == auto_memory:
                    size = min(len(b"".join(content.splitlines(True)[:_AUTO_MEMORY_LINES])), _AUTO_MEMORY_BYTES)
                name = f"{LOADED}/{shown(path, root)}"
                loaded[path] = Resource("active", name, "loaded", (), estimated(size), (), checksum(content))
        nearby = [root + os.sep + name for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md")] if root else []
        seen = {each.checksum for each in loaded.values()}  # one is often a link to another
        unloaded = [
            Resource("cold", f"{UNLOADED}/{shown(path, root)}", "available", (), estimated(len(text)))
            for path in (*nearby, *self._project_rules(root))
            if path not in loaded and (text := self._content(path)) and checksum(text) not in seen
        ]
        return [*_capped(list(loaded.values()), LOADED), *_capped(unloaded, UNLOADED)]

    def _project_rules(self, root: str | None) -> list[str]:
        return self._rules(f"{root}{os.sep}.claude") if root else []

    def _claude_files_down_to(self, folder: str) -> list[str]:
        above = self._claude_files(parent) if (parent := os.path.dirname(folder)) != folder else []
        here = (folder.rstrip(os.sep) + os.sep + name for name in _CLAUDE_FILES)
        return above + [path for path in here if path != self._user_file and self._content(path) is not None]

    def _starts(self, root: str | None, agent: str) -> list[str]:
        if agent == "codex":
            folders = [os.path.expanduser(os.environ.get("CODEX_HOME") or os.path.join("~", ".codex")), root]
            choices = [[os.path.join(at, name) for name in ("AGENTS.override.md", "AGENTS.md")] for at in folders if at]
            return [override if self._content(override) else plain for override, plain in choices]
        if agent == "gemini":
            folders = [os.path.expanduser(os.path.join("~", ".gemini")), root]
            return [os.path.join(folder, "GEMINI.md") for folder in folders if folder]
        own = (self._claude_files(root) or [os.path.join(root, "AGENTS.md")]) if root else []
        rules = self._rules(self._claude) + self._project_rules(root)
        return [self._user_file, *own, *(path for path in rules if not _is_scoped(self._content(path) or b""))]

    def _with_imports(self, paths: list[str], follow: bool) -> Iterator[tuple[str, bytes]]:
        seen = set()
        for _ in range(_MAX_HOPS + 1):
            imported = []
            for path in paths:
                if path not in seen and (content := self._content(path)):
                    seen.add(path)
                    yield path, content
                    imported += [located(name, os.path.dirname(path)) for name in _imports(content) if follow]
            paths = imported


def _rules_in(folder: str) -> list[str]:
    if not os.access(rules := f"{folder}{os.sep}rules", os.R_OK):
        return []
    return sorted(os.path.join(at, name) for at, _, names in os.walk(rules) for name in names if name.endswith(".md"))


def _is_scoped(rule: bytes) -> bool:
    """A rule with `paths:` in its front matter is loaded only when such a file is read."""
    return rule.removeprefix(b"\xef\xbb\xbf").startswith(b"---") and b"\npaths:" in rule.partition(b"\n---")[0]


def _imports(content: bytes) -> list[str]:
    if b"@" not in content:
        return []
    prose = re.sub(r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|<!--.*?(?:-->|\Z)", " ", content.decode("utf-8-sig", "replace"))
    return [name.rstrip(".") for name in re.findall(r"(?<!\S)@([\w.~/-]+)", prose)]


def _capped(files: list[Resource], group: str) -> list[Resource]:
    if len(files) <= _MAX_LISTED:
        return files
    rest = Resource(files[0].region, group, files[0].status, (f"{len(files) - _MAX_LISTED} further files",))
    return [rest, *files[:_MAX_LISTED]]
