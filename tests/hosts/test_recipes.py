"""A new reader, agent or kind of memory takes one new file and one registration. Tried on a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fake_model import answer_folder
from support import block, write

import mind_dag
from mind_dag.core.bundled import data_path

RULE, WRITTEN = "Never round amounts before adding them up.", "Always sign release tags."

READER = """
from mind_dag.sources.thread import Thread
from mind_dag.sources.times import parse_time


def read(reading):
    text, problems = reading.text()
    yield from problems
    for number, line in enumerate(text.splitlines(), 1):
        time, _, said = line.partition(" ")
        thread = Thread(reading.path.stem, "jottings", parse_time(time), position=number)
        yield from thread.event(f"{thread.id}:{number}", "user", "prompt", said)
"""

AGENT = """
from mind_dag.hosts.paths import ending
from mind_dag.hosts.record import START, Folder, History, Hooks, Host, Instructions, Server

_FOLDER = Folder(".wren", "WREN_HOME")

HOST = Host(
    "wren",
    "Wren",
    _FOLDER,
    history=(History("wren", "claude_code", 1, ending(".jsonl"), lambda: [_FOLDER.path / "chats"]),),
    edit_tools=("amend",),
    instructions=Instructions(names=("WREN.md",), user_names=("WREN.md",), targets=("WREN.md",)),
    hooks=Hooks("hooks.json", {START: "onOpen"}, reply=lambda event, context: {"say": context}),
    server=Server("tools.json", group="servers"),
)
"""


class Package:
    def __init__(self, folder):
        self.root = folder / "mind_dag"
        shutil.copytree(Path(mind_dag.__file__).parent, self.root)
        shutil.copytree(data_path(), folder / "data")

    def register(self, file, before, entry):
        text = (self.root / file).read_text()
        assert text.count(before) == 1
        write(self.root / file, text.replace(before, entry + before))

    def mind(self, *arguments, given=""):
        command = [sys.executable, "-P", "-m", "mind_dag", *map(str, arguments)]
        variables = os.environ | {"PYTHONPATH": str(self.root.parent)}
        done = subprocess.run(command, env=variables, input=given, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture
def package(tmp_path):
    return Package(tmp_path)


def test_a_new_reader(world, package):
    write(package.root / "sources" / "jottings.py", READER)
    package.register("sources/kinds.py", 'Kind("events"', 'Kind("jottings", "jottings", 1, ending(".jot")), ')

    write(world.home / "desk" / "monday.jot", "2026-03-02T09:00:00Z Order more paper.\n")
    package.mind("source", "add", "jottings", world.home / "desk")
    package.mind("index", "--no-embed")
    assert world.rows("select source, role, text from raw_events") == [("jottings", "user", "Order more paper.")]


def test_a_new_agent(world, project, package, monkeypatch):
    write(package.root / "hosts" / "wren.py", AGENT)
    package.register("hosts/__init__.py", '"gemini"', '"wren", ')

    monkeypatch.setenv("WREN_HOME", str(folder := world.home / "elsewhere"))
    write(folder / "WREN.md", f"- {WRITTEN}\n")
    session = world.session(project)
    session.user(RULE)
    session.user(WRITTEN)
    session.tool("amend", {"file_path": str(project / "till.py")})
    shutil.move(session.path.parent, folder / "chats")
    world.configure('[context]\ntargets = ["WREN.md"]')
    package.mind("init", "--yes", "--no-embed", project)
    published = block(project, "WREN.md")
    assert RULE[:-1] in published and "till.py" not in published and WRITTEN[:-1] not in published

    package.mind("connect", "wren")
    assert [*json.loads((folder / "hooks.json").read_text())["hooks"]] == ["onOpen"]
    assert json.loads((folder / "tools.json").read_text())["servers"]["mind-dag"]["env"]["WREN_HOME"] == str(folder)
    assert "Wren is connected" in package.mind("doctor")

    opening = json.dumps({"cwd": str(project)})
    said = json.loads(package.mind("hook", "onOpen", "--agent", "wren", given=opening))["say"]
    assert "till.py" in said and f"- {RULE}" not in said, "it has loaded the shared block, and has no private file"
    (project / "WREN.md").unlink()
    assert f"- {RULE}" in json.loads(package.mind("hook", "onOpen", "--agent", "wren", given=opening))["say"]

    package.mind("disconnect")
    assert sorted(os.listdir(folder)) == ["WREN.md", "chats"]


def test_a_new_kind_of_memory(world, project, package):
    write(package.root.parent / "data" / "prompts" / "term-extraction.md", "What a word means in this project.")
    entry = 'Kind("term", "term-extraction", "Term", "Terms", scope="workspace"), '
    package.register("stages/kinds.py", 'Kind("self_knowledge"', entry)

    world.session(project).user("A till is what we call one open basket.")
    world.configure('[extract]\nbackend = "exchange"\nexchange_dir = "prompts-out"')
    package.mind("init", "--yes", "--no-embed", project)
    script = {"findings": {"till": {"type": "term", "line": "A till is one open basket."}}}
    for expected in ("What a word means in this project.", '"type":"term"'):
        (prompt,) = answer_folder(world.mind_home / "prompts-out", script)
        assert expected in prompt
        package.mind("index", "--no-embed")
    assert world.rows("select kind, scope from memories") == [("term", "workspace")]
    assert "A till is one open basket." in block(project)
    (page,) = world.mind_home.glob("memory/workspaces/*/MEMORY.md")
    assert "## Terms" in page.read_text()
