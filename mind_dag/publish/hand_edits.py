"""Deleting a line from the block by hand counts as `forget`. A checkout or a stale editor buffer does not."""

from difflib import SequenceMatcher
from pathlib import Path

from msgspec.structs import replace

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, signature
from mind_dag.core.git import ask_git
from mind_dag.publish.ledger import Published, distinct_files, load_ledger
from mind_dag.settings.verdicts import add_verdicts
from mind_dag.stages.run import Run

_MAX_FOREIGN_LINES = 3


def forget_deleted_rules(run: Run) -> None:
    snapshot = run.store.snapshot()
    ledger = load_ledger(snapshot)
    deleted = {
        (published.project, line): path
        for path, published in distinct_files(ledger)
        for line in _deleted_lines(Path(path), published)
    }
    if not deleted:
        return
    if load_ledger(run.store.snapshot()) != ledger:
        # Another writer published meanwhile, and what its block leaves out was not deleted by the user.
        forget_deleted_rules(run)
        return

    from mind_dag.stages.extract.entities import is_about
    from mind_dag.stages.memory.review import forgetting, list_memories, verdict_on
    from mind_dag.stages.render.sections import rule_line, tells
    from mind_dag.store.rows import EntityRow, rows_of

    run.reload_verdicts()
    forgotten_at = {verdict.memory_id: verdict.at for verdict in run.verdicts if verdict.action == "forget"}
    verdicts = []
    for memory in list_memories(snapshot, None, ("active",)):
        if path := deleted.get((memory["project"] or "", f"- {rule_line(memory)}")):
            # A run that was stopped may have passed the verdict already, and two would take two `mind undo`.
            if (at := forgotten_at.get(memory["memory_id"])) and at >= memory["changed_at"]:
                continue
            # Writers that notice the same deletion at once give it the same id, so it counts once.
            identity = digest(memory["memory_id"], _saved_at(path))
            verdicts.append(replace(verdict_on(snapshot, memory, "forget", via="block"), id=identity))
            run.reporter.warn(
                f"{path}: a rule was deleted by hand, so it is forgotten (`mind undo {memory['memory_id']}`)"
            )
    for (project, line), path in deleted.items():
        told = [
            entity for entity in rows_of(snapshot.read("entities", [project]), EntityRow) if tells(line[2:], entity)
        ]
        if told and not any(is_about(verdict, told[0]) for verdict in run.verdicts):
            entity_id = told[0]["entity_id"]
            verdicts.append(replace(forgetting(told[0], via="block"), id=digest(entity_id, _saved_at(path))))
            run.reporter.warn(f"{path}: a line was deleted by hand, so it is forgotten (`mind undo {entity_id}`)")
    add_verdicts(run.home, verdicts)
    run.reload_verdicts()


def _saved_at(path: str) -> list[str]:
    """Size and time of the save, without the change time, which moves for other reasons."""
    return (signature(path) or "").split(":")[:2]


def _deleted_lines(path: Path, published: Published) -> list[str]:
    if not (published.body and published.confirmed and path.is_file()):
        return []
    try:
        content = path.read_bytes()
        block = markers.read_block(content)
    except (OSError, MindError):
        return []
    if not block or block == published.body:
        return []
    ours, theirs = (_bullets(text) for text in (published.body, block))
    foreign = [line for line in theirs if line not in ours]
    if len(foreign) > _MAX_FOREIGN_LINES or any(line.startswith("- Last ") for line in foreign):
        return []  # a block from another time, or another person
    is_earlier = digest(block) in published.earlier
    if is_earlier and (foreign or digest(markers.own_text(content)) != published.own_text):
        return []
    if (is_earlier or foreign) and _came_from_git(path):
        return []
    # A line that was reworded, or reflowed by a formatter, was not deleted.
    flowed = "".join(filter(str.isalnum, block))
    return [
        line
        for line in ours
        if line not in theirs
        and "".join(filter(str.isalnum, line)) not in flowed
        and not any(SequenceMatcher(None, line, other).ratio() > 0.6 for other in foreign)
    ]


def _bullets(block: str) -> list[str]:
    return ["- " + line[2:].strip() for line in block.split("\n") if line[:2] in ("- ", "* ")]


def _came_from_git(path: Path) -> bool:
    """Whether git holds this very content, in a commit or a stash."""
    real = path.resolve()
    blob = ask_git(real.parent, "hash-object", "--no-filters", "--", real.name)
    if blob and ask_git(real.parent, "cat-file", "-t", blob):
        return True
    # Git may have changed the line ends on the way out.
    return bool(ask_git(real.parent, "ls-files", real.name)) and not ask_git(real.parent, "diff", "--", real.name)
