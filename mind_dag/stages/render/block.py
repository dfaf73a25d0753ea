"""`claude_md`: each project's block, within its budget, as rows of `documents`."""

import os
from datetime import date

from mind_dag.core.files import digest
from mind_dag.stages.extract.gotchas import Gotcha, matching
from mind_dag.stages.render import sections
from mind_dag.stages.render.block_inputs import Surroundings, global_gotchas, surroundings
from mind_dag.stages.render.facts import Facts, gather
from mind_dag.stages.render.headings import Section
from mind_dag.stages.run import Run
from mind_dag.store import Transaction
from mind_dag.store.schemas import SHARD
from mind_dag.store.snapshot import in_batches
from mind_dag.store.transaction import frame_of

MAX_BLOCK_BYTES = 5000
# The markers, an import of AGENTS.md, and the blank lines around them.
_RESERVED_BYTES = 120
_NOTES_HINT = (
    "To remember something for later sessions, add a line to `.mind/MEMORY.md` under a `## YYYY-MM-DD` heading: "
    "`decided: X because Y`, `problem:`, `fixed:`, `learned:` or `next:`."
)
_INPUTS = ("raw_events", "actions", "memories", "entities", "project_state", "habits", "sessions")


def render_block(facts: Facts, around: Surroundings, gotchas: list[Gotcha], today: date) -> str:
    """Empty when there is nothing to tell."""
    limits, matched = around.limits, matching(gotchas, [*sections.stack_of(facts, around), *around.stack])
    content = {
        Section.SESSION: list(sections.session_context(facts)),
        Section.STATE: list(sections.project_state(facts, around)),
        Section.RULES: sections.working_rules(facts)[: limits.max_rules],
        Section.COMMANDS: list(sections.commands(facts)),
        Section.DECISIONS: list(sections.recent_decisions(facts))[: limits.max_decisions],
        Section.OPEN_LOOPS: list(sections.open_loops(facts, around, today))[: limits.max_open_loops],
        Section.GOTCHAS: list(sections.gotchas(facts, matched))[: limits.max_gotchas],
        Section.CONTINUE: list(sections.continue_from(facts)),
    }
    while any(content.values()):
        parts = [
            f"## {title}\n" + "\n".join(f"- {line}" for line in lines) for title, lines in content.items() if lines
        ]
        block = "\n\n".join([*parts, _NOTES_HINT] if around.has_notes else parts)
        # A line end may become two bytes in the user's file.
        if len(block.encode()) + block.count("\n") <= MAX_BLOCK_BYTES - _RESERVED_BYTES:
            return block
        # Each section is in order of worth, so the largest gives up its last line. Rules get a double share.
        content[max(content, key=lambda t: len("".join(content[t]).encode()) / (1 + (t == Section.RULES)))].pop()
    return ""


def build_blocks(run: Run, transaction: Transaction) -> None:
    around, gotchas = run.seen(surroundings), global_gotchas(run)
    common = digest(gotchas, run.today, run.zone)
    stamps = {
        f"block:{project}": digest([transaction.versions(table).get(project) for table in _INPUTS], seen, common)
        for project, seen in around.items()
    }
    sizes = {f"block:{project}": size for project, size in transaction.shard_sizes("actions").items()}
    for shards in in_batches(transaction.stale_shards("claude_md", stamps), sizes):
        projects = [project for shard in shards if (project := shard.removeprefix("block:")) in around]
        facts, rows = gather(transaction, projects), []
        for project in projects:
            block = render_block(facts[project], around[project], gotchas, run.today)
            for target in around[project].targets if block else ():
                hides_agents_md = target.startswith("CLAUDE") and around[project].relies_on_agents_md
                content = f"@AGENTS.md\n\n{block}" if hides_agents_md and not _is_agents_md(project, target) else block
                row = {"path": os.path.join(project, target), "kind": "claude_md", "content": content}
                rows.append(row | {"project": project, SHARD: f"block:{project}"})
        transaction.replace("documents", frame_of("documents", rows), shards)


def _is_agents_md(project: str, target: str) -> bool:
    return os.path.realpath(os.path.join(project, target)) == os.path.realpath(os.path.join(project, "AGENTS.md"))
