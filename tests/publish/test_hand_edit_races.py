"""A rule deleted from the block by hand, while passes are stopped or overlap."""

import pytest
from support import block, write

from mind_dag.pipeline.running import run_step
from mind_dag.pipeline.steps import STEPS
from mind_dag.publish import hand_edits
from mind_dag.stages.run import Run


@pytest.fixture
def session(world, project):
    session = world.session(project).user("Always use pnpm, never npm.").user("Never commit to main directly.")
    world.init(project)
    return session


def delete_rule(project):
    lines = block(project, "CLAUDE.md").splitlines(keepends=True)
    write(project / "CLAUDE.md", "".join(line for line in lines if "pnpm" not in line))


def forgotten(world):
    return world.column("select memory_id from memories where status = 'forgotten'")


def test_a_deletion_that_is_noticed_twice_takes_one_undo(world, project, session):
    delete_rule(project)
    hand_edits.forget_deleted_rules(Run(world.mind_home))
    world.index()
    world.mind("undo", *forgotten(world))
    assert "pnpm" in block(project)
    delete_rule(project)
    world.index()
    assert forgotten(world)


def test_a_deletion_in_the_middle_of_a_pass_counts(world, project, session):
    session.user("Always run ruff before you commit.")
    run = Run(world.mind_home, embed=False)
    for stage in STEPS:
        if stage.name == "claude_md":
            delete_rule(project)
        run_step(stage, run)
    world.index()
    assert forgotten(world) and "run ruff" in block(project) and "pnpm" not in block(project)


def test_another_writers_shorter_block_is_not_taken_for_a_deletion(world, project, session, monkeypatch):
    look = hand_edits._deleted_lines

    def after_another_writer(*arguments):
        monkeypatch.setattr(hand_edits, "_deleted_lines", look)
        world.configure("[context]\nmax_rules = 1\n")
        world.index()
        return look(*arguments)

    monkeypatch.setattr(hand_edits, "_deleted_lines", after_another_writer)
    hand_edits.forget_deleted_rules(Run(world.mind_home))
    world.index()
    assert not forgotten(world) and ("pnpm" in block(project)) != ("main directly" in block(project))
