"""`mind init` at a real terminal."""

import json
import os

import pexpect
from support import MIND, block, write

from mind_dag.admin import daemon_control as control
from mind_dag.admin.repositories_in_history import repositories_in_history


def converse(cwd, *exchanges, programs="/nowhere"):
    environment = os.environ | {"PATH": f"{programs}:/usr/bin:/bin", "HF_HUB_OFFLINE": "1"}
    child = pexpect.spawn(MIND[0], [*MIND[1:], "init"], cwd=cwd, env=environment, timeout=90, encoding="utf-8")
    shown = ""
    for question, keys in exchanges:
        child.expect_exact(question)
        shown += child.before + child.after
        if not keys.endswith("\n"):
            child.waitnoecho()  # a key that is pressed before the terminal is raw is thrown away
        child.send(keys)
    shown += child.read()
    child.close()
    assert child.exitstatus == 0, shown
    return shown


def test_repositories_are_listed_busiest_first_and_vanished_ones_left_out(world, project):
    blog = world.repository("blog")
    (blog / "posts").mkdir()
    for cwd in (project, blog, blog / "posts", world.home / "gone"):
        world.session(cwd).user("hello")
    write(world.home / ".claude" / "projects" / "odd" / "broken.jsonl", b"\xff{{{\n")
    assert repositories_in_history() == [(str(blog), 2), (str(project), 1)]


def test_the_first_five_minutes(world, project):
    blog, unwanted = world.repository("blog"), world.repository("unwanted")
    world.session(project).user("Always use pnpm, never npm.").user(
        "money is integer cents everywhere in this codebase"
    )
    for cwd in (blog, blog, unwanted):
        world.session(cwd).user("Never force-push to main.")
    try:
        shown = converse(
            project,
            ("Numbers, all, or none", "7\n"),
            ("give numbers from 1 to 2", "1\n"),
            ("Look at it before anything is written?", "\n"),
            ("[q]uit", "a"),
            ("Write this to shop", "\n"),
            ("Write this to blog", "\n"),
            ("Connect claude-code", "\n"),
            ("Start the daemon", "\n"),
        )
        assert control.daemon_state(world.mind_home)
    finally:
        control.stop(world.mind_home)
    assert "integer cents" in shown.partition("Reviewed 1")[2].partition("Write this to shop")[0]
    assert f"{blog}  (2 conversations)" in shown
    assert "pnpm" in block(project) and "integer cents" in block(project) and "force-push" in block(blog)
    assert not (unwanted / "CLAUDE.md").exists()
    assert "SessionStart" in json.loads((world.home / ".claude" / "settings.json").read_text())["hooks"]


def test_from_the_home_folder_and_saying_no_to_the_rest(world, project):
    world.session(project).user("Always use pnpm, never npm.")
    converse(
        world.home,
        ("Numbers, all, or none", "\n"),
        ("Write this", "y\n"),
        ("Connect claude-code", "n\n"),
        ("Start the daemon", "n\n"),
    )
    assert "pnpm" in block(project)
    assert not (world.home / ".claude" / "settings.json").exists() and not control.daemon_state(world.mind_home)
    assert world.rows("from embeddings") == []


def test_each_project_gets_its_own_answer(world, project):
    blog = world.repository("blog")
    world.session(project).user("Always use pnpm, never npm.")
    world.session(blog).user("Never force-push to main.")
    shown = converse(
        project,
        ("Numbers, all, or none", "all\n"),
        ("Write this to shop", "n\n"),
        ("Write this to blog", "y\n"),
        ("Connect claude-code", "n\n"),
        ("Start the daemon", "n\n"),
    )
    assert "force-push" not in shown.partition("Write this to shop")[0]
    world.mind("index", "--no-embed")
    assert "force-push" in block(blog)
    assert not (project / "CLAUDE.md").exists() and not (project / ".mind").exists()


def test_the_agent_that_is_used_most_is_recommended_and_reads_before_the_diff(world, project):
    world.session(project).user("hello")
    message = {"type": "user", "timestamp": "2026-01-05T10:00:00Z"}
    turns = [message | {"id": str(n), "content": f"look at page {n}"} for n in range(3)]
    folder = world.home / ".gemini" / "tmp" / "shop"
    write(folder / ".project_root", str(project))
    write(folder / "chats" / "session-1.json", json.dumps({"sessionId": "one", "messages": turns}))
    for name in ("claude", "gemini"):
        script = f"#!/bin/sh\n: > '{world.home}/{name}-ran'\necho 'Please set an Auth method' >&2\nexit 41\n"
        write(world.home / "bin" / name, script).chmod(0o755)
    shown = converse(
        project,
        ("Use gemini as the judge?", "y\n"),
        ("Write this to shop", "n\n"),
        programs=world.home / "bin",
    )
    offer, _, afterwards = " ".join(shown.split()).partition("as the judge?")
    assert all(words in offer for words in ("It misses", "failed commands", "tokens for your 4 typed turns"))
    assert "not logged in" in afterwards and "4 turns that gemini has not read" in afterwards
    assert (world.home / "gemini-ran").exists() and not (world.home / "claude-ran").exists()
