"""Lines: a project's findings as a model merged, ranked and worded them. Each is a row of `replies`."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec
import polars as pl
from msgspec import Meta, Struct
from msgspec.structs import replace

from mind_dag.stages.extract.replies import ReplyShards
from mind_dag.stages.kinds import OBSERVED
from mind_dag.stages.tables import LINE_SHARDS
from mind_dag.stages.timeline.cited import cited_events
from mind_dag.store import Snapshot

# `hold` is not shown, and waits to see whether it comes up again.
State = Literal["tell", "review", "hold", "reversed"]
_Time = Annotated[datetime, Meta(tz=True)]


class Ground(Struct, frozen=True, omit_defaults=True):
    """A facet that a line rests on. It is copied, so that the line stands when a new prompt quotes other words."""

    facet_id: str
    event_id: str
    quote: str
    thread_id: str
    ts: _Time
    origin: str
    folder: str | None = None


class Trigger(Struct, frozen=True, omit_defaults=True):
    """What an agent does when it breaks a line. It is data, and only ever matched."""

    # The first words of commands that must not be run, and patterns of files that must not be edited.
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    # A command that must have run since the last edit, before any of these.
    run: str = ""
    before: tuple[Literal["commit", "push", "pr"], ...] = ()


class Line(Struct, frozen=True, omit_defaults=True):
    kind: str
    text: str
    state: State
    # What being told it would save, from 0 to 1.
    worth: float
    grounds: Annotated[tuple[Ground, ...], Meta(min_length=1)]
    # It may not be told unasked, whatever a model says.
    needs_review: bool = False
    # It only takes something back.
    withdrawal: bool = False
    reversed_by: Ground | None = None
    # As the model proposed it.
    trigger: Trigger | None = None
    # The back end and prompt that settled it. A finding that none has seen yet has none.
    version: str = ""
    at: _Time = datetime.min.replace(tzinfo=UTC)

    @property
    def observed(self) -> bool:
        return all(ground.origin == OBSERVED for ground in self.grounds)

    @property
    def folder(self) -> str | None:
        """Where it holds. One that was also said of the whole project holds everywhere."""
        folders = {ground.folder for ground in self.grounds if ground.origin == "user"}
        return folders.pop() if len(folders) == 1 else None

    @property
    def last(self) -> Ground:
        """The owner's latest word on it, if they have had one."""
        return max(self.grounds, key=lambda ground: (ground.origin == "user", ground.ts))


_decode = msgspec.json.Decoder(Line).decode


def stored_lines(snapshot: Snapshot, projects: list[str]) -> dict[str, list[Line]]:
    """Each project's, oldest first, without those whose evidence is no longer all there."""
    rows = snapshot.read("replies", ReplyShards(snapshot, LINE_SHARDS).about(projects)).sort("key", "reply")
    lines = sorted(map(_decode, rows["reply"]), key=lambda line: line.at)
    events = cited_events(snapshot, {ground.event_id for line in lines for ground in line.grounds}, projects)
    by_project = defaultdict(list)
    for line in lines:
        if all(g.event_id in events and g.quote in events[g.event_id]["text"] for g in line.grounds):
            by_project[events[line.grounds[0].event_id]["shard"]].append(line)
    return by_project


def current_lines(stored: list[Line]) -> list[Line]:
    """A line gives way to any later one that rests on one of its facets."""
    taken: set[str] = set()
    current = []
    for line in reversed(stored):
        own = {ground.facet_id for ground in line.grounds}
        if taken.isdisjoint(own):
            current.append(line)
        taken |= own
    return current[::-1]


def still_found(lines: list[Line], facets: pl.DataFrame, read: set[str]) -> list[Line]:
    """A line waits for review once its conversations are read anew and merged, and nothing cites its words."""
    taken = [ground.facet_id for line in lines for ground in line.grounds]
    cited = set(facets["event_id"])
    unmerged = facets.filter(~pl.col("facet_id").is_in(taken), pl.col("backend") != "local")
    settled = read.difference(unmerged["thread_id"])
    return [
        replace(line, state="review")
        if line.state == "tell" and all(g.thread_id in settled and g.event_id not in cited for g in line.grounds)
        else line
        for line in lines
    ]


def all_facets(snapshot: Snapshot, shards: list[str] | None, where: pl.Expr) -> pl.DataFrame:
    return pl.concat([snapshot.read(table, shards, where=where) for table in ("facets", "action_facets")])
