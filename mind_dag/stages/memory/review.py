"""Looking memories up and passing verdicts on them: what the CLI, MCP and the notebooks all call."""

import polars as pl

from mind_dag.core.errors import MindError
from mind_dag.settings.verdicts import Action, Quote, Verdict, add_verdicts, new_verdict
from mind_dag.stages.memory.promotion import PROMOTED
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD, Row

_SHORTEST_ID = 4


def in_scope(project: str | None) -> pl.Expr:
    """A project sees its own rows and the user's; None sees all."""
    return pl.lit(True) if project is None else (pl.col("project") == project) | pl.col("project").is_null()


def list_memories(snapshot: Snapshot, project: str | None, statuses: tuple[str, ...] = ()) -> list[Row]:
    memories = snapshot.read("memories", where=in_scope(project)).drop(SHARD)
    if statuses:
        memories = memories.filter(pl.col("status").is_in(statuses))
    by_status = pl.col("status").cast(pl.Enum(["active", "candidate", "superseded", "forgotten"]))
    return memories.sort(by_status, "project", -pl.col("confidence"), "memory_id").to_dicts()


def review_queue(snapshot: Snapshot, project: str | None) -> list[Row]:
    """Best first, each with the memory that it may contradict or repeat as `rival`."""
    doubts = snapshot.read("conflicts", where=pl.col("relation") != "alike").sort("relation", "older_id")
    rivals = {doubt["newer_id"]: doubt for doubt in reversed(doubts.to_dicts())}
    memories = list_memories(snapshot, project, ("active", "candidate"))
    active = {memory["memory_id"] for memory in memories if memory["status"] == "active"}
    queue = []
    for memory in memories:
        rival = rivals.get(memory["memory_id"])
        rival = rival if rival and rival["older_id"] in active else None
        # A candidate that several projects share is reviewed once in each of them.
        echo = memory["memory_id"].startswith(PROMOTED) and memory["status"] == "candidate"
        if (memory["status"] == "candidate" and not memory["omitted"] and not echo) or (rival and not echo):
            queue.append(memory | {"rival": rival})
    return sorted(queue, key=lambda m: (m["status"] == "active", not m["rival"], -m["confidence"], m["memory_id"]))


def find_memory(run: Run, shown_id: str) -> Row | None:
    """The memory that an id, or the start of one, stands for today. Merges and new back ends do not break ids."""
    snapshot, bare = run.store.snapshot(), shown_id.removeprefix(PROMOTED)
    if len(bare) < _SHORTEST_ID:
        raise MindError(f"{shown_id!r} is too short to be an id; see `mind memories`")
    memories, evidence = snapshot.read("memories").drop(SHARD), snapshot.read("evidence")
    quoted = [quote.event_id for v in run.verdicts if v.memory_id == shown_id for quote in v.quotes]
    same_level = pl.col("memory_id").str.starts_with(PROMOTED) == shown_id.startswith(PROMOTED)
    for table, fits in (
        (memories, pl.col("memory_id").str.starts_with(shown_id)),
        (evidence, pl.col("facet_id").str.starts_with(bare) & same_level),
        (evidence, pl.col("facet_id").str.starts_with(bare)),
        (evidence, pl.col("event_id").is_in(quoted) & same_level),
        (evidence, pl.col("event_id").str.starts_with(bare[:8]) & same_level),
    ):
        ids = table.filter(fits)["memory_id"].unique().sort()
        if len(ids) > 1:
            raise MindError(f"{shown_id} could be any of {', '.join(ids.head(6))}")
        if len(ids):
            return memories.filter(pl.col("memory_id") == ids[0]).row(0, named=True)
    return None


def require_memory(run: Run, shown_id: str) -> Row:
    if memory := find_memory(run, shown_id):
        return memory
    raise MindError(f"no memory has the id {shown_id}; see `mind memories`")


def evidence_for(snapshot: Snapshot, memory_id: str) -> list[Row]:
    """Each quote with the event that it is in, oldest first."""
    quotes = snapshot.read("evidence", columns=["event_id", "quote"], where=pl.col("memory_id") == memory_id)
    events = snapshot.read("raw_events", where=pl.col("event_id").is_in(quotes["event_id"].implode()))
    return quotes.join(events, on="event_id").drop(SHARD).sort("ts", "event_id").to_dicts()


def copies_in_projects(snapshot: Snapshot, memory: Row) -> list[Row]:
    """The active memories that a user-level one was promoted from."""
    evidence = snapshot.read("evidence", columns=["memory_id", "facet_id"])
    shared = evidence.join(evidence.filter(memory_id=memory["memory_id"]), on="facet_id", how="semi")
    copies = snapshot.read("memories", where=pl.col("project").is_not_null() & (pl.col("status") == "active"))
    return [] if memory["project"] else copies.join(shared, on="memory_id", how="semi").sort("project").to_dicts()


def verdict_on(
    snapshot: Snapshot, memory: Row, action: Action, text: str | None = None, *, target: str = "", via: str = ""
) -> Verdict:
    quotes = snapshot.read("evidence", where=pl.col("memory_id") == memory["memory_id"]).sort("ts", "facet_id")
    return new_verdict(
        action,
        memory["text"] if text is None else text,
        kind=memory["kind"],
        quotes=[Quote(*row) for row in quotes.select("event_id", "quote").iter_rows()],
        memory_id=memory["memory_id"],
        project=memory["project"],
        target=target,
        via=via,
    )


def decide(run: Run, memory: Row, action: Action, text: str | None = None, *, target: str = "", via: str = "") -> None:
    add_verdicts(run.home, [verdict_on(run.store.snapshot(), memory, action, text, target=target, via=via)])


def undo_last(run: Run, shown_id: str | None = None) -> Verdict:
    """Take back the latest verdict, or the latest on one memory."""
    verdicts = run.verdicts
    if shown_id:
        events = {
            row["event_id"] for row in evidence_for(run.store.snapshot(), require_memory(run, shown_id)["memory_id"])
        }
        verdicts = [verdict for verdict in verdicts if any(quote.event_id in events for quote in verdict.said)]
    if not verdicts:
        raise MindError("there is no verdict to undo")
    add_verdicts(run.home, [new_verdict("undo", target=verdicts[-1].id)])
    return verdicts[-1]


def find_words(snapshot: Snapshot, shown_id: str) -> tuple[Row, str] | None:
    """For an id that is no memory's: the stored event behind it, and the words in question."""
    bare = shown_id.removeprefix(PROMOTED)
    entities = snapshot.read("entities", where=pl.col("entity_id").str.starts_with(bare)).sort("entity_id").to_dicts()
    start = entities[0]["event_id"] if entities else bare if len(bare) > 12 else bare[:8]
    records = snapshot.read("records", where=pl.col("event_id").str.starts_with(start) & (pl.col("text") != ""))
    if not records.height:
        return None
    event = records.sort("rank", "path").row(0, named=True)
    if entities and event["source"] == "notes":
        line = entities[0]["source_line"]
        return event | {"position": line}, event["text"].split("\n")[line - 1]
    return event, event["text"][:2000]
