"""Which turns the chosen model has not seen, and its replies about them as rows of `replies`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from mind_dag.core.files import digest
from mind_dag.stages.extract.turns import Judgement, Turn
from mind_dag.stages.run import Run
from mind_dag.store.schemas import SHARD, Row
from mind_dag.store.snapshot import in_batches

if TYPE_CHECKING:
    from mind_dag.stages.extract.llm import Backend
    from mind_dag.store import Snapshot

FAILURES = "analysis_failures"


class Outcome(msgspec.Struct):
    """What one call gave: rows of `replies`, or an error."""

    event_ids: list[str]
    rows: list[Row]
    error: str | None = None
    waiting: bool = False


def uses_model(run: Run) -> bool:
    return run.config.extract.backend != "local"


def model_versions(run: Run) -> dict[str, str]:
    """For each analysis, what a cached reply must have come from. Empty for the local back end."""
    if not uses_model(run):
        return {}
    from mind_dag.stages.extract import llm

    identity = llm.backend_identity(run.config.extract)
    return {name: f"{identity}@{prompt.version}" for name, prompt in llm.load_prompts(run.home).items()}


def reply_key(event_id: str, text: str, analysis: str, version: str) -> str:
    return digest(event_id, text, analysis, version)


def cached_replies(snapshot: Snapshot, turns: list[Row]) -> dict[str, str]:
    import polars as pl

    replies = snapshot.read("replies", where=pl.col("event_id").is_in([turn["event_id"] for turn in turns]))
    return dict(replies.sort("reply").select("key", "reply").iter_rows())


def failures(snapshot: Snapshot) -> dict[str, str]:
    """The last error for each turn whose call failed."""
    return snapshot.state(FAILURES, dict[str, str])


def unanswered(run: Run, snapshot: Snapshot) -> dict[tuple[str, ...], list[Row]]:
    """Turns, newest first, grouped by the analyses that they still need, so that those share a call."""
    from mind_dag.stages.extract.chunks import kinds_for, typed_turns

    versions, waiting = model_versions(run), defaultdict(list)
    for shards in in_batches(snapshot.versions("raw_events"), snapshot.shard_sizes("raw_events")):
        turns = typed_turns(snapshot, shards)
        cached = cached_replies(snapshot, turns)
        for turn in turns:
            said = turn["event_id"], turn["text"]
            names = [kind.analysis for kind in kinds_for(turn)]
            names = [name for name in names if reply_key(*said, name, versions[name]) not in cached]
            if names:
                waiting[tuple(names)].append(turn)
    return {
        names: sorted(rows, key=lambda t: (t["ts"], t["event_id"]), reverse=True) for names, rows in waiting.items()
    }


def ask_about(run: Run, backend: Backend, names: tuple[str, ...], turns: Sequence[Turn]) -> Iterator[Outcome]:
    """One outcome for each call, as it ends. The store is not touched."""
    from mind_dag.stages.extract import llm

    prompts, versions = llm.load_prompts(run.home), model_versions(run)
    for answer in llm.ask(turns, [prompts[name] for name in names], backend, run.config.extract, run.home):
        ids = [turn.id for turn in answer.turns]
        if answer.judgements is None:
            yield Outcome(ids, [], answer.error or "failed", answer.waiting)
        else:
            judged = zip(answer.turns, answer.judgements, strict=True)
            yield Outcome(ids, list(_reply_rows(judged, {name: versions[name] for name in names})))


def _reply_rows(judged: Iterable[tuple[Turn, Judgement]], versions: dict[str, str]) -> Iterator[Row]:
    from mind_dag.core.redact import redact
    from mind_dag.stages.kinds import KINDS

    for turn, judgement in judged:
        for kind in (kind for kind in KINDS.values() if kind.analysis in versions):
            own = [finding for finding in judgement.findings if finding.facet_type == kind.name]
            found = tuple(msgspec.structs.replace(finding, text=redact(finding.text)) for finding in own)
            reply = msgspec.json.encode(Judgement(judgement.score, found)).decode()
            key = reply_key(turn.id, turn.text, kind.analysis, versions[kind.analysis])
            yield {"key": key, "event_id": turn.id, "reply": reply, SHARD: "turns"}
