"""The kinds of source. A new one is a module with a `read` function, and an entry here or in its agent's record."""

import importlib
from collections.abc import Iterator

from mind_dag.hosts import HOSTS
from mind_dag.hosts.paths import ending
from mind_dag.hosts.record import History
from mind_dag.sources.items import Item
from mind_dag.sources.reading import Reading


class Kind(History):
    def read(self, reading: Reading) -> Iterator[Item]:
        items: Iterator[Item] = importlib.import_module(f"mind_dag.sources.{self.module}").read(reading)
        return items


KINDS = {
    kind.name: kind
    for kind in (
        *(Kind(**vars(history)) for host in HOSTS.values() for history in host.history),
        Kind("chatgpt", "chatgpt", 1, ending(".json", ".zip")),
        Kind("claude-ai", "claude_ai", 1, ending(".json", ".zip")),
        Kind("mbox", "mbox", 1, ending(".mbox", "/mbox", "\\mbox")),
        Kind("imessage", "imessage", 1, ending(".db"), companions=lambda path: [f"{path}-wal"]),
        Kind("events", "events", 1, ending(".jsonl", ".ndjson")),
    )
}
