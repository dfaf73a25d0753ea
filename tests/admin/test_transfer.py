import json
import random
import shutil
import zipfile

import pytest
from fake_model import FakeModel
from purge_support import KEPT, RULE, RULES, WORD, memory_of
from support import World, block, commit, git, write
from traces import traces

from mind_dag.admin.archive import FORMAT_VERSION
from mind_dag.settings.config import load_config
from mind_dag.settings.verdicts import add_verdicts, new_verdict
from mind_dag.stages.memory.review import decide
from mind_dag.stages.run import Run
from mind_dag.store import Store

MEMORIES = "select * exclude (project) from memories order by memory_id"


@pytest.fixture
def use(monkeypatch):
    def switch(world):
        for name, value in (("HOME", world.home), ("USERPROFILE", world.home), ("MIND_HOME", world.mind_home)):
            monkeypatch.setenv(name, str(value))
        monkeypatch.chdir(world.home)
        return world

    return switch


@pytest.fixture
def laptop(tmp_path):
    (home := tmp_path.resolve() / "laptop").mkdir()
    return World(home)


@pytest.fixture
def archive(world, project, tmp_path):
    write(project / ".mind" / "MEMORY.md", "decided to use redis because it is fast\n")
    commit(project, "Start the shop")
    world.session(project, name="secret-thread").user(RULE).bash("make test")
    world.session(project / "web", day=1).user(KEPT).edit("cart.ts").user("Never commit to main.")
    world.init(project)
    run = Run(world.mind_home)
    decide(run, memory_of(world, "Never commit to main."), "forget")
    add_verdicts(run.home, [new_verdict("remember", "I work from Lisbon")])
    world.mind("export", path := tmp_path / "mind.zip")
    return path


def edited(archive, changes):
    path = archive.with_name("edited.zip")
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in {*old.namelist(), *changes}:
            content = old.read(name) if name in old.namelist() else b""
            if (content := changes.get(name, bytes)(content)) is not None:
                new.writestr(name, content)
    return path


def header(**fields):
    return {"mind-export.json": lambda content: json.dumps(json.loads(content) | fields)}


def test_an_empty_home_gets_the_same_memories_and_a_repeat_changes_nothing(world, project, archive):
    before = world.tables()
    assert len(before["memories"]) == 4 and archive.stat().st_mode & 0o077 == 0
    shutil.rmtree(world.mind_home)
    shutil.rmtree(world.home / ".claude")
    world.mind("import", archive)
    after = world.tables()
    for table in ("memories", "evidence", "raw_events", "actions", "entities", "threads"):
        assert after[table] == before[table]
    world.mind("forget", memory_of(world, KEPT)["memory_id"])
    assert "pnpm" not in block(project)
    times = world.file_times()
    assert "here already" in world.mind("import", archive).stderr
    assert {path for path, now in world.file_times().items() if times.get(path) != now and now[1]} == set()


def test_paths_follow_the_home_folder_and_notes_follow_their_files(world, laptop, archive, use):
    memories = world.rows(MEMORIES)
    told = use(laptop).mind("import", archive).stderr
    shop = laptop.home / "code" / "shop"
    assert laptop.rows(MEMORIES) == memories and f"{shop} is not here" in told
    assert set(laptop.column("select project from memories")) == {str(shop), None}
    assert laptop.column("select file from actions where file is not null") == [str(shop / "web" / "cart.ts")]
    assert "redis" not in repr(laptop.tables()) and not shop.exists()


def test_merging_into_a_clone_that_is_registered_already(world, project, laptop, archive, use):
    clone = laptop.home / "elsewhere"
    git(world.home, "clone", "-q", project, clone)
    use(laptop).session(clone, day=4, name="on-the-laptop").user(KEPT)
    laptop.init(clone)
    laptop.mind("import", archive, "--map", f"{project}={clone}")
    assert memory_of(laptop, KEPT)["support"] == 2 and WORD in block(clone)
    assert laptop.column("select text from raw_events where source = 'git'") == ["Start the shop"]
    laptop.mind("export", back := archive.with_name("back.zip"))
    assert "Imported 2 records." in use(world).mind("import", back, "--map", f"{clone}={project}").stderr
    assert memory_of(world, KEPT)["support"] == 2


def test_an_older_export_does_not_bring_purged_text_back(world, archive):
    world.mind("pin", memory_of(world, RULE)["memory_id"])
    world.mind("export", archive)
    world.mind("purge", "--thread", "secret-thread", "--yes")
    world.mind("import", archive)
    assert traces(world.mind_home, WORD) == set()


def test_purges_travel_and_ask_before_they_delete(world, laptop, archive, use):
    use(laptop).mind("import", archive)
    use(world).mind("purge", WORD, "--yes")
    world.mind("export", archive)
    with zipfile.ZipFile(archive) as members:
        assert not any(WORD.encode() in members.read(name) for name in members.namelist())
    assert RULE in use(laptop).mind("import", archive, input="n\n", status=1).stdout
    assert RULE in laptop.typed()
    laptop.mind("import", archive, "--yes")
    assert traces(laptop.mind_home, WORD) == set() and KEPT in laptop.typed()


def test_replies_and_harmless_settings_travel_but_a_back_end_does_not(world, laptop, archive, use):
    model = FakeModel(world.home, findings=RULES, changes={KEPT: {"text": "Use pnpm rather than npm."}})
    backend = model.config()
    world.configure(f"{backend}[context]\nmax_rules = 7\nmax_gotchas = 1")
    write(world.mind_home / "global_edges.json", '[{"title": "Clocks drift", "stack_tags": []}]')
    world.index()
    world.mind("export", archive)
    use(laptop).configure("# mine\n[context]\nmax_gotchas = 2\n")
    assert "command back end" in laptop.mind("import", archive).stderr
    config = load_config(laptop.mind_home)
    assert (config.extract.backend, config.context.max_rules, config.context.max_gotchas) == ("local", 7, 2)
    assert "Clocks drift" in (laptop.mind_home / "global_edges.json").read_text()
    assert len(model.asked()) == 2
    laptop.configure(backend)
    laptop.index()
    assert laptop.rows(MEMORIES) == world.rows(MEMORIES) and model.asked() == []
    assert "Use pnpm rather than npm." in laptop.column("select text from memories")


def test_hidden_records_travel_with_their_rules(world, project, laptop, archive, use):
    world.configure(f"[ignore]\nprojects = [{json.dumps(str(project))}]")
    world.mind("export", archive)
    use(laptop).mind("import", archive)
    assert RULE not in laptop.typed()
    laptop.configure("")
    laptop.index()
    assert RULE in laptop.typed()


def test_an_export_cannot_choose_what_runs_is_read_or_is_written(laptop, archive, use):
    key = "ghp_" + "a1B2c3D4e5" * 4
    victim = use(laptop).repository("victim")
    projects = [{"path": str(path), "id": "1", "targets": ["CLAUDE.md"]} for path in (victim, laptop.home.parent)]
    changes = header(
        settings={"extract": {"backend": "command", "command": ["false"]}},
        sources=[{"kind": "events", "path": str(laptop.home)}],
        projects=projects,
    )
    changes |= {"../outside": lambda _: b"x", "records.jsonl": lambda held: held.replace(b"pnpm", key.encode())}
    laptop.mind("import", edited(archive, changes))
    assert load_config(laptop.mind_home).extract.backend == "local" and laptop.json("source", "list") == []
    assert [project["path"] for project in laptop.json("project", "list")] == [str(victim)]
    assert not (victim / "CLAUDE.md").exists() and not list(laptop.home.parent.rglob("outside"))
    assert traces(laptop.mind_home, key.lower()) == set() and "[REDACTED]" in repr(laptop.typed())


def test_bad_archives_are_refused_whole(laptop, archive, use):
    def records(old, new):
        return {"action_records.jsonl": lambda content: content.replace(old, new)}

    use(laptop)
    for changes, message in (
        (header(format=FORMAT_VERSION + 1, rows=None), "upgrade"),
        (header(rows={}), "the header counts"),
        (header(settings={"context": {"max_rules": -1}}), "max_rules"),
        (header(settings={"ignore": {"paths": ["!x"]}}), "ignore.paths"),
        (header(gotchas=[{"title": 3}]), "gotchas"),
        (header(projects=[{"path": "/a", "id": "1", "targets": ["../.bashrc"]}]), "not one of"),
        (header(projects=[{"path": "a", "id": "1", "targets": []}]), "not a full path"),
        ({"mind-export.json": lambda _: None}, "not a mind export"),
        ({"mind-export.json": lambda _: b"[" * 100_000}, "damaged"),
        ({"replies.jsonl": lambda _: None}, "replies.jsonl is missing"),
        ({"replies.jsonl": lambda _: b'{"key": "0000000000000000", "reply": "{}", "shard": "turns"}\n'}, "line 1"),
        ({"records.jsonl": lambda _: bytes(70 * 2**20)}, "expands"),
        (records(b'"ts":"2026', b'"ts":"9999'), "out of range"),
        (records(b'"position":', b'"position":99999999999999999999'), "action_records.jsonl: line 1"),
    ):
        path = edited(archive, changes)
        told = laptop.mind("import", path, status=1).output
        assert message in told and str(path) in told
    content, chance = archive.read_bytes(), random.Random(2)
    with zipfile.ZipFile(archive) as members:
        start = members.getinfo("records.jsonl").header_offset + 80
    flips = [content[:n] + bytes([content[n] ^ 4]) + content[n + 1 :] for n in range(start, start + 200, 20)]
    for broken in (b"", chance.randbytes(500), content[:-30], content[: len(content) // 2], *flips):
        assert "Nothing was imported" in laptop.mind("import", write(path, broken), status=1).output
    assert "OLD=NEW" in laptop.mind("import", archive, "--map", "/a", status=1).output
    assert "cannot read" in laptop.mind("import", laptop.home / "absent.zip", status=1).output
    assert not laptop.mind_home.exists()


def test_export_replaces_only_an_export(world, laptop, archive, use):
    thesis = write(world.home / "thesis.zip", "mine")
    assert "left alone" in world.mind("export", thesis, status=1).output and thesis.read_text() == "mine"
    assert "outside" in world.mind("export", world.mind_home / "a.zip", status=1).output
    assert "cannot write" in world.mind("export", world.home / "no" / "a.zip", status=1).output
    before = archive.read_bytes()
    Store(world.mind_home).snapshot().files("records")[0].write_bytes(b"broken")
    world.mind("export", archive, status=1)
    assert "nothing to export" in use(laptop).mind("export", archive, status=1).output
    assert archive.read_bytes() == before
