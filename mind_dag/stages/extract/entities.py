"""`entities` and `project_state`, from notes, code comments and commits."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from mind_dag.core.files import digest, is_garbled
from mind_dag.settings.config import Parser
from mind_dag.settings.verdicts import NOTED, Verdict
from mind_dag.sources.abandoned import ABANDONED
from mind_dag.stages.extract.sensitive import may_hold_a_credential
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Frames, Plan, Tables, by_shard
from mind_dag.store.schemas import SHARD, Row
from mind_dag.store.transaction import frame_of, row_sums

# Below this an entity is a guess from prose: it can be queried, but no agent is told it.
SURE = 0.5
# A title that the parser had to cut may have lost its exception.
TELLABLE = (pl.col("confidence") >= SURE) & ~pl.col("title").str.ends_with("…")
# For one that may hold a secret.
_UNTOLD = 0.4
# It can still be looked up, and is told nowhere.
_FORGOTTEN = {"status": "forgotten", "confidence": 0.0}
_WRITTEN = pl.col("source").is_in(["notes", "comments", "git"]) & ~pl.col("kind").str.starts_with(ABANDONED)


def build_note_checksums(run: Run, tables: Tables) -> Plan:
    """Most changes are turns, and must not cost the parsing of every commit."""

    def build(shards: list[str]) -> Frames:
        sums = row_sums(tables.read("raw_events", shards, where=_WRITTEN))
        return {"note_checksums": frame_of("note_checksums", ({SHARD: s, "checksum": sums[s]} for s in sorted(sums)))}

    return by_shard(tables, ["raw_events"], build)


def build_entities(run: Run, tables: Tables) -> Plan:
    def build(shards: list[str]) -> Frames:
        entities: list[Row] = []
        states: list[Row] = []
        written = tables.read("raw_events", shards, where=_WRITTEN).sort("ts", "event_id")
        for (project,), events in written.group_by(SHARD, maintain_order=True):
            found = _entities(events, run.config_for(str(project)).parser, states)
            entities += (row | _FORGOTTEN if any(is_about(v, row) for v in forgotten) else row for row in found)
        return {"entities": frame_of("entities", entities), "project_state": frame_of("project_state", states)}

    forgotten = [verdict for verdict in run.verdicts if verdict.kind.startswith(NOTED)]
    checksums = tables.versions("note_checksums")
    basis = {
        shard: (checksum, run.config_for(shard).parser, run.zone, forgotten) for shard, checksum in checksums.items()
    }
    return Plan(basis, build, tables.shard_sizes("raw_events"))


def is_about(verdict: Verdict, entity: Mapping[str, Any]) -> bool:
    """By its title, since an entity's id changes when its line moves or its commit is rebased."""
    if verdict.kind != NOTED + entity["type"] or verdict.text.casefold() != " ".join(
        entity["title"].casefold().split()
    ):
        return False
    # A problem or a step that is noted again later is a new one.
    if entity["type"] in ("issue", "next") and entity["day"] and entity["day"] > verdict.at.astimezone().date():
        return False
    return verdict.project == entity["project"] or any(quote.event_id == entity["event_id"] for quote in verdict.quotes)


def _entities(events: pl.DataFrame, parser: Parser, states: list[Row]) -> Iterator[Row]:
    from mind_dag.sources.notes_grammar import Entity, close, parse_comment, parse_commit, parse_notes

    found: list[tuple[Entity, Row]] = []
    fixes = []
    for event in events.iter_rows(named=True):
        if event["source"] == "notes":
            notes = parse_notes(event["text"])
            found += [(entity, event) for entity in notes.entities]
            stack = ", ".join(notes.state.stack) or None
            state = {"goal": notes.state.goal, "stack": stack, "blocked": notes.state.blocked}
            states.append(event | {k: None if v and may_hold_a_credential(v) else v for k, v in state.items()})
        elif event["source"] == "git":
            in_commit, fixed = parse_commit(event["text"], event["ts"].astimezone().date())
            # Another author's commit can fix what the owner noted, but what it says is not the owner's word.
            found += [(entity, event) for entity in in_commit if event["kind"] != "team_commit"]
            fixes += fixed
        elif comment := parse_comment(event["text"], event["position"]):
            found.append((comment, event))
    least = parser.confidence_threshold if parser.include_low_confidence else max(parser.confidence_threshold, SURE)
    for entity, (_, event) in zip(close([entity for entity, _ in found], fixes), found, strict=True):
        if entity.confidence >= least and not is_garbled(f"{entity.title}{entity.reasoning}{entity.alternatives}"):
            doubtful = may_hold_a_credential(f"{entity.title} {entity.reasoning or ''} {' '.join(entity.alternatives)}")
            yield event | {
                "entity_id": digest(event["event_id"], entity.line, entity.type, entity.title),
                "type": entity.type,
                "title": entity.title,
                "reasoning": entity.reasoning,
                "alternatives": "; ".join(entity.alternatives) or None,
                "status": entity.status,
                "confidence": min(entity.confidence, _UNTOLD) if doubtful else entity.confidence,
                "pinned": entity.pinned,
                "day": entity.day,
                "file": event["source_id"].rpartition(":")[0] if event["source"] == "comments" else None,
                "source_line": entity.line,
            }
