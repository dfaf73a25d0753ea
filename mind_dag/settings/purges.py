"""`MIND_HOME/purges/`: one file for each purge, with ids and salted hashes and never the text. Primary data."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from mind_dag.core.errors import MindError
from mind_dag.core.files import write_atomic
from mind_dag.core.home import PURGES_FOLDER, UNFINISHED_PURGE_FILE
from mind_dag.core.nested import MALFORMED
from mind_dag.settings.phrases import Finder, Hash, Phrase, folded, salted
from mind_dag.settings.registry import upwards

_NAME = re.compile(r"[0-9a-f]{16}\.json")
_NOT_LETTERS = re.compile(r"[\W_]+")
# Tools that copy a conversation round its times, or write them in another zone. Short texts repeat by chance.
_DISTINCT_LETTERS, _SECONDS_IF_DISTINCT, _SECONDS_IF_SHORT = 20, 36 * 3600, 120


class Purge(Struct, omit_defaults=True, forbid_unknown_fields=True):
    # Random, and the salt of every hash below.
    id: Hash
    at: Annotated[datetime, Meta(tz=True)]
    events: set[str] = set()
    actions: set[str] = set()
    phrases: set[Phrase] = set()
    threads: set[str] = set()
    # Files, folders or kinds of source: whatever they held up to `at`.
    sources: set[str] = set()
    # Threads whose second-hand copies go, which would otherwise take the place of what was removed.
    second_hand: set[str] = msgspec.field(default_factory=set, name="retold")  # its key in files and archives
    # For the letters of each message, its source and second: they find a copy that has another id.
    copies: dict[str, list[tuple[str, int]]] = {}
    # The rules that had been drawn from it.
    wordings: set[str] = set()


def letters_of(text: str) -> str:
    return _NOT_LETTERS.sub("", text.casefold())


def purge_ids(home: Path) -> list[str]:
    try:
        return sorted(name.removesuffix(".json") for name in os.listdir(home / PURGES_FOLDER) if _NAME.fullmatch(name))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise MindError(f"{home / PURGES_FOLDER}: cannot read: {error.strerror}") from error


def read_purges(home: Path) -> list[Purge]:
    purges = []
    for path in (home / PURGES_FOLDER / f"{name}.json" for name in purge_ids(home)):
        try:
            purges.append(msgspec.json.decode(path.read_bytes(), type=Purge))
        except (OSError, *MALFORMED) as error:
            raise MindError(
                f"{path}: cannot read this purge ({getattr(error, 'strerror', error)}), and without it purged text "
                "could return. Copy it back from a backup, or delete it and purge again."
            ) from error
    return purges


def unfinished_marker(home: Path) -> Path:
    """It exists from before a purge is recorded until the last trace is gone."""
    return home / UNFINISHED_PURGE_FILE


def add_purge(home: Path, purge: Purge) -> None:
    """Callers hold the writer lock."""
    write_atomic(unfinished_marker(home), b"")
    write_atomic(home / PURGES_FOLDER / f"{purge.id}.json", msgspec.json.encode(purge, order="deterministic"))


class Purged:
    """Recognises what some purges removed, however it arrives."""

    def __init__(self, purges: Iterable[Purge]) -> None:
        self.purges = list(purges)
        # Callers add the events that they find by other means, so that what rests on those goes too.
        self.events = {event for purge in self.purges for event in purge.events}
        self.actions = {action for purge in self.purges for action in purge.actions}
        self.finder = Finder((purge.id, phrase) for purge in self.purges for phrase in purge.phrases)
        self.has_thread, self.source_until = cache(self._has_thread), cache(self._source_until)

    def __bool__(self) -> bool:
        return bool(self.purges)

    def has_phrase(self, *texts: str | None) -> bool:
        return bool(self.finder.among(texts))

    def has_wording(self, text: str) -> bool:
        return any(salted(purge.id, folded(text)) in purge.wordings for purge in self.purges)

    def _has_thread(self, thread: str, second_hand: bool = False) -> bool:
        hashes = ((salted(purge.id, thread), purge) for purge in self.purges)
        return any(name in purge.threads or (second_hand and name in purge.second_hand) for name, purge in hashes)

    def _source_until(self, kind: str, path: str) -> datetime | None:
        names = (kind, *upwards(path))
        return max(
            (p.at for p in self.purges if p.sources and any(salted(p.id, name) in p.sources for name in names)),
            default=None,
        )

    def said(self, letters: str) -> Iterator[tuple[str, int]]:
        """The source and second of each purged message with these letters."""
        for purge in self.purges:
            yield from purge.copies.get(salted(purge.id, letters), ())

    def is_copy(self, row: Mapping[str, Any]) -> bool:
        letters, second = letters_of(row["text"] or ""), int(row["ts"].timestamp())
        apart = _SECONDS_IF_DISTINCT if len(letters) >= _DISTINCT_LETTERS else _SECONDS_IF_SHORT
        # Within one source, the same words at another time were said again.
        return any(
            abs(second - when) <= (0 if source == row["source"] else apart) for source, when in self.said(letters)
        )
