"""Small homes, each on the verge of one command."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support import block, commit, write

from mind_dag.store import Store
from mind_dag.store.transaction import MAX_SMALL_PARTS

INDEX = ("index", "--no-embed")
NOTES = ".mind/MEMORY.md"


@dataclass
class Scenario:
    project: Path
    command: tuple[str, ...]
    # Raises unless the uninterrupted command did what the scenario is meant to exercise.
    confirm: Callable[[], None]
    # Whether a command that was cut short had taken effect, so that an index finishes it. If not, it is given again.
    took_effect: Callable[[], bool] = lambda: False


def _history(world):
    project = world.repository("shop")
    write(project / "CLAUDE.md", "# Shop\r\n\r\nPrices are in cents — always.\r\n")
    write(project / NOTES, "## 2020-01-06\n\n**Decided:** use Postgres because we need joins\nproblem: exports hang\n")
    write(project / "app.py", "# MEMORY: learned that the cache is per process\n")
    commit(project, "Switch to uv because pip is slow")
    session = world.session(project).user("From now on, always use pnpm instead of npm.").bash("pnpm test")
    return project, session.user("Never commit to main directly.").assistant("Understood.").raw(b"{not json\n")


def first(world):
    project, _ = _history(world)

    def confirm():
        assert "pnpm instead" in block(project) and "<!-- MIND: " in block(project, NOTES)

    return Scenario(project, ("init", "--yes", "--no-embed"), confirm)


def incremental(world):
    """New turns and notes, a rule deleted by hand, and a compaction of records whose transcript is gone."""
    from mind_dag.pipeline.reading import read_sources
    from mind_dag.stages.run import Run

    project, gone = _history(world)
    world.init(project)
    gone.path.unlink()
    session, store = world.session(project, day=1), Store(world.mind_home)
    while len(store.snapshot().parts("records")) < MAX_SMALL_PARTS:
        session.assistant("One more step is done.")
        read_sources(Run(world.mind_home))
    session.user("Always run ruff before you commit.").bash("ruff check")
    write(project / NOTES, block(project, NOTES).replace("exports hang", "imports hang") + "going with redis\n")
    lines = (project / "CLAUDE.md").read_bytes().splitlines(keepends=True)
    write(project / "CLAUDE.md", b"".join(line for line in lines if b"main directly" not in line))

    def confirm():
        assert len(store.snapshot().parts("records")) < MAX_SMALL_PARTS
        assert "pnpm instead" in block(project) and "run ruff" in block(project) and "imports hang" in block(project)
        assert world.column("select text from memories where status = 'forgotten'")

    return Scenario(project, INDEX, confirm)


def verdict(world):
    project, _ = _history(world)
    world.init(project)
    rule, verdicts = "Migrations live in db/steps.", world.mind_home / "verdicts.jsonl"

    def confirm():
        assert rule in block(project)

    return Scenario(project, ("remember", rule), confirm, verdicts.exists)


def repair(world):
    """The records are damaged and their transcript is gone, so the derived copy is all that is left of them."""
    project, gone = _history(world)
    world.init(project)
    gone.path.unlink()
    for file in Store(world.mind_home).snapshot().files("records"):
        write(file, b"damaged")

    def confirm():
        assert "pnpm instead" in block(project) and len(world.typed()) == 2

    return Scenario(project, ("doctor", "--repair"), confirm)


def embedding(world):
    project, _ = _history(world)
    world.init(project)

    def confirm():
        assert world.column("select count(*) from embeddings")[0], "nothing was embedded"

    return Scenario(project, ("index",), confirm)


SCENARIOS = {scenario.__name__: scenario for scenario in (first, incremental, verdict, repair, embedding)}
