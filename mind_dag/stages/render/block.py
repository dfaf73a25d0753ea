"""`claude_md`: each project's block, within its budget, as rows of `documents`."""

import os
from datetime import date
from functools import partial

from mind_dag.core.files import digest
from mind_dag.stages.extract.gotchas import Gotcha, matching
from mind_dag.stages.render import sections
from mind_dag.stages.render.block_inputs import ProjectSetup, global_gotchas, project_setups
from mind_dag.stages.render.facts import Facts, gather
from mind_dag.stages.render.headings import Section
from mind_dag.stages.run import Run
from mind_dag.stages.tables import DOCUMENT_SHARDS, Frames, Plan, Tables
from mind_dag.store.schemas import SHARD
from mind_dag.store.transaction import frame_of

MAX_BLOCK_BYTES = 5000
# The markers, an import of AGENTS.md, and the blank lines around them.
_RESERVED_BYTES = 120
_NOTES_HINT = (
    "To remember something for later sessions, add a line to `.mind/MEMORY.md` under a `## YYYY-MM-DD` heading: "
    "`decided: X because Y`, `problem:`, `fixed:`, `learned:` or `next:`."
)
_SHARDS = DOCUMENT_SHARDS["claude_md"]
_INPUTS = ("handovers", "memories", "entities", "project_state", "habits", "sessions")


def render_block(facts: Facts, setup: ProjectSetup, gotchas: list[Gotcha], today: date) -> str:
    """Empty when there is nothing to tell."""
    limits, matched = setup.limits, matching(gotchas, [*sections.stack_of(facts, setup), *setup.stack])
    remembered = partial(sections.memory_lines, facts)
    decisions = sections.in_turns(sections.recent_decisions(facts), remembered(Section.DECISIONS))
    traps = sections.in_turns(sections.gotchas(facts, matched), remembered(Section.GOTCHAS))
    content = {
        Section.SESSION: list(sections.session_context(facts)),
        Section.STATE: list(sections.project_state(facts, setup)),
        Section.RULES: remembered(Section.RULES)[: limits.max_rules],
        Section.PROCEDURES: remembered(Section.PROCEDURES)[: limits.max_procedures],
        Section.FACTS: remembered(Section.FACTS)[: limits.max_facts],
        Section.COMMANDS: list(sections.commands(facts)),
        Section.DECISIONS: decisions[: limits.max_decisions],
        Section.OPEN_LOOPS: list(sections.open_loops(facts, setup, today))[: limits.max_open_loops],
        Section.GOTCHAS: traps[: limits.max_gotchas],
        Section.CONTINUE: list(sections.continue_from(facts)),
    }
    while any(content.values()):
        parts = [
            f"## {title}\n" + "\n".join(f"- {line}" for line in lines) for title, lines in content.items() if lines
        ]
        block = "\n\n".join([*parts, _NOTES_HINT] if setup.has_notes else parts)
        # A line end may become two bytes in the user's file.
        if len(block.encode()) + block.count("\n") <= MAX_BLOCK_BYTES - _RESERVED_BYTES:
            return block
        # Each section is in order of worth, so the largest gives up its last line. Rules get a double share.
        content[max(content, key=lambda t: len("".join(content[t]).encode()) / (1 + (t == Section.RULES)))].pop()
    return ""


def build_blocks(run: Run, tables: Tables) -> Plan:
    setups, gotchas = run.seen(project_setups), global_gotchas(run)
    common = digest(gotchas, run.today, run.zone)

    def build(shards: list[str]) -> Frames:
        projects = [shard.removeprefix(_SHARDS) for shard in shards]
        facts, rows = gather(tables, projects), []
        for project in projects:
            block = render_block(facts[project], setups[project], gotchas, run.today)
            for target in setups[project].targets if block else ():
                hides_agents_md = target.startswith("CLAUDE") and setups[project].relies_on_agents_md
                content = f"@AGENTS.md\n\n{block}" if hides_agents_md and not _is_agents_md(project, target) else block
                row = {"path": os.path.join(project, target), "kind": "claude_md", "content": content}
                rows.append(row | {"project": project, SHARD: _SHARDS + project})
        return {"documents": frame_of("documents", rows)}

    return Plan(
        {_SHARDS + path: (tables.versions_of(path, *_INPUTS), setup, common) for path, setup in setups.items()},
        build,
        {_SHARDS + path: size for path, size in tables.shard_sizes("handovers").items()},
    )


def _is_agents_md(project: str, target: str) -> bool:
    return os.path.realpath(os.path.join(project, target)) == os.path.realpath(os.path.join(project, "AGENTS.md"))
