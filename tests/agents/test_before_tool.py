import json

import pytest
from agent_support import hook_process, payload
from support import commit, git, write

from mind_dag.agents.hook import answer
from mind_dag.settings.verdicts import add_verdicts, new_verdict

PNPM = "Use pnpm, not npm."
CHECK = "Run `make check` before committing."


def learn(world, project, *texts):
    add_verdicts(world.mind_home, [new_verdict("remember", text, project=project and str(project)) for text in texts])


def stopped(world, cwd, tool, given, **fields):
    sent = payload(cwd, tool_name=tool, tool_input=given, **fields)
    output = answer(world.mind_home, "pre-tool", None, json.dumps(sent).encode())
    return json.loads(output)["hookSpecificOutput"]["permissionDecisionReason"] if output else ""


def run(world, cwd, command, **fields):
    return stopped(world, cwd, "Bash", {"command": command}, **fields)


def edit(world, cwd, file, **fields):
    return stopped(world, cwd, "Edit", {"file_path": str(cwd / file)}, **fields)


def id_of(world, text):
    return next(row["memory_id"] for row in world.json("triggers", "--all") if row["text"] == text)


@pytest.fixture
def shop(world, project):
    write(project / "CLAUDE.md", f"# Rules\n\n- {PNPM}\n")
    commit(project, "Start")
    learn(world, project, PNPM, CHECK, "Never edit `db/generated/`.", "Never commit to trunk.")
    learn(world, None, "Never force push.")
    world.init(project)
    return project


def test_a_call_is_stopped_once_with_its_line_though_the_users_file_has_it(world, shop, tmp_path):
    assert world.column("select omitted_kind from memories where text like 'Use pnpm%'") == ["stated"]
    given = payload(shop, tool_name="Bash", tool_input={"command": "cd web && npm i"})
    reply = json.loads(hook_process("pre-tool", stdin=given).stdout)["hookSpecificOutput"]
    assert reply["permissionDecision"] == "deny" and PNPM in reply["permissionDecisionReason"]
    assert not run(world, shop, "cd web && npm i")
    assert run(world, shop, "npm test") and run(world, shop, "cd web && npm i", session="other")
    assert not run(world, shop, "echo npm && pnpm i") and not run(world, shop, f"cd {tmp_path} && npm ci")
    assert edit(world, shop, "db/generated/a.py") and not edit(world, shop, "db/generated/a.py")
    assert not edit(world, shop, "db/models.py")
    assert "force push" in run(world, tmp_path, "git push -f") and not run(world, tmp_path, "npm i")
    assert "Trigger: `npm`" in world.mind("why", id_of(world, PNPM)).output


def test_a_check_is_due_after_each_edit(world, shop):
    assert not edit(world, shop, "notes.md") and not run(world, shop, "git commit -m docs")
    edit(world, shop, "a.py")
    assert "`make check`" in run(world, shop, "git commit -m one")
    assert not run(world, shop, "git commit -m 'one, reworded'")
    edit(world, shop, "a.py")
    assert not run(world, shop, "make check && git commit -m two")
    edit(world, shop, "a.py")
    assert not run(world, shop, "make check 2>&1 | tail") and not run(world, shop, "git commit -m three")
    edit(world, shop, "a.py")
    assert run(world, shop, "npm i && make check") and run(world, shop, "git commit -m four; make check")
    both = "sed -i s/a/b/ a.py && git commit -am five"
    assert run(world, shop, both, session="new") and not run(world, shop, both, session="new")


def test_a_check_that_ran_before_the_hook_was_there_is_found_in_the_transcript(world, shop):
    session = world.session(shop)
    session.edit(str(shop / "a.py"))
    session.bash("make check")
    assert not run(world, shop, "git commit", session="a", transcript_path=str(session.path))
    session.edit(str(shop / "a.py"))
    assert run(world, shop, "git commit", session="b", transcript_path=str(session.path))


def test_rules_hold_in_a_worktree_and_know_its_branch(world, shop, tmp_path):
    git(shop, "worktree", "add", "-b", "trunk", str(tree := tmp_path / "tree"))
    assert edit(world, tree, "db/generated/a.py")
    assert "trunk" in run(world, tree, "make check && git commit")
    assert not run(world, tree, "git switch -c fix && make check && git commit -m x")
    assert not run(world, shop, "make check && git commit -m y")


def test_choices_survive_a_rebuild_an_export_and_an_import(world, shop, tmp_path):
    world.mind("triggers", "--set", "off")
    assert not run(world, shop, "npm i; git push -f")
    world.mind("triggers", id_of(world, PNPM), "--set", "strict")
    world.index("--full")
    world.mind("export", str(tmp_path / "all.zip"))
    world.mind_home.rename(tmp_path / "former")
    world.mind("import", str(tmp_path / "all.zip"))
    world.init(shop)
    assert "strict" in run(world, shop, "npm i") and run(world, shop, "npm i")
    assert not run(world, shop, "git push -f")
    world.mind("undo")
    assert not run(world, shop, "npm i")
    world.mind("triggers", "--set", "once")
    world.mind("forget", id_of(world, PNPM))
    assert run(world, shop, "git push -f") and not run(world, shop, "npm ci")
    assert "give the id" in world.mind("triggers", "--set", "strict", status=1).output


def test_a_mined_trap_stops_only_the_spelling_that_fails_and_is_never_strict(world, project):
    for day in range(3):
        session = world.session(project, day)
        session.user("Please look at the failing import.")
        session.bash("pytest", "Exit code 127\nbash: pytest: command not found", error=True)
        session.bash("uv run pytest")
    world.init(project)
    assert "Observed: " in run(world, project, "pytest -q tests")
    for fine in ("uv run pytest", ".venv/bin/pytest", "source .venv/bin/activate && pytest"):
        assert not run(world, project, fine)
    (trap,) = world.json("triggers", "--all")
    assert "observation" in world.mind("triggers", trap["memory_id"], "--set", "strict", status=1).output


def test_what_the_owner_has_let_pass_since_is_not_stopped(world, project):
    world.session(project).user("From now on, never use yarn in this project.")
    world.init(project)
    assert run(world, project, "yarn add left-pad")
    for day in range(1, 4):
        session = world.session(project, day)
        session.user("Add the date library.")
        session.bash("yarn add dayjs")
    world.index()
    assert "3 conversations" in world.json("triggers", "--all")[0]["refused"]
    assert not run(world, project, "yarn add dayjs")


def test_a_command_that_mostly_works_is_no_trap(world, project):
    for day in range(7):
        session = world.session(project, day)
        session.user("Please look at the failing import.")
        if day in (0, 5, 6):
            session.bash("pytest", "Exit code 127\nbash: pytest: command not found", error=True)
        session.bash("uv run pytest" if day in (0, 5, 6) else "pytest")
    world.init(project)
    assert "4 conversations" in world.json("triggers", "--all")[0]["refused"]
    assert not run(world, project, "pytest")
