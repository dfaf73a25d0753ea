"""Paths of another machine, as they are here."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath

from mind_dag.core.errors import MindError
from mind_dag.core.repositories import absolute, normal, within


def parse_maps(maps: Sequence[str]) -> dict[str, str]:
    pairs = {}
    for given in maps:
        old, _, new = given.partition("=")
        if not (new and (PureWindowsPath(old).root or old.startswith("~"))):
            raise MindError(f"--map {given}: expected OLD=NEW, where OLD is a full path on the other machine")
        pairs[old] = absolute(new)
    return pairs


class Remapper:
    def __init__(self, old_home: str, maps: dict[str, str]) -> None:
        pairs = {normal(old_home): absolute(Path.home())}
        pairs |= {normal(old_home + old[1:] if old.startswith("~") else old): new for old, new in maps.items()}
        # The most specific folder wins.
        self._pairs = sorted(pairs.items(), key=lambda pair: -len(pair[0]))
        self.path = lru_cache(maxsize=100_000)(self._path)

    def _path(self, path: str) -> str:
        for old, new in self._pairs:
            if (rest := within(path, old)) is not None:
                if normal(new) == old:
                    return path
                return os.path.join(new, *filter(None, rest.split("/")))
        return path

    def optional(self, path: str | None) -> str | None:
        return path and self.path(path)
