"""The instruction files that each agent loads when it starts in a project, as resources."""

import os
import zlib
from collections.abc import Collection, Iterator

from mind_dag.hosts import HOSTS, INSTRUCTION_NAMES
from mind_dag.hosts.loading import Loaded, Loader
from mind_dag.hosts.record import Host
from mind_dag.stages.render.mindmark.model import Resource, quantity

LOADED, UNLOADED = "ws", "files"

_BYTES_PER_TOKEN = 4
_MAX_LISTED = 12
_WITH_RULES = [host for host in HOSTS.values() if host.instructions.rules]


def estimated(size: int) -> str:
    return "~" + quantity(size / _BYTES_PER_TOKEN)


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def shown(path: str, root: str | None) -> str:
    """From the project or the home folder where possible. `located` is the way back."""
    for prefix in ("", "~/"):
        folder = os.path.expanduser("~") if prefix else root
        if folder and path.startswith(folder.rstrip(os.sep) + os.sep):
            rest = path[len(folder) :].lstrip(os.sep).replace(os.sep, "/")
            return (prefix or "./" * rest.startswith("~")) + rest
    return path


class InstructionFiles:
    """Make a new one to look again."""

    def __init__(self) -> None:
        self._loader = Loader()

    def resources(self, root: str | None, agents: Collection[str]) -> list[Resource]:
        loaded: dict[str, Resource] = {}
        for agent in sorted(agents):
            for file, size in self._with_sizes(HOSTS[agent], root):
                name = f"{LOADED}/{shown(file.path, root)}"
                loaded[file.path] = Resource("active", name, "loaded", (), estimated(size), (), checksum(file.content))
        nearby = [root + os.sep + name for name in INSTRUCTION_NAMES] if root else []
        rules = [path for host in _WITH_RULES for path in self._loader.rules(host, root)]
        seen = {each.checksum for each in loaded.values()}  # one is often a link to another
        unloaded = [
            Resource("cold", f"{UNLOADED}/{shown(path, root)}", "available", (), estimated(len(text)))
            for path in (*nearby, *rules)
            if path not in loaded and (text := self._loader.content(path)) and checksum(text) not in seen
        ]
        return [*_capped(list(loaded.values()), LOADED), *_capped(unloaded, UNLOADED)]

    def _with_sizes(self, host: Host, root: str | None) -> Iterator[tuple[Loaded, int]]:
        auto_memory, limits = self._loader.auto_memory(host, root), host.instructions.auto_memory
        for file in self._loader.loaded(host, root, [auto_memory] if auto_memory else []):
            if limits and file.path == auto_memory:
                yield file, min(len(b"".join(file.content.splitlines(True)[: limits.max_lines])), limits.max_bytes)
            else:
                yield file, len(file.content)


def _capped(files: list[Resource], group: str) -> list[Resource]:
    if len(files) <= _MAX_LISTED:
        return files
    rest = Resource(files[0].region, group, files[0].status, (f"{len(files) - _MAX_LISTED} further files",))
    return [rest, *files[:_MAX_LISTED]]
