"""`judgements`: the local judge's opinion of each turn, kept so that a turn is judged once."""

from collections.abc import Iterator

import msgspec
import polars as pl

from mind_dag.core.files import digest
from mind_dag.settings.config import Extract
from mind_dag.stages.extract import local
from mind_dag.stages.extract.chunks import TypedTurn, as_turn, typed_turns
from mind_dag.stages.extract.turns import Turn
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Tables
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD
from mind_dag.store.snapshot import in_batches
from mind_dag.store.transaction import frame_of


def local_version(settings: Extract) -> str:
    return digest(
        local.VERSION, settings.publish_threshold, settings.review_threshold, settings.cues, settings.muted_cues
    )


def local_judgements(run: Run, tables: Tables, shards: list[str], turns: list[TypedTurn]) -> pl.DataFrame:
    """One row for each turn, in their order."""
    held = dict(tables.reusable("judgements", shards).select("key", "judgement").iter_rows())
    keys = _judgement_keys(run, turns)
    new = {key: as_turn(turn) for key, turn in zip(keys, turns, strict=True) if key not in held}
    held |= encoded_judgements(new, run.config.extract)
    rows = ({"key": key, "judgement": held[key], SHARD: turn["shard"]} for key, turn in zip(keys, turns, strict=True))
    return frame_of("judgements", rows)


def _judgement_keys(run: Run, turns: list[TypedTurn]) -> list[str]:
    version = local_version(run.config.extract)
    return [digest(version, turn["text"], turn["previous"]) for turn in turns]


def encoded_judgements(turns: dict[str, Turn], settings: Extract) -> dict[str, str]:
    judged = zip(turns, local.judge(list(turns.values()), settings), strict=True)
    return {key: msgspec.json.encode(judgement).decode() for key, judgement in judged}


def unjudged(run: Run, snapshot: Snapshot) -> Iterator[tuple[str, TypedTurn]]:
    """The turns whose shard holds no judgement of them, each with the key that one would have."""
    for shards in in_batches(snapshot.versions("raw_events"), snapshot.shard_sizes("raw_events")):
        turns = typed_turns(snapshot, shards)
        held = set(snapshot.read("judgements", shards, columns=["key", SHARD]).iter_rows())
        for key, turn in zip(_judgement_keys(run, turns), turns, strict=True):
            if (key, turn["shard"]) not in held:
                yield key, turn
