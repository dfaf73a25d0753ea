"""Deleting a line from the block by hand counts as `forget`. Nothing that git does, nor a stale editor buffer."""

from difflib import SequenceMatcher
from pathlib import Path

from msgspec.structs import replace

from mind_dag.core import markers
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, signature
from mind_dag.core.repositories import git_of
from mind_dag.publish import git_state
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
    if git_of(path.parent):
        ours = _not_taken_by_git(path, published, block, ours, is_familiar=is_earlier or bool(foreign))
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


def _not_taken_by_git(path: Path, published: Published, block: str, ours: list[str], *, is_familiar: bool) -> list[str]:
    """Those of our lines whose absence only the owner's own edit, committed or not, can explain."""
    if not git_state.is_known(path):
        return ours
    commits, moved_to = git_state.own_commits(path, published.position)
    if git_state.is_busy(path) or git_state.came_from_git(path, [] if is_familiar else commits):
        return []
    if block == git_state.block_at(path, "") and (is_familiar or not commits):
        return []  # restored, and then edited outside the block
    if moved_to is None:
        return ours
    checked_out = _bullets(git_state.block_at(path, moved_to) or "")
    return [line for line in ours if line in checked_out]
