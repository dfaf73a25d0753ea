"""`memories`, with their `evidence` and the `conflicts` between them: for each project, and then for the user."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields
from datetime import timedelta
from pathlib import Path

import polars as pl

from mind_dag.core.files import digest
from mind_dag.hosts import EDIT_TOOLS, INSTRUCTION_NAMES
from mind_dag.stages.extract.analyses import PERSONAL_TYPES, scope_of
from mind_dag.stages.extract.facets import facet_id
from mind_dag.stages.memory.compare import stated_in
from mind_dag.stages.memory.instructions import all_instructions
from mind_dag.stages.memory.pairs import judge_of
from mind_dag.stages.memory.promotion import PROMOTED, user_memories
from mind_dag.stages.memory.reasons import Omission, OmissionKind, reason_columns
from mind_dag.stages.memory.statements import Statement, grouped
from mind_dag.stages.memory.synthesis import Doubt, Memory, leave_out_overlaps, memory_of, settle
from mind_dag.stages.run import Run
from mind_dag.store import Transaction
from mind_dag.store.schemas import SHARD, Row
from mind_dag.store.transaction import frame_of

_USER = "user"
_FACET_FIELDS = [each.name for each in fields(Statement) if each.name != "verdict"]
_ABOUT_THE_USER = pl.col("project").is_null() | pl.col("facet_type").is_in(PERSONAL_TYPES)
_FILE_NAME = pl.col("file").str.extract(r"([^/\\]*)$")
_RIGHT_AFTER = timedelta(minutes=5)


def build_memories(run: Run, transaction: Transaction) -> None:
    judge, instructions = judge_of(run, transaction), run.seen(all_instructions)
    held = _held_by_verdicts(run, transaction)
    compatible = {frozenset((v.text, v.target)) for v in run.verdicts if v.action == "keep_both"}
    common = sorted(map(sorted, compatible)), judge.key("", ""), transaction.versions("replies").get("pairs")
    projects = {*transaction.read("facets", columns=["project"])["project"].unique(), *held} - {None}
    stamps = {
        project: digest(
            [transaction.versions(table).get(project) for table in ("facets", "sessions", "actions")],
            held.get(project),
            instructions.get(project),
            common,
        )
        for project in map(str, projects)
    }
    stale = sorted(transaction.stale_shards("memories", stamps))
    said = _by_project(transaction.read("facets", stale, where=~_ABOUT_THE_USER))
    sessions = transaction.read("sessions", stale, where=pl.col("turn_count") > 0).sort("started_at")
    starts = dict(sessions.group_by("project").agg("started_at").iter_rows())
    written_down = _written_down(transaction, stale)
    results = []
    for project in stale:
        groups = grouped([*said[project], *held.get(project, [])], judge)
        memories = [memory_of(group, starts.get(project, [])) for group in groups]
        doubts = settle(memories, judge, compatible)
        for memory in memories:
            memory.omitted = _already_told(memory, instructions.get(project, {}), written_down)
        results.append((project, memories, leave_out_overlaps(doubts)))
    _store(transaction, results, stale)

    personal = transaction.read("facets", where=_ABOUT_THE_USER)
    statements = [Statement(*row) for row in personal.select(_FACET_FIELDS).iter_rows()] + held.get(None, [])
    stamp = digest(sorted(map(repr, statements)), _promotable_stamp(transaction), run.verdicts, common)
    if run.full or transaction.manifest.stamps.get("user_memories") != stamp:
        memories = user_memories(statements, _promotable(transaction), run.verdicts, judge)
        _store(transaction, [(None, memories, settle(memories, judge, compatible))], [_USER])
        transaction.manifest.stamps["user_memories"] = stamp


def _by_project(facets: pl.DataFrame) -> dict[str | None, list[Statement]]:
    found = defaultdict(list)
    for row in facets.select(_FACET_FIELDS).iter_rows():
        statement = Statement(*row)
        found[statement.project].append(statement)
    return found


def _held_by_verdicts(run: Run, transaction: Transaction) -> dict[str | None, list[Statement]]:
    """Each verdict's quotes as statements, so that it holds even if no back end finds those words any more."""
    quoted = [
        (verdict, quote.event_id, quote.quote)
        for verdict in run.verdicts
        if not verdict.memory_id.startswith(PROMOTED)
        for quote in verdict.said
    ]
    if not quoted:
        return {}
    wanted = pl.col("event_id").is_in([event_id for _, event_id, _ in quoted])
    events = {event["event_id"]: event for event in transaction.read("raw_events", where=wanted).iter_rows(named=True)}
    kinds = dict(transaction.read("facets", columns=["facet_id", "facet_type"], where=wanted).iter_rows())
    held = defaultdict(list)
    for verdict, event_id, quote in quoted:
        if (event := events.get(event_id)) and quote in event["text"]:
            identity = facet_id(event_id, quote)
            kind = kinds.get(identity, verdict.kind)
            project = None if kind in PERSONAL_TYPES else event["project"]
            # Both the user's words and the memory's are known, so a repeat of either is recognised.
            for text in dict.fromkeys((verdict.text, quote)):
                held[project].append(
                    Statement(
                        *(identity, event_id, quote, text, kind, scope_of(kind, None), "doubtful", 0.0),
                        *(event["ts"], event["thread_id"], project),
                        origin="user" if event["role"] == "user" else "agent",
                        verdict=verdict,
                    )
                )
    return held


def _written_down(transaction: Transaction, projects: list[str]) -> dict[str, str]:
    """Turns right after which the agent edited an instruction file, with that file's name."""
    edit = pl.col("tool").is_in(EDIT_TOOLS) & (pl.col("outcome") == "ok")
    edits = transaction.read(
        "actions",
        projects,
        columns=["thread_id", "ts", "file"],
        where=edit & _FILE_NAME.is_in(INSTRUCTION_NAMES),
    )
    if not edits.height:
        return {}
    turns = transaction.read(
        "raw_events", projects, columns=["event_id", "thread_id", "ts"], where=pl.col("role") == "user"
    )
    after = edits.sort("ts", "file").join_asof(
        turns.sort("ts", "event_id"), on="ts", by="thread_id", tolerance=_RIGHT_AFTER, check_sortedness=False
    )
    return dict(after.drop_nulls("event_id").select("event_id", _FILE_NAME).iter_rows())


def _already_told(memory: Memory, instructions: dict[Path, str], written_down: dict[str, str]) -> Omission | None:
    if memory.status not in ("active", "candidate"):
        return None
    for path, text in instructions.items():
        if stated_in(memory.text, text):
            return Omission(OmissionKind.STATED, path.name)
    written = [written_down[s.event_id] for s in memory.statements if s.event_id in written_down]
    return Omission(OmissionKind.WRITTEN, written[-1]) if written and not memory.confirmed else None


def _promotable_frame(transaction: Transaction) -> pl.DataFrame:
    live = pl.col("project").is_not_null() & pl.col("status").is_in(["active", "candidate"])
    memories = transaction.read("memories", where=live).select(
        "memory_id", "text", "status", "scope", facet_type="kind"
    )
    evidence = transaction.read("evidence", where=pl.col("project").is_not_null() & (pl.col("origin") == "user"))
    return evidence.join(memories, on="memory_id").sort("memory_id", "facet_id")


def _promotable_stamp(transaction: Transaction) -> int:
    return int(_promotable_frame(transaction).hash_rows().sum())


def _promotable(transaction: Transaction) -> list[Statement]:
    return [Statement(*row) for row in _promotable_frame(transaction).select(_FACET_FIELDS).iter_rows()]


def _store(
    transaction: Transaction, results: Iterable[tuple[str | None, list[Memory], list[Doubt]]], shards: list[str]
) -> None:
    rows: dict[str, list[Row]] = {"memories": [], "evidence": [], "conflicts": []}
    for project, memories, doubts in results:
        place = {SHARD: project or _USER, "project": project}
        for memory in (memory for memory in memories if memory.status != "doubtful"):
            best, said = memory.best, {s.facet_id: s for s in reversed(memory.statements)}.values()
            one_agent = len({s.agent for s in said}) == 1
            rows["memories"].append(
                vars(memory)
                | place
                | reason_columns(memory.note, memory.omitted)
                | {
                    "kind": best.facet_type,
                    "scope": best.scope if project or (best.scope == "agent" and one_agent) else "user",
                    "agent": best.agent if one_agent else None,
                    "origin": best.origin,
                    "confidence": round(memory.confidence, 3),
                    "first_said": min(s.ts for s in said),
                    "last_said": max(s.ts for s in said),
                }
            )
            rows["evidence"] += [vars(s) | place | {"memory_id": memory.memory_id} for s in said]
        rows["conflicts"] += [
            place
            | {"older_id": d.older.memory_id, "newer_id": d.newer.memory_id, "relation": d.relation}
            | {"older": d.older.text, "newer": d.newer.text}
            for d in doubts
        ]
    for table, content in rows.items():
        transaction.replace(table, frame_of(table, content), shards)
