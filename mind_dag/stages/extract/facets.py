"""`facets` and `analysis_runs`. What a model has read gets its findings, and the rest the local judge's."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

import msgspec
import polars as pl

from mind_dag.core.files import digest
from mind_dag.stages.extract import local, mining, replies, withdrawals
from mind_dag.stages.extract.chunks import TypedTurn, chunk_of, kinds_for, typed_turns
from mind_dag.stages.extract.claims import Cite, Claim
from mind_dag.stages.extract.grounding import GIVEN, facet_id, facets_of
from mind_dag.stages.extract.judgements import local_judgements, local_version
from mind_dag.stages.extract.places import Places
from mind_dag.stages.extract.standing import Standing, standing_replies
from mind_dag.stages.extract.turns import Judgement, Turn
from mind_dag.stages.kinds import PERSONAL_KINDS
from mind_dag.stages.run import Run
from mind_dag.stages.tables import SEGMENT_SHARDS, TURNS_SHARD, Frames, Plan, Tables, by_shard
from mind_dag.stages.timeline.cited import ACTION, cited_events
from mind_dag.store.rows import ChunkRunRow, EventRow, FacetRow, rows_of
from mind_dag.store.schemas import SHARD
from mind_dag.store.transaction import frame_of

_decode = msgspec.json.Decoder(Judgement).decode
_STRENGTH = {"doubtful": 0, "candidate": 1, "active": 2}
_WORST_FIRST = ("failed", "waiting", "done")


def build_facets(run: Run, tables: Tables) -> Plan:
    version, failures, filed = (
        replies.model_version(run),
        replies.failures(tables),
        replies.ReplyShards(tables, SEGMENT_SHARDS),
    )
    named = tables.read("threads", columns=["thread_id", "agent"]).drop_nulls().sort("thread_id")
    agents: dict[str, str] = dict(named.iter_rows())
    asked = (version, tables.versions("replies").get(TURNS_SHARD), failures) if version else None
    settings = digest(local_version(run.config.extract), asked, agents, run.zone)

    def build(shards: list[str]) -> Frames:
        turns = typed_turns(tables, shards)
        judgements, ids = local_judgements(run, tables, shards, turns), [turn["event_id"] for turn in turns]
        read = standing_replies(tables, filed.about(shards), ids, version) if version else Standing({}, [])
        claims = [(claim, GIVEN) for claim in _given(tables, shards)]
        claims += [(claim, read.versions[claim.cites[-1].event_id].rpartition("@")[0]) for claim in read.claims]
        judged = [(turn, _decode(each).findings) for turn, each in zip(turns, judgements["judgement"], strict=True)]
        claims += [(c, "local") for c in withdrawals.claims_in(judged) if c.cites[0].event_id not in read.versions]
        if not read.versions.keys() >= set(ids):
            mined = mining.mine(run, tables, shards)
            claims += [(c, "local") for c in mined if not any(cite.event_id in read.versions for cite in c.cites)]
        events = cited_events(tables, {cite.event_id for claim, _ in claims for cite in claim.cites}, shards)
        places = cache(partial(Places, tables))
        facets = _distinct(
            facet for claim, backend in claims for facet in facets_of(claim, events, agents, backend, places)
        )
        return {
            "facets": frame_of("facets", (f for f in facets if events[f["event_id"]]["kind"] != ACTION)),
            "action_facets": frame_of("action_facets", (f for f in facets if events[f["event_id"]]["kind"] == ACTION)),
            "chunk_runs": frame_of("chunk_runs", _runs(turns, read, version, failures)),
            "judgements": judgements,
        }

    return by_shard(
        tables, ["raw_events", "actions"], build, lambda shard: (settings, version and filed.version(shard))
    )


def build_analysis_runs(run: Run, tables: Tables) -> Frames:
    """A day's messages lie in several shards, so a chunk's rows are brought together here."""
    worst_first = pl.col("status").cast(pl.Enum(_WORST_FIRST))
    every_run = tables.read("chunk_runs").drop(SHARD).sort("chunk_id", "analysis", worst_first, "error")
    return {"analysis_runs": every_run.unique(["chunk_id", "analysis"], keep="first", maintain_order=True)}


def _distinct(facets: Iterable[FacetRow]) -> list[FacetRow]:
    """Two findings may rest on the same words, as when one "yes" accepts two proposals."""
    by_id: dict[str, FacetRow] = {}
    for facet in facets:
        first = by_id.setdefault(facet["facet_id"], facet)
        if first["text"] == facet["text"] and _STRENGTH.get(first["status"], 3) < _STRENGTH.get(facet["status"], 0):
            # A miner sees what a turn alone leaves in doubt. It never makes a personal line public.
            by_id[facet["facet_id"]] = first if first["facet_type"] in PERSONAL_KINDS else facet
        elif first["text"] != facet["text"]:
            facet["facet_id"] = facet_id(facet["event_id"], f"{facet['quote']}\n{facet['text']}")
            by_id.setdefault(facet["facet_id"], facet)
    return list(by_id.values())


def _runs(turns: list[TypedTurn], read: Standing, version: str, failures: dict[str, str]) -> Iterator[ChunkRunRow]:
    """A chunk is as far along as the last of its turns."""
    worst: dict[tuple[str, str], tuple[int, str | None, TypedTurn]] = {}
    for turn in turns:
        done = not version or read.versions.get(turn["event_id"]) == version
        error = None if done else failures.get(turn["event_id"])
        rank, key = (
            _WORST_FIRST.index("done" if done else "failed" if error else "waiting"),
            (turn["shard"], chunk_of(turn)),
        )
        if key not in worst or rank < worst[key][0]:
            worst[key] = rank, error, turn
    backend, _, made_by = (version or f"local@{local.VERSION}").rpartition("@")
    for (shard, chunk), (rank, error, turn) in worst.items():
        for kind in kinds_for(turn):
            yield ChunkRunRow(
                shard=shard,
                chunk_id=chunk,
                analysis=kind.analysis,
                backend=backend,
                version=made_by,
                status=_WORST_FIRST[rank],
                error=error,
            )


def _given(tables: Tables, shards: list[str]) -> Iterator[Claim]:
    """Texts that were handed over as memories: the user's are rules, and an agent's are candidates."""
    kinds = pl.col("kind").is_in(["remembered", "agent_memory", "agent_memory_of_user"])
    for event in rows_of(tables.read("raw_events", shards, where=kinds), EventRow):
        text, own = event["text"], event["role"] == "user"
        found = [f.facet_type for f in local.judge([Turn("", text)])[0].findings if f.facet_type in PERSONAL_KINDS]
        if own and event["project"]:
            # Given in a project, it is about that project unless it is plainly about a person.
            found = [kind] if (kind := local.personal_type(text)) else []
        if event["kind"] == "agent_memory_of_user":
            found.append("self_knowledge")
        kind = found[0] if found else "workspace_convention" if event["project"] else "self_preference"
        cites = (Cite(event["event_id"], text),)
        yield Claim(kind, " ".join(text.split()), "active" if own else "candidate", 1.0 if own else 0.5, cites)
