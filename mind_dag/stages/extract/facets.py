"""`facets` and `analysis_runs`. A turn gets the model's reply when there is one, and the local judgement otherwise."""

from collections.abc import Iterator

import msgspec
import polars as pl

from mind_dag.core.files import digest, is_garbled
from mind_dag.settings.config import Extract
from mind_dag.sources.channels import PERSONAL
from mind_dag.stages.extract import local, replies
from mind_dag.stages.extract.chunks import as_turn, chunk_of, kinds_for, typed_turns
from mind_dag.stages.extract.sensitive import is_personal, may_hold_a_credential
from mind_dag.stages.extract.turns import Finding, Judgement, Turn
from mind_dag.stages.kinds import PERSONAL_KINDS, scope_of
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Frames, Plan, Tables, by_shard
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD, Row
from mind_dag.store.snapshot import in_batches
from mind_dag.store.transaction import frame_of

_decode = msgspec.json.Decoder(Judgement).decode
_GIVEN = "given@"
_WORST_FIRST = ("failed", "waiting", "done")


def local_version(settings: Extract) -> str:
    return digest(
        local.VERSION, settings.publish_threshold, settings.review_threshold, settings.cues, settings.muted_cues
    )


def build_facets(run: Run, tables: Tables) -> Plan:
    versions, failures = replies.model_versions(run), replies.failures(tables)
    named = tables.read("threads", columns=["thread_id", "agent"]).drop_nulls().sort("thread_id")
    agents: dict[str, str] = dict(named.iter_rows())
    asked = (versions, tables.versions("replies").get("turns"), failures) if versions else None
    settings = digest(local_version(run.config.extract), asked, agents, run.zone)

    def build(shards: list[str]) -> Frames:
        turns = typed_turns(tables, shards)
        judgements = _local_judgements(run, tables, shards, turns)
        cached = replies.cached_replies(tables, turns) if versions else {}
        facets, runs = list(_given(tables, shards)), dict[tuple[str, str, str], Row]()
        for turn, judgement in zip(turns, map(_decode, judgements["judgement"]), strict=True):
            for kind in kinds_for(turn):
                version = versions.get(kind.analysis)
                reply = version and cached.get(
                    replies.reply_key(turn["event_id"], turn["text"], kind.analysis, version)
                )
                facets += [
                    _facet(turn, finding, agents.get(turn["thread_id"]), version if reply else None)
                    for finding in (_decode(reply) if reply else judgement).findings
                    if finding.facet_type == kind.name and finding.quote in turn["text"]
                    # An order that names a person is typed as a relationship, and would be a rule all the same.
                    if not (turn["source"] in PERSONAL and local.is_order(finding.quote))
                ]
                error = failures.get(turn["event_id"]) if version and not reply else None
                status = "done" if reply or not version else "failed" if error else "waiting"
                _note_run(runs, turn, kind.analysis, version or f"local@{local.VERSION}", status, error)
        legible = {facet["facet_id"]: facet for facet in facets if not is_garbled(facet["quote"])}
        return {
            "facets": frame_of("facets", legible.values()),
            "chunk_runs": frame_of("chunk_runs", runs.values()),
            "judgements": judgements,
        }

    return by_shard(tables, ["raw_events"], build, lambda shard: settings)


def build_analysis_runs(run: Run, tables: Tables) -> Frames:
    """A day's messages lie in several shards, so a chunk's rows are brought together here."""
    worst_first = pl.col("status").cast(pl.Enum(_WORST_FIRST))
    every_run = tables.read("chunk_runs").drop(SHARD).sort("chunk_id", "analysis", worst_first, "error")
    return {"analysis_runs": every_run.unique(["chunk_id", "analysis"], keep="first", maintain_order=True)}


def _local_judgements(run: Run, tables: Tables, shards: list[str], turns: list[Row]) -> pl.DataFrame:
    """One row for each turn, in their order."""
    held = dict(tables.reusable("judgements", shards).select("key", "judgement").iter_rows())
    keys = _judgement_keys(run, turns)
    new = {key: as_turn(turn) for key, turn in zip(keys, turns, strict=True) if key not in held}
    held |= encoded_judgements(new, run.config.extract)
    rows = ({"key": key, "judgement": held[key], SHARD: turn[SHARD]} for key, turn in zip(keys, turns, strict=True))
    return frame_of("judgements", rows)


def _judgement_keys(run: Run, turns: list[Row]) -> list[str]:
    version = local_version(run.config.extract)
    return [digest(version, turn["text"], turn["previous"]) for turn in turns]


def encoded_judgements(turns: dict[str, Turn], settings: Extract) -> dict[str, str]:
    judged = zip(turns, local.judge(list(turns.values()), settings), strict=True)
    return {key: msgspec.json.encode(judgement).decode() for key, judgement in judged}


def unjudged(run: Run, snapshot: Snapshot) -> Iterator[tuple[str, Row]]:
    """The turns whose shard holds no judgement of them, each with the key that one would have."""
    for shards in in_batches(snapshot.versions("raw_events"), snapshot.shard_sizes("raw_events")):
        turns = typed_turns(snapshot, shards)
        held = set(snapshot.read("judgements", shards, columns=["key", SHARD]).iter_rows())
        for key, turn in zip(_judgement_keys(run, turns), turns, strict=True):
            if (key, turn[SHARD]) not in held:
                yield key, turn


def _note_run(
    runs: dict[tuple[str, str, str], Row], turn: Row, analysis: str, made_by: str, status: str, error: str | None
) -> None:
    key = (turn[SHARD], chunk_of(turn), analysis)
    if key not in runs or _WORST_FIRST.index(status) < _WORST_FIRST.index(runs[key]["status"]):
        backend, _, version = made_by.rpartition("@")
        runs[key] = {SHARD: key[0], "chunk_id": key[1], "analysis": analysis, "backend": backend}
        runs[key] |= {"version": version, "status": status, "error": error}


def facet_id(event_id: str, quote: str) -> str:
    """It starts as its event's id does, so that it can still be traced when another back end quotes other words."""
    return event_id[:8] + digest(quote)[:4]


def _facet(event: Row, finding: Finding, agent: str | None, made_by: str | None, origin: str = "user") -> Row:
    words = f"{finding.quote}\n{finding.text}"
    if finding.facet_type not in PERSONAL_KINDS and is_personal(words):
        finding = msgspec.structs.replace(finding, facet_type="self_knowledge")
    if finding.status == "active" and made_by != _GIVEN and may_hold_a_credential(finding.text):
        finding = msgspec.structs.replace(finding, status="candidate")
    return (
        event
        | msgspec.structs.asdict(finding)
        | {
            "facet_id": facet_id(event["event_id"], finding.quote),
            "scope": scope_of(finding.facet_type, agent) if event["project"] or agent else "user",
            "project": None if event["source"] in PERSONAL else event["project"],
            "agent": agent,
            "backend": made_by.rpartition("@")[0] if made_by else "local",
            "origin": origin,
        }
    )


def _given(tables: Tables, shards: list[str]) -> Iterator[Row]:
    """Texts that were handed over as memories: the user's are rules, and an agent's are candidates."""
    kinds = pl.col("kind").is_in(["remembered", "agent_memory", "agent_memory_of_user"])
    for event in tables.read("raw_events", shards, where=kinds).iter_rows(named=True):
        text, own = event["text"], event["role"] == "user"
        found = [f.facet_type for f in local.judge([Turn("", text)])[0].findings if f.facet_type in PERSONAL_KINDS]
        if event["kind"] == "agent_memory_of_user":
            found.append("self_knowledge")
        facet_type = found[0] if found else "workspace_convention" if event["project"] else "self_preference"
        finding = Finding(
            facet_type, text, " ".join(text.split()), 1.0 if own else 0.5, "active" if own else "candidate"
        )
        yield _facet(event, finding, None, _GIVEN, "user" if own else "agent")
