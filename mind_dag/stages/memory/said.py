"""What was said, as statements: from facets, from verdicts, and from the memories of projects."""

from collections import defaultdict
from dataclasses import fields

import polars as pl

from mind_dag.stages.extract.facets import facet_id
from mind_dag.stages.kinds import PERSONAL_KINDS, scope_of
from mind_dag.stages.memory.promotion import PROMOTED
from mind_dag.stages.memory.statements import Statement
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Tables

_FACET_FIELDS = [each.name for each in fields(Statement) if each.name != "verdict"]


def statements_of(facets: pl.DataFrame) -> list[Statement]:
    return [Statement(*row) for row in facets.select(_FACET_FIELDS).iter_rows()]


def held_by_verdicts(run: Run, tables: Tables) -> dict[str | None, list[Statement]]:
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
    events = {event["event_id"]: event for event in tables.read("raw_events", where=wanted).iter_rows(named=True)}
    kinds = dict(tables.read("facets", columns=["facet_id", "facet_type"], where=wanted).iter_rows())
    held = defaultdict(list)
    for verdict, event_id, quote in quoted:
        if (event := events.get(event_id)) and quote in event["text"]:
            identity = facet_id(event_id, quote)
            kind = kinds.get(identity, verdict.kind)
            project = None if kind in PERSONAL_KINDS else event["project"]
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


def promotable(tables: Tables) -> pl.DataFrame:
    live = pl.col("project").is_not_null() & pl.col("status").is_in(["active", "candidate"])
    memories = tables.read("memories", where=live).select("memory_id", "text", "status", "scope", facet_type="kind")
    evidence = tables.read("evidence", where=pl.col("project").is_not_null() & (pl.col("origin") == "user"))
    return evidence.join(memories, on="memory_id").sort("memory_id", "facet_id")
