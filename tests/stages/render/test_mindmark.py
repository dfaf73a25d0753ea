"""Maps of real projects: the stored asset, what hooks get, and `mind map`."""

import os
import shutil
import subprocess
import sys

import pytest
from support import write

from mind_dag.stages.render.mindmark.instruction_files import InstructionFiles
from mind_dag.stages.render.mindmark.model import number_of
from mind_dag.stages.render.mindmark.parsing import parse
from mind_dag.stages.render.mindmark.stored import map_for, map_path


def reply(session, tokens):
    message = {"role": "assistant", "model": "claude-haiku-4-5", "content": [], "usage": {"input_tokens": tokens}}
    return session.record("assistant", message=message)


def resources(text):
    return {each.name: each for each in parse(text, "output")[0].resources}


@pytest.fixture
def session(world, project, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_MAX_CONTEXT_TOKENS", raising=False)
    write(project / "CLAUDE.md", "Read @docs/style.md first.\n")
    write(project / "docs" / "style.md", "Short lines. " * 400)
    write(project / ".mind" / "MEMORY.md", "## 2026-03-02\ndecided: use quinces because they keep\n")
    session = reply(world.session(project).user("Always run the marmalade tests before you commit.").bash("ls"), 30_000)
    world.init(project)
    monkeypatch.chdir(project)
    return session


def test_the_map_tells_the_real_state_and_no_private_text(world, project, session):
    text = world.mind("map").stdout
    found = resources(text)
    assert "@state|ctx:30K/200K|pressure:low|" in text
    assert (found["conv"].status, found["conv"].facts) == ("hot", ("claude-code", "claude-haiku-4-5"))
    assert (found["ws/docs/style.md"].status, found["ws/docs/style.md"].size) == ("loaded", "~1.3K")
    assert sum(number_of(each.size) for each in found.values() if each.region == "active") == pytest.approx(
        30_000, 0.02
    )
    for table in ("raw_events", "actions", "entities"):
        assert found[f"sql/{table}"].facts[0].split()[0] == str(*world.column(f"select count(*) from {table}"))
        columns = found[f"sql/{table}"].notes[0].removeprefix("Columns: ")
        assert world.rows(f"select project, {columns} from {table}")
    assert found["memories"].facts[0] == "1 active"
    assert found["memory/notes"][:4] == ("cold", "memory/notes", "available", (".mind/MEMORY.md",))
    assert "- conv → search" in text
    assert "marmalade" not in text and "quinces" not in text
    stored = world.rows("select path, content from documents where kind = 'mindmark' order by project")
    assert stored == [(str(p), p.read_text()) for p in (map_path(world.mind_home, of) for of in (str(project), None))]


def test_the_level_follows_the_pressure_and_shrinks_with_it(world, project, session):
    texts = []
    for tokens in (40_000, 120_000, 160_000, 190_000):
        texts.append(map_for(world.mind_home, str(project), reply(session, tokens).path))
        assert parse(world.mind("map").stdout, "output")[1] == parse(texts[-1], "output")[1]
    maps = [parse(text, "output") for text in texts]
    assert [(found.pressure, level) for found, level in maps] == [
        ("low", "verbose"),
        ("medium", "dense"),
        ("high", "ultra"),
        ("critical", "ultra"),
    ]
    assert len(texts[0]) > len(texts[1]) > len(texts[2]) > len(texts[3])
    assert "search" in resources(texts[3])
    assert parse(world.mind("map", "--level", "verbose").stdout, "output")[1] == "verbose"


def test_the_latest_transcript_is_this_projects_newest_whatever_the_files_times(world, project, session):
    reply(world.session(project / "docs", day=5), 77_000)
    reply(world.session(world.repository("other"), day=9), 88_000)
    os.utime(session.path)
    assert "ctx:77K/" in world.mind("map").stdout
    assert "ctx:88K/" in world.mind("map", "--all").stdout
    assert "ctx:30K/" in world.mind("map", "--transcript", session.path).stdout


def test_incremental_equals_full_and_only_the_touched_maps_are_written(world, project, session):
    other = world.repository("deli")
    world.session(other).user("What does the till module do?")
    world.init(other)
    before = world.file_times()
    world.index()
    assert world.file_times() == before
    session.user("And now the labels, please.")
    world.index()
    touched = {path for path, time in world.file_times().items() if before.get(path) != time}
    assert {path for path in touched if path.parent.name == "mindmark"} == {
        map_path(world.mind_home, str(project)),
        map_path(world.mind_home, None),
    }
    incremental = world.tables()["documents"]
    world.index("--full")
    assert world.tables()["documents"] == incremental


def test_a_turn_in_a_long_history_leaves_the_maps_as_they_are(world, project, session):
    for number in range(118 - world.column("select count(*) from raw_events")[0]):
        session.assistant(f"Step {number}.")
    world.index()
    path = map_path(world.mind_home, str(project))
    assert resources(path.read_text())["sql/raw_events"].facts == ("~120 rows",)
    before = path.stat().st_mtime_ns
    session.assistant("One more step.")
    world.index()
    assert path.stat().st_mtime_ns == before


def test_what_cannot_be_reached_is_offline(world, project, session, monkeypatch):
    export = write(world.home / "private-name.jsonl", "")
    world.mind("source", "add", "events", export)
    world.init(other := world.repository("deli"))
    export.unlink()
    shutil.rmtree(other)
    world.index()
    assert not map_path(world.mind_home, str(other)).exists()
    shutil.rmtree(world.mind_home / "search")
    monkeypatch.setenv("HF_HUB_CACHE", str(world.home / "empty"))
    text = world.mind("map", "--all").stdout
    offline = {
        name for name, each in resources(text).items() if (each.region, each.status) == ("offline", "unavailable")
    }
    assert offline == {"source/events", "projects", "search", "model/embedding"}
    assert "private-name" not in text and "deli" not in text


def test_drift_is_found(world, project, session):
    saved = write(world.home / "saved.md", world.mind("map", "--level", "dense").stdout)
    assert "no drift in 3 files" in world.mind("map", "validate", saved).stdout, "shared, private and imported"
    assert world.mind("map", "diff", saved).stdout == ""
    write(project / "docs" / "style.md", "Long lines!! " * 400)
    assert "docs/style.md has changed" in world.mind("map", "validate", saved, status=1).stdout
    assert "docs/style.md has changed" in world.mind("map", "validate", status=1).stdout
    assert "+ Active | ws/docs/style.md: changed" in world.mind("map", "diff", saved, status=1).stdout
    assert resources(map_for(world.mind_home, str(project), None))["ws/docs/style.md"].facts == ("changed",)
    world.index()
    world.mind("map", "validate")
    (project / "docs" / "style.md").unlink()
    assert "docs/style.md is gone" in world.mind("map", "validate", saved, status=1).stdout


def test_a_damaged_map_is_not_injected_and_is_written_again(world, project, session):
    path = write(map_path(world.mind_home, str(project)), "torn")
    assert map_for(world.mind_home, str(project), session.path) is None
    assert f"{path}:1: " in world.mind("map", status=1).stderr
    world.index()
    assert map_for(world.mind_home, str(project), session.path)


def test_hooks_get_their_map_from_the_standard_library_alone(world, project, session):
    script = (
        "import sys; from pathlib import Path; before = set(sys.modules)\n"
        "from mind_dag.stages.render.mindmark.stored import map_for\n"
        "assert map_for(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    command = [sys.executable, "-c", script, world.mind_home, project, session.path]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.split() == ["mind_dag"]


def test_files_are_converted_and_merged_without_a_store(world):
    first = write(world.home / "a.md", "@MM0.1|9K/200K:low\r\n@I: logs●5K\r\n".encode("utf-16"))
    dense = world.mind("map", "convert", first, "--level", "dense").stdout
    assert "- logs: [5K] ●" in dense
    merged = world.mind("map", "merge", first, "-", "--level", "ultra", input=dense.replace("logs", "mail")).stdout
    assert merged == "@MM0.1|9K/200K:low\n@I: logs●5K|mail●5K\n"
    assert "<stdin>:2: " in world.mind("map", "validate", "-", input="@MM0.1|9K/200K:low\nrubbish", status=1).stderr
    assert "absent.md: cannot read" in world.mind("map", "diff", first, "absent.md", status=1).stderr
    assert "mind init" in world.mind("map", status=1).stderr
    assert map_for(world.mind_home, None, None) is None
    assert not world.mind_home.exists()


def test_each_agent_loads_its_own_files(isolated):
    root = isolated / "code" / "shop"
    for name, text in {
        "AGENTS.md": "Shared. @more.md",
        "more.md": "Imported, and importing @AGENTS.md in a circle. `@quoted.md` is no import.",
        "quoted.md": "Only mentioned.",
        "GEMINI.md": "For Gemini.",
        ".claude/rules/always.md": "Loaded at launch.",
        ".claude/rules/api/scoped.md": "---\npaths:\n  - api/**\n---\nLoaded later.",
        "../../.claude/CLAUDE.md": "For every project.",
        "../../.codex/AGENTS.md": "Replaced.",
        "../../.codex/AGENTS.override.md": "Replacing.",
    }.items():
        root.mkdir(parents=True, exist_ok=True)
        write(root / name, text)

    def names(agent, region="active"):
        found = InstructionFiles().resources(str(root), [agent])
        return {each.name.partition("/")[2] for each in found if each.region == region}

    assert names("claude-code") == {"~/.claude/CLAUDE.md", "AGENTS.md", "more.md", ".claude/rules/always.md"}
    assert names("claude-code", "cold") == {"GEMINI.md", ".claude/rules/api/scoped.md"}
    assert names("codex") == {"~/.codex/AGENTS.override.md", "AGENTS.md"}
    assert names("gemini") == {"GEMINI.md"}
    write(root.parent / "CLAUDE.md", "From the folder above.")
    assert names("claude-code") == {"~/.claude/CLAUDE.md", "~/code/CLAUDE.md", ".claude/rules/always.md"}


def test_many_odd_file_names_stay_inert_and_within_the_limit_of_a_hook(world, project, session):
    for number in range(60):
        write(project / ".claude" / "rules" / f"{number}\n## Links `@x` <!-- {'|' * 200}.md", f"Rule {number}.")
    world.index()
    stored = map_path(world.mind_home, str(project)).read_text()
    assert stored.count("\n## Links") == 1 and not {"`", "<!--", "@x"} & {*stored.split()}
    assert resources(stored)["ws"].facts == ("51 further files",)
    world.mind("map", "validate")
    assert len(map_for(world.mind_home, str(project), session.path)) <= 5000
