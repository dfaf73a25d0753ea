"""The pipeline with a model as its judge. The model is a real process that follows a script."""

import json
import sys

import pytest
from support import block, write

MODEL = r"""
import json, pathlib, sys
prompt, folder = sys.stdin.read(), pathlib.Path(sys.argv[1])
lines = [json.loads(line) for line in prompt.splitlines() if line.startswith('{"n":')]
with open(folder / "asked.jsonl", "a") as log:
    print(json.dumps({"lines": lines, "prompt": prompt}), file=log)
if (folder / "broken").exists():
    sys.exit("out of order")
from mind_dag.store import Store
with Store(folder / ".mind").lock():  # this would wait for ever if the caller held the lock
    pass
if "<pairs>" in prompt:
    print(json.dumps({"pairs": [{"n": line["n"], "relation": "same"} for line in lines]}))
else:
    rules = {"tuesdays": "Release the shop on Tuesdays.", "second day": "Release the shop weekly after Monday."}
    print(json.dumps({"findings": [
        {"n": line["n"], "quote": line["user"], "type": "workspace_convention", "rule": rule, "status": "sure", "p": 90}
        for line in lines for cue, rule in rules.items() if cue in line["user"]]}))
"""


@pytest.fixture
def asked(world, project):
    command = [sys.executable, str(write(world.home / "model.py", MODEL)), str(world.home)]
    world.configure(f'[extract]\nbackend = "command"\ncommand = {json.dumps(command)}\ntimeout_seconds = 60')
    world.session(project).user("it goes out tuesdays")

    def since_last_time():
        log = world.home / "asked.jsonl"
        calls = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
        log.unlink(missing_ok=True)
        return calls

    return since_last_time


def test_each_turn_is_paid_for_once(world, project, asked):
    world.init(project)
    assert "Release the shop on Tuesdays." in block(project) and len(asked()) == 1
    world.index("--full")
    assert asked() == []
    world.session(project, day=1).user("fix the cart")
    world.index()
    assert [line["user"] for call in asked() for line in call["lines"]] == ["fix the cart"]


def test_a_changed_prompt_redoes_only_its_analysis(world, project, asked):
    world.init(project)
    before = set(world.rows("select analysis, version from analysis_runs"))
    asked()
    write(world.mind_home / "prompts" / "self-knowledge-extraction.md", "Find hobbies.")
    world.index()
    (call,) = asked()
    changed = set(world.rows("select analysis, version from analysis_runs")) - before
    assert "Find hobbies." in call["prompt"] and [name for name, _ in changed] == ["self-knowledge-extraction"]
    assert "Release the shop on Tuesdays." in block(project)


def test_a_failed_chunk_stops_nothing_and_is_retried(world, project, asked):
    broken = write(world.home / "broken", "")
    world.init(project)
    assert world.column("select distinct status from analysis_runs") == ["failed"]
    assert "Last session" in block(project) and "failed" in world.mind("status").stdout
    broken.unlink()
    world.index()
    assert world.rows("select distinct status, error from analysis_runs") == [("done", None)]


def test_the_model_judges_repeats(world, project, asked):
    world.session(project, day=1).user("we ship on the second day of the week")
    world.init(project)
    assert world.column("select support from memories") == [2]


def test_a_verdict_survives_a_new_back_end(world, project, asked):
    world.init(project)
    world.mind("pin", world.column("select memory_id from memories")[0])
    world.mind("judge", "local")
    assert "Release the shop on Tuesdays." in block(project)


def test_yes_is_not_consent_and_a_typed_yes_is(world, project, monkeypatch):
    agent = write(world.home / "bin" / "claude", f"#!/bin/sh\n: > '{world.home}/called'\nexit 1\n")
    agent.chmod(0o755)
    world.session(project).user("hello")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(agent.parent))
        patch.setenv("ANTHROPIC_API_KEY", "anything")
        world.init(project)
        assert "tokens" in world.mind("judge", "claude", input="\n").stdout
        assert not (world.home / "called").exists()
        world.mind("judge", "claude", input="y\n")
    assert (world.home / "called").exists()


def test_our_own_requests_are_never_ingested(world, project):
    from mind_dag.stages.extract.llm import MARKER

    world.session(project).user(f"{MARKER}\nAlways use pnpm").assistant("{}")
    world.init(project)
    assert world.rows("select * from raw_events where source = 'claude-code'") == []


def test_extract_and_eval_need_no_store(world):
    rule = "From now on, always use pnpm, never npm."
    turns = [
        {"id": "a", "text": rule, "label": "keep", "quotes": [rule]},
        {"id": "b", "text": "go on", "label": "drop"},
    ]
    file = write(world.home / "turns.jsonl", "".join(json.dumps(turn) + "\n" for turn in turns) + "junk\n")
    result = world.mind("extract", file)
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["facets"][0]["quote"], first["facets"][0]["status"], second["facets"]) == (rule, "active", [])
    assert f"{file}:3" in result.stderr
    assert world.json("eval", file)[0]["published"] == {"precision": 1.0, "recall": 1.0, "f1": 1.0}
    assert world.json("eval")[0]["keeps"] > 30
    assert not (world.mind_home / "store").exists()
