"""Who called a hook, and from where."""

from __future__ import annotations

from mind_dag.core.lean import Record, as_path
from mind_dag.hosts.record import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


class Call(Record):
    home_folder: str
    host: Host
    cwd: str
    session: str
    # Empty if there is none.
    transcript_file: str
    # Which of the user's own named agents this is.
    agent: str
    # Set inside a subagent, which shares its parent's session but not its context.
    subagent: str = ""

    @property
    def home(self) -> Path:
        return as_path(self.home_folder)

    @property
    def transcript(self) -> Path | None:
        return as_path(self.transcript_file) if self.transcript_file else None
