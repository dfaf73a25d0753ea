"""Digests cut into parts of a size that a model is asked about. A growing conversation changes only its last."""

from collections.abc import Iterator

from msgspec import Struct

from mind_dag.core.files import digest
from mind_dag.core.repositories import name_of
from mind_dag.stages.extract.digests import DAYS_SHARD
from mind_dag.stages.extract.entries import TYPED, Entry
from mind_dag.stages.extract.places import Places
from mind_dag.stages.extract.tokens import count_tokens
from mind_dag.store import Snapshot
from mind_dag.store.schemas import SHARD

_SEGMENT_TOKENS = 2000


class Segment(Struct, frozen=True):
    shard: str
    # The project's name. Mail, messages and chats outside any project have none.
    project: str | None
    entries: tuple[Entry, ...]
    # The turn that its first entries answer, which belongs to the segment before.
    earlier: str = ""
    # Where in the project the conversation began, if not at its root.
    folder: str = ""

    @property
    def personal(self) -> bool:
        return self.shard == DAYS_SHARD

    def key(self, version: str) -> str:
        return digest(version, [(entry.event_id, entry.text) for entry in self.entries], *filter(None, [self.folder]))


def segments_of(snapshot: Snapshot, shards: list[str]) -> Iterator[Segment]:
    digests = snapshot.read("digests", shards, columns=[SHARD, "chunk_id", "project"])
    projects = {(shard, chunk): project and name_of(project) for shard, chunk, project in digests.iter_rows()}
    places = {shard: Places(snapshot, shard) for shard in shards}
    rows = snapshot.read("digest_entries", shards).sort(SHARD, "chunk_id", "number")
    for (shard, chunk), own in rows.group_by(SHARD, "chunk_id", maintain_order=True):
        entries, tokens, earlier = list[Entry](), 0, ""
        folder = places[shard].start_of(chunk) if projects[shard, chunk] else ""
        for entry in (Entry(*row) for row in own.select(Entry._fields).iter_rows()):
            entries.append(entry)
            tokens += count_tokens(entry.text)
            # After a turn, so that a proposal and its answer stay together.
            if tokens >= _SEGMENT_TOKENS and entry.speaker in TYPED:
                yield Segment(shard, projects[shard, chunk], tuple(entries), earlier, folder)
                entries, tokens, earlier = [], 0, entry.text
        if entries:
            yield Segment(shard, projects[shard, chunk], tuple(entries), earlier, folder)
