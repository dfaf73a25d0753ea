"""The workbench's names for things."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from mind_dag.core.plurals import counted
from mind_dag.stages.kinds import KINDS

TYPES = {name: kind.label for name, kind in KINDS.items()}
STATUSES = {"active": "Published", "candidate": "For review", "doubtful": "Near miss"}
VERDICTS = {"accept": "Accepted", "edit": "Edited", "forget": "Rejected", "pin": "Pinned", "unpin": "Unpinned"}


def moment(at: datetime) -> str:
    return f"{at.astimezone():%Y-%m-%d %H:%M}"


def outcome(done: str, files: Sequence[Path]) -> str:
    names = list(dict.fromkeys(f"{path.parent.name}/{path.name}" for path in files))
    if not names:
        return f"{done}. No project file needed a change."
    return f"{done}. Updated {', '.join(names) if len(names) < 4 else counted(len(names), 'file')}."
