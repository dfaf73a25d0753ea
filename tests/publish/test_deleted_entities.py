import shutil

import pytest
from support import block, commit, git, single_block, write

NOTES = """## 2026-03-02

- decided: use Redis because it is fast
- learned: Safari drops the cookie
- problem: uploads hang
"""


@pytest.fixture
def noted(world, project):
    write(project / ".mind" / "MEMORY.md", NOTES)
    write(project / "pay.py", "# MEMORY: decided to use Stripe because it has invoices\n")
    commit(project, "Add a queue\n\nDecided: use Celery because we know it")
    world.init(project)


def id_of(world, word):
    return world.column(f"select entity_id from entities where contains(title, '{word}')")[0]


@pytest.mark.parametrize("word", ["Redis", "Safari", "uploads", "Stripe", "Celery"])
def test_a_deleted_line_is_forgotten_until_it_is_undone(world, project, noted, word):
    whole, shown = block(project), id_of(world, word)
    assert word in whole
    holder = "CLAUDE.md" if word == "Celery" else "CLAUDE.local.md"
    write(project / holder, "".join(line for line in block(project, holder).splitlines(True) if word not in line))
    assert f"mind undo {shown}" in world.index().stderr
    assert word not in block(project) and "forgotten" in world.mind("why", shown).stdout
    assert not any(word in page for page in world.column("select content from documents where kind like 'hook%'"))
    world.mind("undo", shown)
    assert block(project) == whole


def test_forgetting_outlasts_a_moved_line_a_rebuild_and_an_export(world, project, noted):
    shown = id_of(world, "Redis")
    world.mind("forget", shown[:8])
    write(project / ".mind" / "MEMORY.md", f"# Notes\n\n{NOTES}")
    world.index("--full")
    world.mind("export", world.home / "all.zip")
    shutil.rmtree(world.mind_home)
    world.mind("import", world.home / "all.zip")
    assert "Redis" not in block(project) and world.rows("select * from memories") == []
    world.mind("undo", shown)
    assert "Redis" in block(project)


def test_a_block_that_git_brings_back_forgets_nothing(world, project, noted):
    single_block(project)
    world.index()
    commit(project, "Add the block")
    for word in ("Vite", "Zod"):
        git(project, "commit", "--allow-empty", "-qm", f"Add it\n\nDecided: use {word} because it is small")
        world.index()
        git(project, *(["stash"] if word == "Vite" else ["checkout", "CLAUDE.md"]))
    git(project, "stash", "pop")
    assert "Zod" not in block(project)
    world.index()
    assert "Zod" in block(project)
