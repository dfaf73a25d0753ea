"""`mind init` at a real terminal."""

import json
import os

import pexpect
from support import MIND, block, write

from mind_dag.admin import daemon_control as control
from mind_dag.admin.repositories_in_history import repositories_in_history


def converse(cwd, *exchanges):
    environment = os.environ | {"PATH": "/usr/bin:/bin", "HF_HUB_OFFLINE": "1"}
    child = pexpect.spawn(MIND[0], [*MIND[1:], "init"], cwd=cwd, env=environment, timeout=180, encoding="utf-8")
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
            ("Write this", "\n"),
            ("Look at the best 1?", "\n"),
            ("[q]uit", "a"),
            ("Connect claude-code", "\n"),
            ("Start the daemon", "\n"),
        )
        assert control.daemon_state(world.mind_home)
    finally:
        control.stop(world.mind_home)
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
