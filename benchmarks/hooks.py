"""How long an agent waits for each hook.

    python benchmarks/hooks.py [HOME]

HOME is a throwaway home that `mind init` has indexed. It is written to. Without one, 189 projects are made.
Either way, one project gets as many notes as a hook will look at, and the hooks run there.
"""

import argparse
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
from pathlib import Path

import psutil

import mind_dag
from mind_dag.settings.config import save_settings
from mind_dag.store import Store

PROJECTS, NOTES, RUNS = 189, 1000, 21
MIND = (sys.executable, "-P", "-m", "mind_dag")


def new_project(root: Path, notes: list[str]) -> Path:
    (root / ".mind").mkdir(parents=True, exist_ok=True)
    subprocess.run(["git", "init", "-q", root], check=True)
    (root / ".mind" / "MEMORY.md").write_text("## 2026-03-01\n" + "".join(f"learned: {note}\n" for note in notes))
    return root


def measure(label: str, command: list[str], payloads: list[dict[str, object]], speaks: bool) -> None:
    walls, used = [], resource.getrusage(resource.RUSAGE_CHILDREN)
    for payload in payloads:
        started = time.perf_counter()
        done = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True, check=True)
        walls.append(1000 * (time.perf_counter() - started))
        if bool(done.stdout) != speaks:
            sys.exit(f"{label}: unexpected output {done.stdout!r}")
    now = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = 1000 * (now.ru_utime + now.ru_stime - used.ru_utime - used.ru_stime) / len(walls)
    print(f"{label:34} median {statistics.median(walls):4.0f} ms   slowest {max(walls):4.0f} ms   CPU {cpu:4.0f} ms")


def run(home: Path, *, staged: bool) -> None:
    mind_home = home / ".mind"
    os.environ.update(HOME=str(home), MIND_HOME=str(mind_home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "MIND_INTERNAL"):
        os.environ.pop(name, None)
    compileall.compile_dir(Path(mind_dag.__file__).parent, quiet=2)
    chance = random.Random(0)
    words = ["".join(chance.choices("bcdfgklmnprt", k=7)) for _ in range(5000)]
    notes = [" ".join(chance.sample(words, 12)) for _ in range(NOTES)]
    busy = new_project(home / "code" / "hook-benchmark", notes)
    others = [] if staged else [new_project(home / "code" / f"p{n}", notes[n : n + 5]) for n in range(PROJECTS - 1)]
    subprocess.run([*MIND, "init", "--yes", "--no-embed", busy, *others], check=True, capture_output=True)
    subprocess.run([*MIND, "remember", "--user", "Keep answers short."], check=True, capture_output=True)
    transcript = home / "benchmark-transcript.jsonl"
    message = {"role": "assistant", "content": "word " * 2000, "usage": {"input_tokens": 50_000}}
    transcript.write_text(f"{json.dumps({'type': 'assistant', 'message': message})}\n" * 2000)

    def hook(label: str, event: str, speaks: bool, **fields: str) -> None:
        given = {"cwd": str(busy), "transcript_path": str(transcript), **fields}
        payloads = [given | {"session_id": f"{time.time()}-{n}"} for n in range(RUNS)]
        measure(label, [*MIND, "hook", event, "--agent", "claude-code"], payloads, speaks)

    def set_mind_map(wanted: bool) -> None:
        with Store(mind_home).lock():
            save_settings(mind_home, "hooks", {"mind_map": wanted})
        subprocess.run([*MIND, "index", "--no-embed"], check=True, capture_output=True)

    print(f"{len(list(mind_home.glob('hooks/projects/*')))} projects, {RUNS} runs each")
    measure("Python alone", [sys.executable, "-c", ""], [{}] * RUNS, False)
    for label, wanted in (("session start, with the mind map", True), ("session start", False)):
        set_mind_map(wanted)
        hook(label, "session-start", True, source="startup")
    hook("prompt, nothing to say", "prompt", False, prompt="Rename the cart and run the tests again.")
    hook("prompt, with a memory", "prompt", True, prompt=f"What about {notes[NOTES // 2][:47]}?")
    hook("session end", "session-end", False, reason="other")
    while any(str(mind_home) in (process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"])):
        time.sleep(0.2)  # the capture is still writing


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", nargs="?", type=Path)
    if given_home := parser.parse_args().home:
        run(given_home.resolve(), staged=True)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(scratch).resolve(), staged=False)
