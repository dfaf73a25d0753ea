"""What a reader yields."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Role = Literal["user", "assistant", "other", "system"]
# `missing`: the program, script or target does not exist. `refused`: it was never run.
Result = Literal["ok", "failed", "missing", "refused"]

# An event of this kind outranks, and so hides, the earlier one with its id.
WITHDRAWN = "withdrawn"
# An event of this kind says that the one with its id was taken back, which puts REWOUND before that one's kind.
REWIND, REWOUND = "rewind", "rewound_"
# The `rank` of what one agent copied from another's session. It counts only where the original is unknown.
IMPORTED = 50
# Added to `rank` once for each step that a source is from the agent's own record, as when a tool saves a copy of
# a session. Of one thread, only the nearest account is kept.
SECOND_HAND = 100
# Starts the id of a thread whose source does not say which session it is a copy of. Its words are compared instead.
UNNAMED = "unnamed:"


class Event(Struct, kw_only=True):
    source_id: str
    thread_id: str
    ts: datetime
    role: Role
    kind: str
    text: str
    position: int
    author: str | None = None
    agent: str | None = None
    cwd: str | None = None
    # What else it takes to make `source_id` unique within its source.
    namespace: str = ""
    # Among copies of one event, the lowest rank is kept.
    rank: int = 0


class Action(Struct, kw_only=True):
    """A tool call, or (with no `tool`) the outcome of one, which may be written much later."""

    call_id: str
    thread_id: str
    ts: datetime
    position: int
    cwd: str | None
    tool: str | None = None
    command: str | None = None
    file: str | None = None
    outcome: Result | None = None
    # The few lines of a failure that tell what went wrong.
    error: str | None = None


class Problem(Struct):
    line: int | None
    reason: str


Item = Event | Action | Problem
