"""What was said, as statements: from facets, from verdicts, and from the memories of projects."""

from collections import defaultdict
from dataclasses import fields

import polars as pl
from msgspec.structs import asdict, replace

from mind_dag.settings.verdicts import NOTED
from mind_dag.sources.authorship.events import is_owners
from mind_dag.stages.extract.grounding import GIVEN, facet_id
from mind_dag.stages.kinds import DESCRIPTIVE_KINDS, OBSERVABLE_KINDS, OBSERVED, PERSONAL_KINDS, scope_of
from mind_dag.stages.memory.lines import Line
from mind_dag.stages.memory.promotion import PROMOTED
from mind_dag.stages.memory.statements import Statement
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Tables
from mind_dag.stages.timeline.cited import cited_events

_FACET_FIELDS = [each.name for each in fields(Statement) if each.name not in ("verdict", "line")]
_STATUSES = {"tell": "active", "review": "candidate", "reversed": "candidate"}


def statements_of(facets: pl.DataFrame) -> list[Statement]:
    return [Statement(*row) for row in facets.select(_FACET_FIELDS).iter_rows()]


def said_in(project: str, facets: pl.DataFrame, lines: list[Line]) -> list[Statement]:
    """The facets that a model has made lines of speak through those lines."""
    taken = {ground.facet_id for line in lines for ground in line.grounds}
    agents = dict(facets.select("thread_id", "agent").iter_rows())
    # Much that a first reading calls a decision or a fact is about one task. Only the second can tell.
    unmerged = ~pl.col("backend").is_in(["local", GIVEN]) & pl.col("facet_type").is_in(DESCRIPTIVE_KINDS)
    status = pl.when(unmerged & (pl.col("status") == "active")).then(pl.lit("candidate")).otherwise("status")
    statements = statements_of(facets.filter(~pl.col("facet_id").is_in(list(taken))).with_columns(status=status))
    for line in (line for line in lines if line.state in _STATUSES):
        for ground in line.grounds:
            agent = agents.get(ground.thread_id)
            statements.append(
                Statement(
                    **asdict(replace(ground, folder=line.folder)),
                    text=line.text,
                    facet_type=line.kind,
                    scope="workspace" if line.folder else scope_of(line.kind, agent),
                    status=_STATUSES[line.state],
                    confidence=line.worth,
                    project=project,
                    agent=agent,
                    line=line,
                )
            )
    return statements


def held_by_verdicts(run: Run, tables: Tables) -> dict[str | None, list[Statement]]:
    """Each verdict's quotes as statements, so that it holds even if no back end finds those words any more."""
    quoted = [
        (verdict, quote.event_id, quote.quote)
        for verdict in run.verdicts
        if not (verdict.memory_id.startswith(PROMOTED) or verdict.kind.startswith(NOTED) or verdict.action == "trigger")
        for quote in verdict.said
    ]
    if not quoted:
        return {}
    wanted = pl.col("event_id").is_in([event_id for _, event_id, _ in quoted])
    events = cited_events(tables, {event_id for _, event_id, _ in quoted})
    facets = tables.read("facets", columns=["facet_id", "facet_type", "folder"], where=wanted)
    kinds, folders = (dict(facets.select("facet_id", name).iter_rows()) for name in ("facet_type", "folder"))
    held = defaultdict(list)
    for verdict, event_id, quote in quoted:
        if (event := events.get(event_id)) and quote in event["text"]:
            identity = facet_id(event_id, quote)
            kind = (
                verdict.kind
                if verdict.quotes and kinds.get(identity) not in PERSONAL_KINDS
                else kinds.get(identity, verdict.kind)
            )
            project = None if kind in PERSONAL_KINDS else event["project"]
            # Both the user's words and the memory's are known, so a repeat of either is recognised.
            for text in dict.fromkeys((verdict.text, quote)):
                held[project].append(
                    Statement(
                        *(identity, event_id, quote, text, kind, scope_of(kind, None), "doubtful", 0.0),
                        *(event["ts"], event["thread_id"], project),
                        origin="user" if is_owners(event) else OBSERVED if kind in OBSERVABLE_KINDS else "agent",
                        folder=folders.get(identity),
                        verdict=verdict,
                    )
                )
    return held


def promotable(tables: Tables) -> pl.DataFrame:
    live = pl.col("project").is_not_null() & pl.col("status").is_in(["active", "candidate"])
    live &= ~pl.col("kind").is_in(DESCRIPTIVE_KINDS) & pl.col("folder").is_null()
    memories = tables.read("memories", where=live).select(
        "memory_id", "text", "status", "scope", "folder", facet_type="kind"
    )
    evidence = tables.read("evidence", where=pl.col("project").is_not_null() & (pl.col("origin") == "user"))
    return evidence.join(memories, on="memory_id").sort("memory_id", "facet_id")
