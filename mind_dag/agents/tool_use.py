"""A tool call in no agent's dialect."""

from __future__ import annotations

import os

from mind_dag.core.lean import Record
from mind_dag.hosts.record import Hooks, Json

_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class ToolUse(Record):
    command: str | None = None
    # Absolute paths.
    edited: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    output: str = ""
    # None when the agent does not say.
    failed: bool | None = None


def _first_text(given: Json, *keys: str) -> str:
    return next((value for key in keys if isinstance(value := given.get(key), str) and value), "")


def tool_use(hooks: Hooks, payload: Json, cwd: str) -> ToolUse:
    tool, given = payload.get("tool_name"), payload.get("tool_input")
    given = given if isinstance(given, dict) else {}
    command, path = _first_text(given, "command"), _first_text(given, "file_path", "notebook_path")
    output, failed = hooks.result(payload)
    if tool in hooks.shell_tools:
        return ToolUse(command or None, output=output, failed=failed)
    # Codex's edits are patches.
    patched = [line.partition(": ")[2].strip() for line in command.splitlines() if line.startswith(_PATCH_HEADS)]
    paths = tuple(os.path.normpath(os.path.join(cwd, name)) for name in ([path] if path else patched))
    return ToolUse(None, paths * (tool in hooks.edit_tools), paths * (tool in hooks.read_tools), output, failed)
