"""What an agent has loaded by itself when a hook is called."""

import os
import re
from pathlib import Path

from mind_dag.core.repositories import checkout_of
from mind_dag.hosts.loading import Loader
from mind_dag.hosts.record import Host

_BLOCK = re.compile(r"^ {0,3}<!-- MIND:CONTEXT\b", re.MULTILINE)


def loaded_files(host: Host, cwd: str) -> dict[Path, str]:
    """Each with its text. An imported file's text counts towards the file that imports it."""
    texts: dict[Path, str] = {}
    for file in Loader().loaded(host, os.path.realpath(cwd)):
        texts[Path(file.through)] = f"{texts.get(Path(file.through), '')}{file.text}\n"
    return texts


def has_block(files: dict[Path, str], project: str, cwd: str) -> bool:
    """A block in a folder above both the project and this checkout of it is another project's."""
    roots = [Path(project), checkout_of(cwd) or Path(project)]
    return any(_BLOCK.search(text) and any(map(path.is_relative_to, roots)) for path, text in files.items())
