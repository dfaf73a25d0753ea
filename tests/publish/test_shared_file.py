"""The shared file and the private one, under real git."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import commit, git, write

from mind_dag.core import markers

TABS, MOCKS, MONEY = (
    "Always use tabs in the Makefile.",
    "Never mock the database in tests.",
    "Always use decimals for money.",
)
THEIRS = "Run the migrations before seeding."


@pytest.fixture
def shop(world):
    """Its block, with one rule, is committed."""
    root = world.repository("shop")
    write(root / "CLAUDE.md", "# Shop\n")
    commit(root, "Begin")
    git(root, "branch", "before")
    world.session(root).user(TABS)
    world.init(root)
    commit(root, "Keep the block")
    return root


def learn(world, root, rule):
    world.session(root, day=next(world.serial)).user(rule)
    world.index()


def shared(root):
    return (root / "CLAUDE.md").read_text()


def private(root):
    return (root / "CLAUDE.local.md").read_text()


def is_clean(root):
    return not subprocess.check_output(["git", "-C", root, "status", "--porcelain"])


def forgotten(world):
    return world.column("select text from memories where status = 'forgotten'")


def opening(folder):
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(folder), "source": "startup"}
    command = [Path(sys.executable).with_name("mind"), "hook", "session-start"]
    return subprocess.check_output(command, input=json.dumps(payload), text=True)


def test_work_that_teaches_nothing_changes_only_the_private_file(world, shop):
    session = world.session(shop, day=3)
    session.user("Fix the invoice footer, please.")
    session.edit(str(shop / "invoice.py"))
    world.index()
    assert is_clean(shop)
    assert "invoice.py" in private(shop) and TABS not in private(shop)
    assert markers.read_block(shared(shop).encode()) == f"## Working Rules (from the user)\n- {TABS}"
    assert TABS not in opening(shop) and "Fix the invoice footer" in opening(shop)


def test_an_old_branch_and_a_worktree_are_left_alone_and_told_what_they_lack_or_have_wrong(world, shop, monkeypatch):
    git(shop, "branch", "old")
    learn(world, shop, MOCKS)
    monkeypatch.chdir(shop)
    world.mind("forget", *world.column("select memory_id from memories where text like '%tabs%'"))
    commit(shop, "Update the block")
    git(shop, "worktree", "add", "-b", "next", tree := shop.with_name("next"), "old")
    assert MOCKS in (told := opening(tree)) and TABS in told.partition("No Longer Holds")[2]
    git(shop, "checkout", "old")
    world.index()
    assert is_clean(shop) and forgotten(world) == [TABS]
    assert MOCKS in private(shop) and TABS in private(shop).partition("No Longer Holds")[2]
    assert not opening(shop).strip()
    before = world.file_times()
    world.index()
    assert world.file_times() == before
    git(shop, "checkout", "before")
    world.index()
    assert is_clean(shop) and MOCKS in private(shop)
    git(shop, "checkout", "main")
    world.index()
    assert is_clean(shop) and MOCKS not in private(shop) and TABS not in private(shop)


@pytest.mark.parametrize(
    ("leave", "come_back"),
    [
        (("bisect", "start"), ("bisect", "reset")),
        (("checkout", "--detach"), ("checkout", "main")),
        (("-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD"), ("rebase", "--continue")),
    ],
)
def test_a_new_rule_waits_in_the_private_file_until_git_is_done(world, shop, leave, come_back):
    git(shop, *leave)
    learn(world, shop, MOCKS)
    assert is_clean(shop) and MOCKS in private(shop)
    git(shop, *come_back)
    world.index()
    assert MOCKS in shared(shop) and MOCKS not in private(shop)


def test_a_stashed_rule_is_neither_forgotten_nor_written_again_until_asked(world, shop):
    learn(world, shop, MOCKS)
    git(shop, "stash")
    world.index()
    assert is_clean(shop) and MOCKS in private(shop) and not forgotten(world)
    world.mind("block", "write", "--all")
    assert MOCKS in shared(shop) and MOCKS not in private(shop)


def test_a_teammates_lines_are_kept_and_not_learned_and_their_deletions_forget_nothing(world, shop):
    learn(world, shop, MOCKS)
    commit(shop, "Update the block")
    git(shop, "clone", shop, clone := shop.with_name("theirs"))
    write(clone / "CLAUDE.md", shared(clone).replace(MOCKS, THEIRS))
    git(clone, "-c", "user.name=Kim", "-c", "user.email=kim@example.org", "commit", "-am", "Their block")
    git(shop, "pull", clone)
    world.index()
    assert is_clean(shop) and MOCKS in private(shop)
    learn(world, shop, MONEY)
    assert THEIRS in shared(shop) and MONEY in shared(shop)
    assert sorted(world.column("select text from memories where status = 'active'")) == sorted([TABS, MOCKS, MONEY])


@pytest.mark.parametrize("committed", [False, True])
def test_a_line_that_the_owner_deletes_is_forgotten(world, shop, committed):
    learn(world, shop, MOCKS)
    write(shop / "CLAUDE.md", shared(shop).replace(f"- {TABS}\n", ""))
    if committed:
        commit(shop, "Drop a rule")
    world.index()
    assert forgotten(world) == [TABS] and TABS not in shared(shop) + private(shop)


def test_a_fresh_clone_keeps_the_committed_block(world, shop):
    write(shop / "CLAUDE.md", shared(shop).replace("\n- ", "\n\n* "))
    commit(shop, "Format")
    git(shop, "clone", shop, clone := shop.with_name("fresh"))
    world.init(clone)
    assert is_clean(clone)
    learn(world, clone, MOCKS)
    assert TABS in shared(clone) and MOCKS in shared(clone)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_one_command_settles_two_clones_rules(world, shop, monkeypatch, style):
    git(shop, "clone", shop, clone := shop.with_name("laptop"))
    world.init(clone)
    learn(world, shop, MOCKS)
    learn(world, clone, other := "Never push to the release branch.")
    commit(shop, "One rule")
    git(clone, "-c", "user.name=owner", "-c", "user.email=owner@example.org", "commit", "-am", "Another")
    with pytest.raises(subprocess.CalledProcessError):
        git(shop, "-c", f"merge.conflictStyle={style}", "pull", "--no-rebase", clone)
    world.index()
    monkeypatch.chdir(shop)
    assert "git add CLAUDE.md" in world.mind("block", "merge").stdout
    commit(shop, "Merge")
    world.index()
    assert is_clean(shop) and not forgotten(world)
    assert markers.read_block(shared(shop).encode()).split("\n- ")[1:] == [TABS, MOCKS, other]


def test_state_moves_out_of_a_committed_single_block_once(world):
    root = world.repository("shop")
    write(
        root / ".mind" / "MEMORY.md",
        "## 2025-01-02\n- decided: use Redis because it is quick\n- gotcha: CI has no DNS\n",
    )
    world.session(root).user(TABS)
    world.configure("[context]\nsingle_block = true\n")
    world.init(root)
    commit(root, "Keep the block")
    assert "Last session" in shared(root) and not (root / "CLAUDE.local.md").exists()
    world.configure("")
    world.index()
    assert markers.read_block(shared(root).encode()) == f"## Working Rules (from the user)\n- {TABS}"
    assert all(words in private(root) for words in ("Last session", "Redis", "DNS"))
    git(root, "restore", "CLAUDE.md")
    world.index()
    assert is_clean(root)


def test_a_folder_with_no_git_has_a_single_block(world):
    (root := world.home / "code" / "plain").mkdir(parents=True)
    world.session(root).user(TABS)
    world.init(root)
    assert TABS in shared(root) and "Last session" in shared(root) and not (root / "CLAUDE.local.md").exists()


@pytest.mark.parametrize(
    ("files", "agents", "targets"),
    [
        ({}, ["claude-code"], ("CLAUDE.md",)),
        ({}, ["claude-code", "codex"], ("AGENTS.md",)),
        ({"CLAUDE.md": "Mine"}, ["codex", "gemini"], ("CLAUDE.md", "AGENTS.md", "GEMINI.md")),
        ({"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "Mine"}, ["claude-code", "codex"], ("AGENTS.md",)),
        ({"AGENTS.md": "Mine", "GEMINI.md": "@AGENTS.md"}, ["gemini"], ("AGENTS.md",)),
    ],
)
def test_files_are_chosen_by_the_agents_in_use(world, files, agents, targets):
    from mind_dag.publish.targets import default_targets

    root = world.repository("shop")
    for name, text in files.items():
        write(root / name, text)
    assert default_targets(root, agents) == targets


def test_uninstall_takes_out_both_files_and_names_a_project_that_is_gone(world, shop):
    world.init(other := world.repository("other"))
    other.rename(other.with_name("renamed"))
    assert f"{other} was not found" in world.mind("uninstall").stdout
    assert shared(shop) == "# Shop\n" and not (shop / "CLAUDE.local.md").exists()
