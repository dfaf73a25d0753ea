"""The pages that the hook before a command reads. They are apart from the others, which take longer to load."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from mind_dag.stages.extract.entities import SURE
from mind_dag.stages.memory.frames import USER_SHARD
from mind_dag.stages.memory.review import is_observation
from mind_dag.stages.memory.triggers.matching import first_word
from mind_dag.stages.render.agreement import agreeing, unopposed
from mind_dag.stages.render.hook_pages.pages import Page, Stop
from mind_dag.stages.render.inert import in_full
from mind_dag.stages.render.sections import rule_line
from mind_dag.store import Snapshot
from mind_dag.store.rows import EntityRow, MemoryRow, TriggerRow, rows_of

_IN_USE = pl.col("refused").is_null() & (pl.col("mode") != "off")
_ACTIVE = (pl.col("status") == "active") & pl.col("omitted").is_null()


def _stops(snapshot: Snapshot, shard: str) -> Iterator[tuple[MemoryRow, Stop]]:
    triggers = snapshot.read("triggers", [shard], where=_IN_USE)
    if not triggers.height:
        return
    wanted = pl.col("memory_id").is_in(triggers["memory_id"].implode())
    memories = {m["memory_id"]: m for m in rows_of(snapshot.read("memories", [shard], where=wanted), MemoryRow)}
    quotes = defaultdict(list)
    said = snapshot.read("evidence", [shard], where=wanted & (pl.col("origin") == "user")).sort("ts", "facet_id")
    for identity, quote in said.select("memory_id", "quote").iter_rows():
        quotes[identity].append(in_full(quote))
    for row in rows_of(triggers.sort("memory_id", "kind", "pattern"), TriggerRow):
        memory = memories[row["memory_id"]]
        line, latest = rule_line(memory), "".join(quotes[row["memory_id"]][-1:])
        # A user-level memory's words may come from another project, or from a message.
        quote = latest if memory["project"] and latest.lower() not in line.lower() else ""
        stop = Stop(
            kind=row["kind"],
            pattern=row["pattern"],
            before=row["before"],
            branch=row["branch"],
            folder=row["folder"],
            not_in=row["not_in"],
            unless=row["unless"],
            word=first_word(row),
            id=row["memory_id"],
            line=line,
            quote=quote,
            observed=is_observation(memory),
            strict=row["mode"] == "strict",
        )
        yield memory, stop


def project_stops(snapshot: Snapshot, project: str) -> list[Stop]:
    """Without those of lines that a later decision in the notes, or a rule for all projects, overrules."""
    if not (stops := list(_stops(snapshot, project))):
        return []
    decided = snapshot.read(
        "entities", [project], where=(pl.col("type") == "decision") & (pl.col("confidence") >= SURE)
    )
    of_user = rows_of(snapshot.read("memories", [USER_SHARD], where=_ACTIVE), MemoryRow)
    memories: dict[str, MemoryRow] = {memory["memory_id"]: memory | {"omitted": None} for memory, _ in stops}
    told, _ = agreeing(
        unopposed(list(memories.values()), of_user), rows_of(decided.sort("day", "source_line", "entity_id"), EntityRow)
    )
    standing = {memory["memory_id"] for memory in told}
    return [stop for _, stop in stops if stop["id"] in standing]


def user_stops(snapshot: Snapshot, page: Page) -> list[Stop]:
    """Only of the lines that an agent may be told, and where it may be told them."""
    items = {item["id"]: item for item in page["items"]}
    return [
        stop | {"agent": item["agent"], "known_in": item["known_in"]}
        for _, stop in _stops(snapshot, USER_SHARD)
        if (item := items.get(stop["id"]))
    ]
