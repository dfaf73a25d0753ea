"""Finding rewinds. One writes nothing: the next prompt just follows a turn that another prompt already followed."""

from itertools import islice

from mind_dag.sources.claude_code.shapes import Record

# A turn is named by the line of its prompt. These stand for none yet, and for one that an earlier run read.
_START, _EARLIER, _LATEST = 0, -1, -2
_TAIL = 12


class Branches:
    """The tree of a session's turns. Parallel tool calls branch within a turn, and so do not show in it."""

    def __init__(self, tail: list[str] | None = None) -> None:
        """`tail` is given when a file is read on from where the last run stopped."""
        self._partial = tail is not None
        self._latest = _LATEST if self._partial else _START
        self._turn_of = dict.fromkeys(tail or (), self._latest)
        self._next: dict[int, list[int]] = {}
        self._linked = self._partial
        self._meta: set[str] = set()
        self.turn_at: dict[int, int] = {}
        # Each rewound turn, with the line of the prompt that took its place.
        self.rewound: dict[int, int] = {}
        # Whether a prompt follows something that was read before, and that the tail does not reach.
        self.in_doubt = False

    def add(self, line: int, record: Record, *, is_prompt: bool) -> None:
        if not record.uuid or record.is_sidechain or "REDACTED" in record.uuid:
            self.turn_at[line] = self._latest
            return
        if record.uuid in self._turn_of:
            return
        turn = self._follows(record, is_prompt)
        if is_prompt and turn != line:  # records that share a line are one turn
            self.in_doubt |= turn == _EARLIER
            replaced = self._next.pop(turn, [])
            while replaced:
                self.rewound[gone := replaced.pop()] = line
                replaced += self._next.pop(gone, [])
            self._next[turn] = [line]
            turn = self._latest = line
        elif record.is_meta:
            self._meta.add(record.uuid)
        self._turn_of[record.uuid] = self.turn_at[line] = turn

    def _follows(self, record: Record, is_prompt: bool) -> int:
        parent = record.parent_uuid
        self._linked |= bool(parent)
        # The first prompt, or what it was edited to. In a file whose records name no parents, that cannot be told.
        if parent is None and is_prompt and (self._linked or self._latest == _START):
            return _EARLIER if self._partial else _START
        # Compaction starts a new chain, and a shell escape may hang from a caveat that was written long before.
        if not parent or (parent in self._meta and not is_prompt):
            return self._latest
        return self._turn_of.get(parent, _EARLIER if self._partial else self._latest)

    def tail(self) -> list[str]:
        latest = (uuid for uuid, turn in reversed(self._turn_of.items()) if turn == self._latest)
        return list(islice(latest, _TAIL))[::-1]
