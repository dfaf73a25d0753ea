"""Nothing that fails the checks is written, whoever asks."""

import polars as pl
import pytest
from support import block

from mind_dag.publish import gate
from mind_dag.stages.render import block as blocks
from mind_dag.stages.render.inert import code
from mind_dag.store import Store
from mind_dag.store.transaction import Transaction

SECRET = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"


@pytest.fixture
def other(world, project):
    other = world.repository("other")
    world.session(project).user("From now on, always use ruff, never flake8.")
    world.init(project, other)
    world.session(project, day=1).user("From now on, always use pnpm, never npm.")
    world.session(other, day=1).user("From now on, always use uv, never pip.")
    return other


def test_a_secret_holds_back_its_own_block_until_it_is_gone(world, project, other, monkeypatch):
    before, render = block(project, "CLAUDE.md"), blocks.render_pair
    with monkeypatch.context() as patch:
        patch.setattr(blocks, "render_pair", lambda *given: [x.replace("pnpm", SECRET) for x in render(*given)])
        for _ in range(2):
            told = world.index(status=1).output
            assert "looks like a secret" in told and SECRET not in told
    assert SECRET not in block(project) and block(project, "CLAUDE.md") == before and "use uv" in block(other)
    world.index("--full")
    assert "use pnpm" in block(project) and "use ruff" in block(project)


def test_a_secret_reaches_no_file_of_our_own(world, project, other):
    world.index()
    store = Store(world.mind_home)
    with store.write() as writing:
        documents = writing.read("documents").filter(pl.col("kind") != "claude_md")
        leaking = documents.with_columns(pl.col("content").str.replace_all("pnpm", SECRET))
        writing.replace("documents", leaking, set(leaking["shard"]))
    held_back = leaking.filter(pl.col("content").str.contains(SECRET))
    assert set(held_back["kind"]) == {"memory_md", "hooks"}
    told = "".join(world.index(status=1).output.split())
    for path in held_back["path"]:
        with open(path) as file:
            assert SECRET not in file.read() and path in told


def test_a_file_with_the_wrong_columns_holds_back_its_project(world, project, other, monkeypatch):
    world.index()
    written, store = block(project), Store(world.mind_home)
    with monkeypatch.context() as patch, store.write() as writing:
        rows = writing.read("sessions", [str(project)])
        writing.replace("sessions", rows.clear(), [str(project)])
        patch.setattr(Transaction, "_conform", lambda self, table, frame: frame.with_columns(stray=1))
        writing.append("sessions", rows)
    for each in (project, other):
        (each / "CLAUDE.md").unlink()
    assert "table's columns" in " ".join(world.index(status=1).output.split())
    assert not (project / "CLAUDE.md").exists() and "use uv" in block(other)
    world.index("--full")
    assert block(project) == written


def test_a_run_with_nothing_to_write_checks_nothing(world, other, monkeypatch):
    world.index()
    monkeypatch.delattr(gate.Gate, "admit")
    world.index()


@pytest.mark.parametrize("mark", ["[REDACTED]", r"\[REDACTED\]", "[REDACT…", "[R…", code("[REDACTED]")])
def test_what_is_left_of_a_redaction_is_no_secret(mark):
    line = f"- Run with API_TOKEN={mark}\n- Use pnpm"
    assert not gate.holds_secret(line) and gate.holds_secret(f"{line} and {SECRET}")
