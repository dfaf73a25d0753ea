"""Asking the chosen model about turns that it has not seen, with no lock held, and keeping its replies."""

from __future__ import annotations

import os
import pkgutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.core.home import CLUSTER_FOLDER
from mind_dag.stages.extract.turns import Judgement, Turn
from mind_dag.stages.run import Run
from mind_dag.store.schemas import SHARD, Row
from mind_dag.store.snapshot import in_batches
from mind_dag.store.transaction import frame_of

if TYPE_CHECKING:
    from mind_dag.stages.extract.llm import Backend
    from mind_dag.store import Snapshot, Transaction

_STAMP, _FAILURES = "consulted", "analysis_failures"
# Named rather than imported: it is needed only after a cluster run was killed.
_RECOVER = "mind_dag.cluster.jobs:recover"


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
    return snapshot.state(_FAILURES, dict[str, str])


def unanswered(run: Run, snapshot: Snapshot) -> dict[tuple[str, ...], list[Row]]:
    """Turns, newest first, grouped by the analyses that they still need, so that those share a call."""
    from mind_dag.stages.extract.chunks import analyses_for, typed_turns

    versions, waiting = model_versions(run), defaultdict(list)
    for shards in in_batches(snapshot.versions("raw_events"), snapshot.shard_sizes("raw_events")):
        turns = typed_turns(snapshot, shards)
        cached = cached_replies(snapshot, turns)
        for turn in turns:
            said = turn["event_id"], turn["text"]
            names = [a.name for a in analyses_for(turn) if reply_key(*said, a.name, versions[a.name]) not in cached]
            if names:
                waiting[tuple(names)].append(turn)
    return {
        names: sorted(rows, key=lambda t: (t["ts"], t["event_id"]), reverse=True) for names, rows in waiting.items()
    }


def stamp_of(run: Run, snapshot: Snapshot) -> str:
    return digest(snapshot.version("raw_events"), model_versions(run))


def consult(run: Run) -> None:
    if run.consult and os.path.isdir(run.home / CLUSTER_FOLDER):
        pkgutil.resolve_name(_RECOVER)(run)
    if not (run.consult and uses_model(run)):
        return
    snapshot = run.store.snapshot()
    stamp = stamp_of(run, snapshot)
    if snapshot.manifest.stamps.get(_STAMP) == stamp:
        return
    with run.store.sole("consulting") as alone:
        if alone:  # two processes would pay for the same turns twice
            _consult(run, stamp)


def _consult(run: Run, stamp: str) -> None:
    from mind_dag.stages.extract import llm
    from mind_dag.stages.extract.chunks import as_turn

    waiting, settings, setbacks = unanswered(run, run.store.snapshot()), run.config.extract, []
    try:
        backend = llm.open_backend(settings, run.home)
    except MindError as error:
        run.reporter.warn(f"{error}; the local back end stands in")
        return
    with run.reporter.progress(f"Asking {settings.backend}", sum(map(len, waiting.values()))) as advance:
        for names, rows in waiting.items():
            for outcome in ask_about(run, backend, names, list(map(as_turn, rows))):
                if outcome.error:
                    setbacks.append(outcome)
                    warn_of(run, outcome)
                else:
                    with run.store.write() as transaction:
                        transaction.append("replies", frame_of("replies", outcome.rows))
                advance(len(outcome.event_ids))
    with run.store.write() as transaction:
        conclude(transaction, setbacks, None if setbacks else stamp)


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
    from mind_dag.stages.extract.analyses import ANALYSES

    for turn, judgement in judged:
        for analysis in (analysis for analysis in ANALYSES if analysis.name in versions):
            own = [finding for finding in judgement.findings if finding.facet_type == analysis.facet_type]
            found = tuple(msgspec.structs.replace(finding, text=redact(finding.text)) for finding in own)
            reply = msgspec.json.encode(Judgement(judgement.score, found)).decode()
            key = reply_key(turn.id, turn.text, analysis.name, versions[analysis.name])
            yield {"key": key, "event_id": turn.id, "reply": reply, SHARD: "turns"}


def warn_of(run: Run, setback: Outcome) -> None:
    run.reporter.warn(f"{run.config.extract.backend}: {setback.error}; these turns are asked about again later")


def conclude(transaction: Transaction, setbacks: Iterable[Outcome], stamp: str | None) -> None:
    """Note the failures, and with a stamp that nothing is left to ask."""
    failed = {event: outcome.error for outcome in setbacks if not outcome.waiting for event in outcome.event_ids}
    transaction.put_state(_FAILURES, failed)
    if stamp:
        transaction.manifest.stamps[_STAMP] = stamp
