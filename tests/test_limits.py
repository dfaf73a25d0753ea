"""Input beyond a limit is cut or named, stops nothing else, and docs/limits.md gives the numbers that the code has."""

import importlib
import json
import re

import pytest
from servers import ROOT
from support import block, git, write

from mind_dag.core import home
from mind_dag.sources import exports
from mind_dag.stages.ingest.sink import MAX_NAME, MAX_TEXT

RULE = "Always use tabs in the Makefile."
# The first is too deep for any parser. The second passes those written in C, and fails Python code that recurses.
DEPTHS = (100_000, 1_200)
UNITS = {"": 1, "kB": 10**3, "MB": 10**6, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def test_the_page_gives_the_numbers_that_the_code_has():
    """Each number in the table's second column is followed by a comment that names its constant."""
    rows = [line.split(" | ") for line in (ROOT / "docs/limits.md").read_text().splitlines() if line.startswith("| ")]
    cells = [row[1] for row in rows if row[1] not in ("Limit", "---")]
    assert cells
    for cell in cells:
        stated = re.findall(rf"(\d[\d,]*) ?({'|'.join(filter(None, UNITS))})?[a-z ]*<!-- (\S+) -->", cell)
        assert 0 < len(stated) == len(re.findall(r"\d[\d,]*", re.sub("<!--.*?-->", "", cell))), cell
        for number, unit, constant in stated:
            module, _, name = f"mind_dag.{constant}".rpartition(".")
            assert int(number.replace(",", "")) * UNITS[unit] == getattr(importlib.import_module(module), name), cell


def test_long_texts_are_cut_whatever_their_source_but_notes_are_read_whole(world, project):
    long = "lorem ipsum " * (MAX_TEXT // 10)
    git(project, "commit", "--allow-empty", "-F", write(world.home / "message", f"Squash\n\n{long}"))
    write(project / ".mind" / "MEMORY.md", f"{long}\n\ndecided: use Postgres because we need joins\n")
    world.session(project).user(long).assistant(long).bash(long)
    event = dict.fromkeys(("id", "thread", "author", "agent", "text"), long)
    lines = [event | {"id": long + end, "time": "2026-03-02T09:00:00Z", "role": "other"} for end in "ab"]
    world.mind("source", "add", "events", write(world.home / "e.jsonl", "".join(json.dumps(e) + "\n" for e in lines)))
    world.init(project)
    longest = dict(world.rows("select source, max(length(text)) from raw_events group by all"))
    assert longest.pop("notes") > MAX_TEXT and "use Postgres" in block(project)
    assert len(longest) == 3 and all(MAX_TEXT - 12 < length <= MAX_TEXT for length in longest.values())
    names = "select length(source_id), length(thread_id), length(author) from raw_events where source = 'events'"
    assert world.rows(names) == [(MAX_NAME,) * 3] * 2


@pytest.mark.parametrize("depth", DEPTHS)
def test_deep_nesting_in_any_file_is_passed_over(world, project, depth):
    deep = nested(depth)
    session = world.session(project).user("hello")
    world.init(project)
    for name in (
        *(home.VERDICTS_FILE, home.JOURNAL_FILE, home.CONNECTIONS_FILE, home.DAEMON_STATE_FILE),
        *(f"{home.OUTBOX_FOLDER}/deep.json", f"{home.PENDING_SAVES_FOLDER}/deep.json"),
    ):
        write(world.mind_home / name, deep + "\n")
    for inventory in (world.mind_home / home.LEXICAL_FOLDER).glob(".seal.json"):
        write(inventory, deep)
    for name in ("package.json", "composer.json", ".mcp.json", ".claude/settings.json"):
        write(project / name, deep)
    write(project / "pyproject.toml", "a = " + "[" * depth + "]" * depth)
    write(project / ".mind" / "config.toml", "[feedback]\nenabled" + ".a" * 1_200 + " = 1\n")
    session.raw(deep.encode() + b"\n")
    for field in ("toolUseResult", "planContent", "message"):
        record = {"type": "user", "uuid": field, "sessionId": session.name, "timestamp": session.time.isoformat()}
        record |= {"cwd": str(project), "message": {"role": "user", "content": "go on"}, field: {"answers": "DEEP"}}
        session.raw(json.dumps(record).replace('"DEEP"', deep).encode() + b"\n")
    session.user(RULE)
    assert f"{home.VERDICTS_FILE}:1: " in world.index().stderr
    assert RULE in block(project)
    for command in (("status",), ("daemon", "status"), ("search", "Makefile"), ("remember", "Prices are in cents.")):
        world.mind(*command)


@pytest.mark.parametrize(
    "name", [home.CONFIG_FILE, home.PROJECTS_FILE, f"{home.PURGES_FOLDER}/0123456789abcdef.json", "store/manifest.json"]
)
def test_deep_nesting_in_a_file_that_a_run_needs_is_an_error_that_names_it(world, name):
    path = write(world.mind_home / name, nested(DEPTHS[0]) if name.endswith(".json") else "a = " + "[" * DEPTHS[0])
    assert str(path) in world.mind("remember", RULE, status=1).stderr


def test_an_export_is_read_up_to_a_conversation_that_is_nested_too_deeply(world):
    # Brackets and quotes inside a text are not nesting.
    text = 'a path C:\\ and a quote " then ' + "[" * 5 * exports.MAX_DEPTH
    message = {"uuid": "m", "sender": "human", "text": text, "created_at": "2026-03-02T09:00:00Z"}
    good = json.dumps({"uuid": "c", "created_at": message["created_at"], "chat_messages": [message]})
    path = write(world.home / "conversations.json", f"[{good}, {nested(10 * exports.MAX_DEPTH)}]")
    world.mind("source", "add", "claude-ai", path)
    world.index()
    assert world.typed() == [text]
    assert ["nested deeper" in reason for reason in world.column("select reason from problems")] == [True]
