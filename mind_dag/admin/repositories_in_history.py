"""Which repositories the agents' history is about. Nothing is stored."""

import os
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from mind_dag.core.repositories import repository_of
from mind_dag.sources.items import Event
from mind_dag.sources.kinds import KINDS, Kind
from mind_dag.sources.reading import Reading
from mind_dag.stages.ingest.discovery import files_in

# A transcript names its folder at once; a database holds many conversations, and is sampled.
_TRANSCRIPT_EVENTS, _DATABASE_EVENTS = 3, 20_000


def repositories_in_history() -> list[tuple[str, int]]:
    """Those that still exist, each with its number of conversations, busiest first."""
    repository = cache(repository_of)
    conversations = {
        (root, event.thread_id)
        for kind in KINDS.values()
        for home in kind.homes()
        for file in files_in(kind, home)
        for event in _first_events(kind, Path(file.path))
        if event.cwd and (root := repository(event.cwd))
    }
    counts = Counter(root for root, _ in conversations if os.path.isdir(root) and Path(root) != Path.home().resolve())
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))


def _first_events(kind: Kind, path: Path) -> Iterator[Event]:
    limit = _DATABASE_EVENTS if kind.companions(str(path)) else _TRANSCRIPT_EVENTS
    try:
        yield from islice((item for item in kind.read(Reading(path)) if isinstance(item, Event)), limit)
    except Exception:  # the index reports a bad file, if it belongs to a project that is chosen
        return
