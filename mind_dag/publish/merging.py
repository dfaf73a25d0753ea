"""Settling a merge conflict inside a block."""

import re
from pathlib import Path

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.home import BACKUPS_FOLDER
from mind_dag.publish import git_state
from mind_dag.publish.safe_write import edit_file, resolve_target
from mind_dag.stages.render import block_text as text
from mind_dag.store import Store

_HUNK = re.compile(rb"(?ms)^<{7}(?: [^\n]*)?\r?\n(.*?)(?:^\|{7}[^\n]*\n.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*(?:\n|\Z)")


def merge_block(home: Path, checkout: Path, name: str) -> bool:
    """Keeps the lines that either side added, and drops those that either removed. False if there is no conflict."""
    path = resolve_target(Path(name), checkout)
    base = text.lines_of(git_state.block_at(path, ":1"))

    def edit(content: bytes | None) -> bytes | None:
        if not content or not _HUNK.search(content):
            return content
        ours, theirs = _HUNK.sub(rb"\1", content), _HUNK.sub(rb"\2", content)
        if markers.without_block(ours) != markers.without_block(theirs):
            raise MindError("there is a conflict outside the block; settle that one first, and run this again")
        blocks = [markers.read_block(side) or "" for side in (ours, theirs)]
        sides = [text.lines_of(block) for block in blocks]
        removed = text.keys_in(base) - (text.keys_in(sides[0]) & text.keys_in(sides[1]))
        lasting = {section: each for section, each in text.joined(*sides).items() if section in text.LASTING}
        lines = text.in_stable_order(text.without(lasting, removed), set())
        body = text.text_of_lines(lines, imports=any(block.startswith(text.AGENTS_IMPORT) for block in blocks))
        return markers.with_block(ours, body) if body else markers.without_block(ours)

    with Store(home).lock():
        return edit_file(path, edit, home / BACKUPS_FOLDER)
