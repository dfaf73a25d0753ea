"""Blocks that the store does not know of, as after a checkout or when the store was lost."""

import os
from collections.abc import Iterator
from pathlib import Path

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.home import BACKUPS_FOLDER
from mind_dag.hosts import INSTRUCTION_NAMES
from mind_dag.publish.safe_write import edit_file, resolve_target
from mind_dag.settings.registry import load_registry


def remove_stray_blocks(home: Path) -> Iterator[Path]:
    """Yields each file that changed. Faults are raised together, once every file has been tried."""
    faults = []
    for project in load_registry(home).projects:
        for path in (Path(project.path, name) for name in dict.fromkeys((*INSTRUCTION_NAMES, *project.targets))):
            try:
                if os.path.isfile(path) and b"MIND:CONTEXT" in path.read_bytes():
                    target = resolve_target(path, Path(project.path))
                    if edit_file(target, lambda held: held and markers.without_block(held), home / BACKUPS_FOLDER):
                        yield path
            except (MindError, OSError) as error:
                faults.append(str(error))
    if faults:
        raise MindError("\n".join(faults))
