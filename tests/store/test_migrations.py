"""What a release wrote opens whole, and migrations survive a kill. `released/make.py` made the samples."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from fake_model import answer_folder, fence_of

from mind_dag import Mind
from mind_dag.pipeline.checks import wrong_schemas
from mind_dag.settings.purges import read_purges
from mind_dag.settings.verdicts import read_verdicts
from mind_dag.store import DamagedFile, Store, migrations
from mind_dag.store.schemas import TABLES

SAMPLE_HOME = "/tmp/mind-sample"
EXCHANGE = '[extract]\nbackend = "exchange"\nexchange_dir = "exchange"\n'
MEMORY = ("memory_id", "project", "text", "status", "pinned")


@pytest.fixture(params=sorted(Path(__file__).with_name("released").glob("*/home.zip")), ids=lambda p: p.parent.name)
def release(request):
    return request.param.parent


@pytest.fixture
def store(world, release):
    """Its transcripts and projects are gone, so nothing can be read again."""
    with zipfile.ZipFile(release / "home.zip") as home:
        home.extractall(world.mind_home)
    return Store(world.mind_home)


def as_released(release, home=SAMPLE_HOME):
    return json.loads((release / "expected.json").read_text().replace(SAMPLE_HOME, json.dumps(str(home))[1:-1]))


def assert_holds(world, table, expected, columns=None):
    columns = columns or list(expected[0])
    found = world.json("sql", f"select {', '.join(columns)} from {table} order by 1")
    assert found == [{name: row[name] for name in columns} for row in expected]


def assert_whole(world, expected):
    events = expected["raw_events"]
    assert_holds(world, "raw_events", events, [name for name in events[0] if name != "path"])
    # What was remembered names the verdicts file, which has moved with the home.
    read = [event for event in events if event["source"] != "mind"]
    assert_holds(world, "raw_events where source != 'mind'", read, ("event_id", "path"))
    assert_holds(world, "actions", expected["actions"])
    assert_holds(world, "memories", expected["memories"], MEMORY)
    snapshot = Store(world.mind_home).snapshot()
    replies = snapshot.read("replies", columns=list(expected["replies"][0]))
    assert replies.sort("key").to_dicts() == expected["replies"]
    verdicts, faults = read_verdicts(world.mind_home)
    assert ([verdict.action for verdict in verdicts], faults) == (["pin", "forget", "remember"], [])
    assert len(read_purges(world.mind_home)) == 1
    assert not [file for table in TABLES for file in wrong_schemas(snapshot, table).ids]


def assert_read_anew(world, expected):
    """The old replies have stood so far. New ones quote other words, yet ids resolve and verdicts hold."""
    quoted = {
        "^" + re.escape(found["quote"]): {"line": found["text"], "quotes": {"user1": found["quote"].partition(" ")[2]}}
        for row in expected["replies"]
        if row["shard"] == "turns"
        for found in json.loads(row["reply"]).get("findings", [])
    }
    world.index()
    rounds = []
    while prompts := answer_folder(world.mind_home / "exchange", {"findings": quoted}):
        rounds.append(set(map(fence_of, prompts)))
        world.index()
        held = world.rows("select project, text, status, pinned from memories")
        assert set(held) == {tuple(memory[name] for name in MEMORY[1:]) for memory in expected["memories"]}
        for memory in expected["memories"]:
            assert memory["text"] in world.mind("why", memory["memory_id"]).stdout
        assert len(rounds) <= 3
    assert "digests" in rounds[0] and rounds[-1] == {"items"}


def test_an_old_store_is_read_without_being_changed(world, release, store):
    before = world.file_times()
    assert_whole(world, as_released(release))
    assert world.file_times() == before


def test_an_old_store_is_whole_after_its_migrations_and_after_a_rebuild(world, release, store):
    expected = as_released(release)
    world.index()
    assert store.snapshot().manifest.migrations == tuple(migrations.MIGRATIONS)
    assert_whole(world, expected)
    assert_holds(world, "entities", expected["entities"], ("entity_id", "type", "title", "event_id"))
    for memory in expected["memories"]:
        assert memory["text"] in world.mind("why", memory["memory_id"]).stdout
    assert "summer-1" in [hit.source_id for hit in Mind(world.mind_home).search("Grünkohl", kind="event")]
    tables, files = world.tables(), world.file_times()
    world.index()
    assert world.file_times() == files
    world.index("--full")
    assert world.tables() == tables
    assert_read_anew(world, expected)


def test_what_an_old_store_hid_comes_back_when_the_rule_goes(world, store):
    world.configure(EXCHANGE)
    world.index()
    assert "Today it rained on the leeks." in world.typed()
    assert world.column("select command from actions where thread_id = 'hidden'") == ["ls"]


def test_an_old_export_imports_whole(world, release):
    world.configure(EXCHANGE)
    world.mind("import", release / "export.zip")
    expected = as_released(release, world.home)
    # Notes are not exported: their file is the truth.
    expected["raw_events"] = [event for event in expected["raw_events"] if event["source"] != "notes"]
    assert_whole(world, expected)
    assert Store(world.mind_home).snapshot().rows("ignored_records") > 0
    assert_read_anew(world, expected)


def test_the_first_step_makes_every_stage_due_and_keeps_what_is_known_of_the_records(store):
    before = store.snapshot().manifest
    store.migrate()
    after = store.snapshot().manifest
    kept = {name for name, stamp in before.stamps.items() if after.stamps.get(name) == stamp}
    assert kept == {"redactor", "ignored", "purged", "remembered", "consulted", "pairs_consulted"}
    assert after.shard_stamps["memories"] == dict.fromkeys(before.shard_stamps["memories"], "") != {}


STEPS = """
import os, pathlib, sys
from mind_dag.store import Store, migrations

def step(name):
    def note(transaction):
        transaction.put_state("steps", {"done": [*transaction.state("steps", dict).get("done", []), name]})
    return note

migrations.MIGRATIONS |= {name: step(name) for name in ("second", "third")}
renames, replace = iter(range(int(sys.argv[2]))), os.replace
os.replace = lambda *paths: os._exit(9) if next(renames, None) is None else replace(*paths)
store = Store(pathlib.Path(sys.argv[1]))
store.migrate()
print(*store.snapshot().state("steps", dict)["done"], store.snapshot().damage())
"""


@pytest.mark.parametrize("renames", range(8))
def test_each_step_is_done_once_and_in_order_wherever_a_kill_falls(store, renames):
    def migrate(renames):
        return subprocess.run([sys.executable, "-c", STEPS, store.home, str(renames)], capture_output=True, text=True)

    assert migrate(renames).returncode == 9
    assert migrate(1000).stdout == "second third []\n"


def test_a_writer_migrates_first_and_a_new_store_needs_no_step(store, tmp_path, monkeypatch):
    done = []
    monkeypatch.setitem(migrations.MIGRATIONS, "next", lambda transaction: done.append(transaction.folder))
    for each in (store, Store(tmp_path / "new")):
        with each.write() as transaction:
            assert transaction.manifest.migrations == tuple(migrations.MIGRATIONS)
        each.migrate()
    assert done == [store.folder]


def test_a_step_that_meets_damage_waits_for_the_repair(world, release, store, monkeypatch):
    monkeypatch.setitem(migrations.MIGRATIONS, "next", lambda transaction: transaction.read("sessions"))
    store.snapshot().files("sessions")[0].write_bytes(b"damaged")
    with pytest.raises(DamagedFile):
        store.migrate()
    assert "rebuilt sessions" in world.index().stderr
    assert store.snapshot().manifest.migrations[-1] == "next"
    assert_whole(world, as_released(release))


def test_a_store_that_a_later_version_migrated_is_refused_untouched(world, store, monkeypatch):
    with monkeypatch.context() as later:
        later.setitem(migrations.MIGRATIONS, "from-the-future", lambda transaction: None)
        store.migrate()
    before = world.file_times()
    for command in (["index"], ["sql", "select 1"], ["remember", "Dig deep."]):
        assert "from-the-future" in world.mind(*command, status=1).stderr
    assert world.file_times() == before
