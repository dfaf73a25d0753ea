"""Whether a tool call is stopped: what it breaks, and what this session has done and been told."""

from __future__ import annotations

import contextlib
import json
import os
from functools import cache

from mind_dag.agents.session_log import mark
from mind_dag.core.home import HOOK_SESSIONS_FOLDER
from mind_dag.core.nested import MALFORMED
from mind_dag.core.repositories import checkout_name, git_folder_names, normal, repository_of, within
from mind_dag.hosts.record import PRE_TOOL
from mind_dag.stages.memory.triggers.matching import CHECK, Attempt

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from mind_dag.agents.call import Call
    from mind_dag.agents.tool_use import ToolUse
    from mind_dag.stages.render.hook_pages.pages import Stop

_MOST_LINES = 3
_TAIL_BYTES, _MOST_CALLS = 200_000, 30
_STOPPED = "stopped"


class _Journal:
    """A value for each key, of which only checksums are kept. It is appended to, as calls may run side by side."""

    def __init__(self, call: Call) -> None:
        self._path = os.path.join(call.home_folder, HOOK_SESSIONS_FOLDER, mark(f"\0tools{call.session or call.cwd}"))
        self._values: dict[str, str] = {}
        with contextlib.suppress(OSError), open(self._path, encoding="ascii", errors="replace") as file:
            self._values = {line[:16]: line[17:] for line in file.read().split("\n")}

    def get(self, key: str) -> str:
        return self._values.get(mark(key), "")

    def put(self, values: dict[str, str]) -> bool:
        try:
            if changed := "".join(f"{mark(key)} {value}\n" for key, value in values.items() if self.get(key) != value):
                os.makedirs(os.path.dirname(self._path), exist_ok=True)
                with open(self._path, "a", encoding="ascii") as file:
                    file.write(changed)
        except OSError:
            return False
        return True


def _inside(project: str | None, cwd: str) -> Callable[[str], str | None]:
    """A path within the project, or the same place in one of its worktrees. With no project, any path counts."""
    repository = repository_of(project) if project else None

    @cache
    def relative(path: str) -> str | None:
        path = os.path.realpath(path) if os.path.isabs(path) else path
        if not project:
            return inside if (inside := within(path, os.path.realpath(cwd))) is not None else normal(path)
        checkout = checkout_name(path)
        if repository and checkout and checkout != repository:
            if repository_of(path) != repository:
                return None  # a submodule or a clone, with rules of its own
            path = f"{repository}/{within(path, checkout)}"
        return within(path, project)

    return relative


def _branch(folder: str) -> str:
    checkout = checkout_name(folder)
    with contextlib.suppress(OSError):
        if folders := checkout and git_folder_names(checkout):
            with open(os.path.join(folders[0], "HEAD"), encoding="utf-8", errors="replace") as file:
                return file.read().strip().partition("refs/heads/")[2]
    return ""


def _latest_calls(call: Call, use: ToolUse, inside: Callable[[str], str | None]) -> list[Attempt]:
    """From the transcript's end, for a check that was learned, or a hook that was connected, after they ran."""
    if not (call.transcript_file and call.host.hooks):
        return []
    with open(call.transcript_file, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = file.read().decode(errors="replace")
    calls, hooks = [], call.host.hooks
    for piece in tail.split('"name":')[1:]:
        tool, _, rest = piece.partition(",")
        tool, (key, _, value) = tool.strip(' "'), rest.partition(":")
        if key.strip() in ('"input"', '"args"'):
            with contextlib.suppress(*MALFORMED, KeyError, TypeError):
                given = json.JSONDecoder().raw_decode(value.lstrip())[0]
                if tool in hooks.edit_tools:
                    calls.append(("", [str(given["file_path"])]))
                # The call in hand may be written there already.
                elif tool in hooks.shell_tools and given["command"] != use.command:
                    calls.append((str(given["command"]), []))
    return [Attempt(command, edited, call.cwd, inside) for command, edited in calls[-_MOST_CALLS:]]


def reason_to_stop(call: Call, use: ToolUse, project: str | None, stops: list[Stop]) -> str:
    inside = _inside(project, call.cwd)
    attempt, journal = Attempt(use.command, use.edited, normal(call.cwd), inside, _branch), _Journal(call)
    earlier: list[Attempt] | None = None
    broken: list[Stop] = []
    states, told = {}, {}
    for stop in stops:
        if stop["kind"] != CHECK:
            if (what := attempt.breaks(stop)) and (stop["strict"] or not journal.get(f"{stop['id']}\0{what}")):
                broken.append(stop)
                told[f"{stop['id']}\0{what}"] = _STOPPED
            continue
        key = f"{project}\0{stop['id']}\0{stop['pattern']}"
        state = journal.get(key)
        # Once an agent has been told and has gone ahead, it is left alone until its next edit.
        skipped, after = attempt.skips(stop, "due" if state == _STOPPED and stop["strict"] else state)
        if skipped and not state:
            earlier = _latest_calls(call, use, inside) if earlier is None else earlier
            for each in earlier:
                state = each.skips(stop, state)[1]
            skipped, after = attempt.skips(stop, state)
        # The call may make an edit of its own, each time that it is tried.
        same = f"{key}\0{use.command}" if state == _STOPPED or any(not c for c, _ in attempt.steps) else ""
        if skipped and (stop["strict"] or not (same and journal.get(same))):
            broken.append(stop)
            told |= {key: _STOPPED, f"{key}\0{use.command}": _STOPPED}
        elif after:
            states[key] = after
    # Nothing in a call that is stopped runs. And a stop that cannot be noted would come every time.
    if not journal.put(told if broken else states):
        broken = [stop for stop in broken if stop["strict"]]
    return _reason(call, project, broken) if broken else ""


def _reason(call: Call, project: str | None, broken: list[Stop]) -> str:
    from mind_dag.agents.interventions import note_intervention

    ordered = sorted(broken, key=lambda stop: (not stop["strict"], stop["observed"]))
    shown = list({stop["line"]: stop for stop in ordered}.values())[:_MOST_LINES]
    lines = ["This call was not run. It goes against this, from the user's memory (kept by mind-dag):"]
    for stop in shown:
        note_intervention(call.home_folder, project, stop["id"], PRE_TOOL)
        lines.append(f"- {stop['line']}" + (f" The user said: “{stop['quote']}”" if stop["quote"] else ""))
        checks = [each["pattern"] for each in broken if each["id"] == stop["id"] and each["kind"] == CHECK]
        if names := [f"a {check.strip('<>')} command" if check.startswith("<") else f"`{check}`" for check in checks]:
            lines.append(f"  Not run since the last edit: {', '.join(names)}.")
    if ordered[0]["strict"]:
        return "\n".join([*lines, "The user has made this strict. Do it another way, or ask them."])
    return "\n".join([*lines, "Follow it. If it does not apply here, make the same call again and it will go through."])
