"""Turns to judge: the bundled set, those that the user passed a verdict on, and the rest of their history."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache

import polars as pl

from mind_dag.core.bundled import data_path
from mind_dag.core.files import digest
from mind_dag.settings.verdicts import Verdict
from mind_dag.sources.channels import PERSONAL, WRITTEN
from mind_dag.stages.extract.chunks import typed_turns
from mind_dag.stages.extract.direct import SampleTurn, read_turns
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD
from mind_dag.store.snapshot import in_batches
from mind_dag.workbench.deciding import verdicts_by_quote

BUNDLED, VERDICTS, HISTORY = "Bundled set", "Your verdicts", "Your history"
_TYPED = (pl.col("role") == "user") & ~pl.col("source").is_in(WRITTEN)


@cache
def bundled() -> list[SampleTurn]:
    return list(read_turns(data_path("eval", "turns.jsonl"), lambda warning: None))


def _records(snapshot: Snapshot, event_ids: Collection[str]) -> list[SampleTurn]:
    """The turns as the pipeline hands them to a judge, newest first."""
    wanted = set(event_ids)
    shards = snapshot.read("raw_events", columns=[SHARD], where=pl.col("event_id").is_in(list(wanted)))[SHARD]
    turns = [
        turn
        for batch in in_batches(set(shards), snapshot.shard_sizes("raw_events"))
        for turn in typed_turns(snapshot, batch)
        if turn["event_id"] in wanted
    ]
    turns.sort(key=lambda turn: (turn["ts"], turn["event_id"]), reverse=True)
    return [SampleTurn(id=t["event_id"], text=t["text"], previous=t["previous"], source=t["source"]) for t in turns]


def with_verdicts(run: Run) -> list[SampleTurn]:
    """Labelled like the bundled set: a turn is to be kept if any quote from it was."""
    kept: dict[str, dict[str, Verdict]] = defaultdict(dict)
    verdicts = verdicts_by_quote(run)
    for quote, verdict in verdicts.items():
        if verdict.action != "forget":
            kept[quote.event_id][quote.quote] = verdict
    records = _records(run.store.snapshot(), {quote.event_id for quote in verdicts})
    for record in records:
        own = kept[record["id"]]
        record["label"] = "keep" if own else "drop"
        record["quotes"], record["types"] = list(own), [verdict.kind for verdict in own.values()]
    return records


def from_history(snapshot: Snapshot, count: int, *, personal: bool) -> list[SampleTurn]:
    """The same turns each time. Up to half have a facet, since most turns hold nothing to compare."""
    allowed = _TYPED if personal else _TYPED & ~pl.col("source").is_in(PERSONAL)
    ids = snapshot.read("raw_events", columns=["event_id"], where=allowed)["event_id"].sort()
    has_facet = ids.is_in(snapshot.read("facets", columns=["event_id"])["event_id"].implode())
    likely = ids.filter(has_facet).head(count // 2)
    return _records(snapshot, [*likely, *ids.filter(~has_facet).head(count - len(likely))])


def mentioning(snapshot: Snapshot, phrases: Collection[str], most: int) -> tuple[list[SampleTurn], int]:
    """The newest turns that may hold one of the phrases, and how many there are in all."""
    if not phrases:
        return [], 0
    plain = pl.col("text").str.to_lowercase().str.replace_all("’", "'").str.replace_all(r"\s+", " ")
    wanted = [" ".join(phrase.lower().replace("’", "'").split()) for phrase in phrases]
    turns = snapshot.read("raw_events", columns=["event_id", "ts", "text"], where=_TYPED)
    found = turns.filter(plain.str.contains_any(wanted)).sort("ts", "event_id")
    return _records(snapshot, found["event_id"].tail(most).to_list()), found.height


def for_analysis(records: Sequence[SampleTurn], facet_type: str, count: int) -> list[SampleTurn]:
    """A fixed sample, with up to half to be kept. What is another analysis's to find counts neither way."""
    shuffled = sorted(records, key=lambda record: digest(record["id"]))
    keeps = [record for record in shuffled if record["label"] == "keep" and facet_type in record["types"]][: count // 2]
    return keeps + [record for record in shuffled if record["label"] == "drop"][: count - len(keeps)]
