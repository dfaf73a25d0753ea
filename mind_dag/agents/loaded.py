"""What an agent has loaded by itself when a hook is called."""

import os
import re
from pathlib import Path

from mind_dag.core.repositories import checkout_of
from mind_dag.hosts.loading import Loader
from mind_dag.hosts.record import Host

_BLOCK = re.compile(r"^ {0,3}<!-- MIND:CONTEXT\b[^\n]*\n(.*?)(?:^ {0,3}<!-- MIND:END|\Z)", re.MULTILINE | re.DOTALL)


def loaded_files(host: Host, cwd: str) -> dict[Path, str]:
    """Each with its text. An imported file's text counts towards the file that imports it."""
    texts: dict[Path, str] = {}
    for file in Loader().loaded(host, os.path.realpath(cwd)):
        texts[Path(file.through)] = f"{texts.get(Path(file.through), '')}{file.text}\n"
    return texts


def blocks_in(files: dict[Path, str], project: str, cwd: str) -> list[str]:
    """A block in a folder above both the project and this checkout of it is another project's."""
    roots = [Path(project), checkout_of(cwd) or Path(project)]
    own = (text for path, text in files.items() if any(map(path.is_relative_to, roots)))
    return [block for text in own for block in _BLOCK.findall(text)]
