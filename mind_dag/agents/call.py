"""Who called a hook, and from where."""

from pathlib import Path
from typing import NamedTuple

from mind_dag.hosts.record import Host


class Call(NamedTuple):
    home: Path
    host: Host
    cwd: str
    session: str
    transcript: Path | None
    # Which of the user's own named agents this is.
    agent: str
    # Set inside a subagent, which shares its parent's session but not its context.
    subagent: str = ""
