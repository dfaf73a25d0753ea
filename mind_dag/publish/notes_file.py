"""Giving a project its notes file."""

import os
from datetime import date
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.home import BACKUPS_FOLDER
from mind_dag.publish.safe_write import edit_file, resolve_target
from mind_dag.sources.notes import notes_path
from mind_dag.stages.run import Run

_TEMPLATE = """\
<!-- Notes for mind-dag: one thought a line, under a `## YYYY-MM-DD` heading. Start a line with
     decided: (and say because), problem:, fixed:, learned:, gotcha: or next:. KEY: pins a line. -->

# {name}

## Project State
- Goal:
- Stack:
- Blocked:

## Gotchas

## {today}
"""


def create_notes(run: Run, root: Path) -> bool:
    path = notes_path(root)
    if os.path.lexists(path):
        return False
    template = _TEMPLATE.format(name=root.name, today=date.today()).encode()
    try:
        path.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise MindError(f"{path.parent}: cannot create: {error.strerror}") from error
    with run.store.lock():
        return edit_file(
            resolve_target(path, root), lambda held: template if held is None else held, run.home / BACKUPS_FOLDER
        )
