"""SpecStory, which saves other agents' conversations in the project."""

import os
import re

from mind_dag.hosts.paths import last_names
from mind_dag.hosts.record import Folder, History, Host


def _is_history(path: str) -> bool:
    """A project that is searched has other Markdown too; a copy elsewhere is known by the date in its name."""
    in_history = f"{os.sep}.specstory{os.sep}history{os.sep}" in path
    dated = ".specstory" not in path and re.match(r"\d{4}-\d\d-\d\d_\d\d-\d\d", last_names(path)[0])
    return path.endswith(".md") and (in_history or bool(dated))


# Tools keep the names that their own agents have for them.
HOST = Host(
    "specstory",
    "SpecStory",
    Folder(".specstory"),
    history=(History("specstory", "specstory", 2, _is_history, in_project=lambda root: [root / ".specstory/history"]),),
)
