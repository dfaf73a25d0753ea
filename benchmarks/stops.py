"""Replay every tool call in an indexed history through the hook before a command, and print each stop.

    python benchmarks/stops.py HOME

HOME is a throwaway home that `mind init` has indexed. Today's memories meet all calls, earlier ones too.
A call that is stopped is then made again, since in the history it did run.
"""

import argparse
import json
import os
import re
import time
from collections import Counter
from pathlib import Path

import polars as pl

from mind_dag.agents.hook import answer
from mind_dag.hosts import EDIT_TOOLS
from mind_dag.stages.extract.habits.stage import roots_of
from mind_dag.store import Store


def key_of(command: str) -> str:
    return "".join(command.split())[:250]


def whole_commands(home: Path) -> dict[str, str]:
    """The table keeps only a long command's start. Claude Code's transcripts have the rest."""
    found = {}
    for path in sorted(home.glob(".claude/projects/**/*.jsonl")):
        for literal in re.findall(r'"input": ?\{"command": ?("(?:[^"\\]|\\.)*")', path.read_text("utf-8", "replace")):
            command = json.loads(literal)
            found[key_of(command)] = command
    return found


def run(home: Path) -> None:
    os.environ["HOME"] = str(home)
    mind_home, whole, counts, started = home / ".mind", whole_commands(home), Counter[str](), time.time()
    actions = Store(mind_home).snapshot().read("actions").drop_nulls("project").sort("ts", "position", "action_id")
    for (project,), own in actions.group_by("project", maintain_order=True):
        # The calls name the project where its author had it.
        former = re.compile("|".join(map(re.escape, former_roots(str(project), own))))
        for call in own.iter_rows(named=True):
            counts["calls"] += 1
            if call["command"]:
                tool, field, given = "Bash", "command", whole.get(key_of(call["command"]), call["command"])
            elif call["file"] and call["tool"] in EDIT_TOOLS:
                tool, field, given = "Edit", "file_path", call["file"]
            else:
                continue
            counts["commands and edits"] += 1
            payload = {
                "session_id": f"{started}-{call['thread_id']}",
                "cwd": former.sub(str(project), call["cwd"] or str(project)),
                "tool_name": tool,
                "tool_input": {field: former.sub(str(project), given)},
            }
            if reply := answer(mind_home, "pre-tool", "claude-code", json.dumps(payload).encode()):
                counts["stops"] += 1
                reason = json.loads(reply)["hookSpecificOutput"]["permissionDecisionReason"].split("\n")[2:-2]
                shown = given if len(given) < 200 else f"{given[:120]} … {given[-80:]}"
                print(f"{Path(str(project)).name} {call['ts']:%F %R} {call['outcome']}: {shown!r}")
                print(f"    {' '.join(reason)[:300]}\n    error: {(call['error'] or '')[:120]!r}")
                counts["stopped twice"] += bool(answer(mind_home, "pre-tool", None, json.dumps(payload).encode()))
    print(dict(counts), f"{100 * counts['stops'] / max(counts['calls'], 1):.2f} stops in 100 calls")


def former_roots(project: str, actions: pl.DataFrame) -> list[str]:
    """The outermost folders that were its root, or have its name with or without the hyphens. Longest first."""
    name = re.compile(f"(.*?/{'-?'.join(map(re.escape, Path(project).name.split('-')))})/")
    found = {match[1] for file in actions["file"].drop_nulls() if (match := name.match(file))}
    found |= set(roots_of(project, actions).roots)
    outermost = [root for root in found if not any(root.startswith(f"{other}/") for other in found)]
    return sorted(outermost, key=len, reverse=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path)
    run(parser.parse_args().home.resolve())
