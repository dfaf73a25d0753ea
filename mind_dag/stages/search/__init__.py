"""Lexical and semantic search. Everything under `MIND_HOME/search` is made from the store, and can be made again."""

import shutil
from pathlib import Path

from mind_dag.core.home import LEXICAL_FOLDER, SEARCH_FOLDER, VECTORS_FOLDER


def lexical_folder(home: Path) -> Path:
    return home / LEXICAL_FOLDER


def vector_folder(home: Path) -> Path:
    return home / VECTORS_FOLDER


def erase(home: Path) -> None:
    """Remove the index files, which keep deleted text until they are merged. The next run makes them again."""
    shutil.rmtree(home / SEARCH_FOLDER, ignore_errors=True)
