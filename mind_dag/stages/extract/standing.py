"""Which stored reply speaks for each event. An old one stands until a newer one covers the same words."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec
import polars as pl

from mind_dag.stages.extract.claims import Claim, SegmentReply, claim_of
from mind_dag.stages.extract.turns import Judgement
from mind_dag.stages.tables import TURNS_SHARD
from mind_dag.store import Snapshot

# What a reply of the first release came from is not recorded.
_EARLIER_RELEASE = "model@earlier"
_segment_reply, _judgement = msgspec.json.Decoder(SegmentReply).decode, msgspec.json.Decoder(Judgement).decode


class Standing(NamedTuple):
    # For each event that a model has read, the back end and prompts that it was read with.
    versions: dict[str, str]
    claims: list[Claim]


def standing_replies(snapshot: Snapshot, reply_shards: list[str], turn_ids: Collection[str], current: str) -> Standing:
    rows = snapshot.read("replies", reply_shards).sort("key", "reply")["reply"]
    replies = sorted(map(_segment_reply, rows), key=lambda reply: (reply.version == current, reply.at))
    latest = {event_id: reply for reply in replies for event_id in reply.covers}
    standing = Standing(
        {event_id: reply.version for event_id, reply in latest.items()},
        [claim for reply in replies for claim in reply.claims if latest.get(claim.cites[-1].event_id) is reply],
    )
    unread = pl.col("event_id").is_in([event_id for event_id in turn_ids if event_id not in latest])
    by_turn = snapshot.read("replies", [TURNS_SHARD], where=unread).sort("event_id", "reply")
    found: dict[tuple[str, str], Claim] = {}
    for event_id, reply in by_turn.select("event_id", "reply").iter_rows():
        standing.versions[event_id] = _EARLIER_RELEASE
        found.update(((event_id, each.quote), claim_of(event_id, each)) for each in _judgement(reply).findings)
    standing.claims.extend(found.values())
    return standing
