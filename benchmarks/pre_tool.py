"""The hook before a command against a bare Python start, with 1,000 memories and a 20 MB transcript.

    python benchmarks/pre_tool.py

Every memory has a trigger. The cases take turns, so that other work on the machine weighs on all alike.
"""

import compileall
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import mind_dag
from mind_dag.settings.verdicts import add_verdicts, new_verdict

MEMORIES, CHECKS, RUNS, MOST = 1000, 10, 41, 2.5
PYTHON = (sys.executable, "-P")
MIND = (*PYTHON, "-m", "mind_dag")


def prepared(home: Path) -> tuple[Path, Path, list[str]]:
    os.environ.update(HOME=str(home), MIND_HOME=str(home / ".mind"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "MIND_INTERNAL"):
        os.environ.pop(name, None)
    compileall.compile_dir(Path(mind_dag.__file__).parent, quiet=2)
    project, chance = home / "shop", random.Random(0)
    subprocess.run(["git", "init", "-q", project], check=True)
    subprocess.run([*MIND, "init", "--yes", "--no-embed", project], check=True, capture_output=True)
    words = ["".join(chance.choices("bcdfgklmnprt", k=8)) for _ in range(MEMORIES)]
    forms = ["Run `{}` before committing."] * CHECKS + ["Never run `{}`.", "Never edit `{}/`."] * MEMORIES
    rules = [form.format(word) for form, word in zip(forms, words, strict=False)]
    add_verdicts(home / ".mind", [new_verdict("remember", rule, project=str(project)) for rule in rules])
    subprocess.run([*MIND, "index", "--no-embed"], check=True, capture_output=True)
    listed = subprocess.run([*MIND, "triggers", "--all", "--json"], check=True, capture_output=True).stdout
    print(f"{len(json.loads(listed))} triggers, {RUNS} runs each")
    call = {"type": "tool_use", "name": "Bash", "input": {"command": "git diff | head"}}
    record = {"type": "assistant", "message": {"content": [{"type": "text", "text": "word " * 2000}, call]}}
    (transcript := home / "transcript.jsonl").write_text(f"{json.dumps(record)}\n" * 2000)
    return project, transcript, words


def run(home: Path) -> None:
    project, transcript, words = prepared(home)
    cases = {
        "a command that passes": ("Bash", {"command": "cd web && git status | head"}, False),
        "an edit that passes": ("Edit", {"file_path": str(project / "cart.py")}, False),
        "a command that is stopped": ("Bash", {"command": f"cd web && {words[CHECKS]} --all"}, True),
        "a commit that is stopped": ("Bash", {"command": "git commit -am 'Fix the cart'"}, True),
    }
    walls, cpus = defaultdict(list), defaultdict(list)

    def measure(label: str, command: list[str], payload: object, stops: bool) -> None:
        used, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True, check=True)
        walls[label].append(1000 * (time.perf_counter() - started))
        now = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpus[label].append(1000 * (now.ru_utime + now.ru_stime - used.ru_utime - used.ru_stime))
        if (b'"deny"' in done.stdout) != stops:
            sys.exit(f"{label}: unexpected output {done.stdout!r}")

    for number in range(RUNS):
        measure("Python alone", [*PYTHON, "-c", ""], {}, False)
        for label, (tool, given, stops) in cases.items():
            payload = {"session_id": f"{label}{number}", "cwd": str(project), "transcript_path": str(transcript)}
            hook = [*MIND, "hook", "pre-tool", "--agent", "claude-code"]
            measure(label, hook, payload | {"tool_name": tool, "tool_input": given}, stops)
    wall, cpu = ({label: statistics.median(times) for label, times in each.items()} for each in (walls, cpus))
    for label in wall:
        ratios = wall[label] / wall["Python alone"], cpu[label] / cpu["Python alone"]
        print(f"{label:28} {wall[label]:4.0f} ms  x{ratios[0]:.2f}   CPU {cpu[label]:4.0f} ms  x{ratios[1]:.2f}")
    if max(wall.values()) > MOST * wall["Python alone"]:
        sys.exit(f"more than {MOST} times a bare start")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch).resolve())
