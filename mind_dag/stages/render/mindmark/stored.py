"""The maps under `MIND_HOME/mindmark`. Hooks call this, so it imports only the standard library."""

import os
import re
import zlib
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.home import MINDMARK_FOLDER
from mind_dag.stages.render.mindmark.live import at_its_pressure, with_live_state
from mind_dag.stages.render.mindmark.parsing import parse

KIND = "mindmark"


def map_path(home: Path, project: str | None) -> Path:
    if project is None:
        return home / MINDMARK_FOLDER / "all.md"
    name = re.sub("[^a-z0-9]+", "-", os.path.basename(project).lower()).strip("-")[:60] or "project"
    return home / MINDMARK_FOLDER / f"{name}-{zlib.crc32(ascii(project).encode()):08x}.md"


def map_for(home: Path, project: str | None, transcript: Path | None) -> str | None:
    """A project's map, or with None the whole store's, at the level that the transcript's pressure calls for.

    None when there is no map to read; the next run writes it again.
    """
    path = map_path(home, project)
    try:
        stored, _ = parse(path.read_text("utf-8"), str(path))
    except (OSError, ValueError, MindError):
        return None
    return at_its_pressure(with_live_state(stored, project, transcript))
