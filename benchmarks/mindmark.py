"""The size of each MindMark level in real tokens, and what the maps cost a run and a hook.

    python benchmarks/mindmark.py [--projects N] [--tokenizer NAME]

It works on the demo project and generated ones, in a temporary home.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, date, datetime
from pathlib import Path

from tokenizers import Tokenizer

from mind_dag.admin.demo import stage_demo
from mind_dag.pipeline.running import index, run_step
from mind_dag.pipeline.steps import STEPS
from mind_dag.settings.registry import Project, edit_registry
from mind_dag.stages.render.mindmark.current import current_map
from mind_dag.stages.render.mindmark.live import at_its_pressure
from mind_dag.stages.render.mindmark.model import LEVELS
from mind_dag.stages.render.mindmark.writing import render
from mind_dag.stages.run import Run

ROUNDS = 7
TURNS = 300
HOOK = """
import sys, time
from pathlib import Path
started = time.process_time()
from mind_dag.stages.render.mindmark.stored import map_for
assert map_for(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
print(time.process_time() - started)
"""


def token_counter(name: str) -> Callable[[str], int]:
    tokenizer = Tokenizer.from_pretrained(name)
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return lambda text: len(tokenizer.encode(text).ids)


def append_turns(project: Path, numbers: range) -> Path:
    transcript = Path.home() / ".claude" / "projects" / project.name / f"{project.name}.jsonl"
    transcript.parent.mkdir(parents=True, exist_ok=True)
    with transcript.open("a") as file:
        for number in numbers:
            message = {"role": "assistant", "model": "claude-sonnet-4-5", "usage": {"input_tokens": 42_000}}
            message["content"] = [{"type": "text", "text": f"Step {number} of {project.name} is done."}]
            record = {"type": "assistant", "uuid": f"{project.name}-{number}", "sessionId": project.name}
            record |= {"timestamp": datetime.now(UTC).isoformat(), "cwd": str(project)}
            print(json.dumps(record | {"message": message}), file=file)
    return transcript


def stage_milliseconds(home: Path) -> float:
    run, spent = Run(home, embed=False), 0.0
    for stage in STEPS:
        started = time.process_time()
        run_step(stage, run)
        spent += (time.process_time() - started) * (stage.name == "mindmark")
    return spent * 1000


def measure(folder: Path, projects: int, tokens: Callable[[str], int]) -> None:
    home, demo = folder / ".mind", stage_demo(folder, date.today())
    transcript = append_turns(demo, range(1))
    others = [folder / "code" / f"project{number}" for number in range(1, projects)]
    for other in others:
        other.mkdir()
        append_turns(other, range(TURNS))
    with edit_registry(home) as registry:
        registry.projects = [Project(str(path)) for path in (demo, *others)]
    index(Run(home, embed=False))

    mind_map = current_map(Run(home), str(demo), transcript)
    texts: dict[str, str] = {level: render(mind_map, level) for level in LEVELS}
    texts["critical"] = at_its_pressure(mind_map._replace(pressure="critical"))
    print(f"The demo project's map: {len(mind_map.resources)} resources, {len(mind_map.links)} links")
    for name, text in texts.items():
        ratio = tokens(texts["verbose"]) / tokens(text)
        print(f"  {name:9}{len(text):6} characters {tokens(text):5} tokens {ratio:5.1f}x")

    idle, busy, hook = [], [], []
    for number in range(1, ROUNDS + 1):
        idle.append(stage_milliseconds(home))
        append_turns([demo, *others][-1], range(TURNS + number, TURNS + number + 1))
        busy.append(stage_milliseconds(home))
        hook.append(1000 * float(subprocess.check_output([sys.executable, "-c", HOOK, home, demo, transcript])))
    print(f"CPU time with {projects} projects, median of {ROUNDS}")
    for label, times in (("nothing new", idle), ("one new turn", busy), ("a hook's map, with imports", hook)):
        print(f"  {label:28}{statistics.median(times):5.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--projects", type=int, default=189)
    parser.add_argument("--tokenizer", default="openai-community/gpt2")
    options = parser.parse_args()
    tokens = token_counter(options.tokenizer)
    os.environ.setdefault("HF_HOME", os.path.expanduser("~/.cache/huggingface"))
    with tempfile.TemporaryDirectory() as folder:
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            os.environ.pop(name, None)
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.path.realpath(folder)
        measure(Path.home(), options.projects, tokens)


if __name__ == "__main__":
    main()
