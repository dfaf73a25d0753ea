"""`memory_md`: a MEMORY.md under MIND_HOME for the user, each agent and each workspace."""

import re
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from mind_dag.core.files import digest
from mind_dag.core.home import MEMORY_FOLDER
from mind_dag.core.repositories import name_of
from mind_dag.stages.kinds import KINDS
from mind_dag.stages.memory.promotion import PROMOTED
from mind_dag.stages.render.inert import in_full, inline
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Frames, Tables
from mind_dag.store.rows import MemoryRow, rows_of
from mind_dag.store.schemas import SHARD
from mind_dag.store.transaction import frame_of

KIND = "memory_md"
MAX_BYTES = 5000
_LINES_IN_INDEX = 2
_SECTIONS = {name: kind.heading for name, kind in KINDS.items()}
_AGENT_SECTIONS = {name: kind.agent_heading for name, kind in KINDS.items() if kind.agent_heading}


def _folder_name(name: str, identity: str | None = None) -> str:
    safe = re.sub(r"[^\w-]+", "-", name).strip("-").lower()[:60]
    return safe if safe == name and not identity else f"{safe}-{digest(identity or name)[:6]}"


def build_memory_md(run: Run, tables: Tables) -> Frames:
    active = tables.read("memories", where=pl.col("status") == "active")
    evidence = tables.read("evidence", columns=["memory_id", "facet_id"])
    shared = evidence.join(active.filter(pl.col("memory_id").str.starts_with(PROMOTED)), on="memory_id", how="semi")
    promoted = set(evidence.join(shared, on="facet_id", how="semi")["memory_id"])
    owners: dict[tuple[str, str, str | None], list[MemoryRow]] = defaultdict(list)
    for memory in rows_of(active.sort(~pl.col("pinned"), -pl.col("confidence"), "memory_id"), MemoryRow):
        project, agent = memory["project"], memory["agent"]
        if project:
            owners[f"workspaces/{_folder_name(name_of(project), project)}", name_of(project), project].append(memory)
        if agent and memory["kind"] in _AGENT_SECTIONS:
            owners[f"agents/{_folder_name(agent)}", agent, None].append(memory)
        if memory["scope"] == "user" and not (project and memory["memory_id"] in promoted):
            owners["user", "", None].append(memory)
    rows = [
        {
            "path": str(run.home / MEMORY_FOLDER / folder / name),
            "content": content,
            "project": project,
            "kind": KIND,
            SHARD: KIND,
        }
        for (folder, title, project), memories in owners.items()
        for name, content in _pages(
            title, memories, _AGENT_SECTIONS if folder.startswith("agents/") else _SECTIONS, project
        )
    ]
    return {"documents": frame_of("documents", rows)}


def _line(memory: MemoryRow, owner: str | None) -> str:
    where = f" (said in {inline(name_of(memory['project']), 60)})" if memory["project"] not in (None, owner) else ""
    return f"- {in_full(memory['text'])}{where} <!-- {memory['memory_id']} -->\n"


def _pages(
    title: str, memories: list[MemoryRow], sections: dict[str, str], owner: str | None
) -> Iterator[tuple[str, str]]:
    updated = max(max(memory["last_said"], memory["changed_at"]) for memory in memories)
    head = f"# Memory{f' — {inline(title, 80)}' if title else ''}\n\nLast updated: {updated:%Y-%m-%dT%H:%M:%SZ}\n"
    topics = {
        heading: lines
        for kind, heading in sections.items()
        if (lines := [_line(memory, owner) for memory in memories if memory["kind"] == kind])
    }
    whole = head + "".join(f"\n## {heading}\n\n{''.join(lines)}" for heading, lines in topics.items())
    if len(whole.encode()) <= MAX_BYTES:
        yield "MEMORY.md", whole
        return
    for heading, lines in topics.items():
        pages = _split(lines, MAX_BYTES - 100)
        names = [f"{heading.lower().replace(' ', '-')}{f'-{n + 1}' if n else ''}.md" for n in range(len(pages))]
        for name, page, following in zip(names, pages, [*names[1:], None], strict=True):
            yield name, f"# {heading}\n\n{page}" + (f"\nMore: [{following}]({following})\n" if following else "")
        leading = "".join([line for line in lines if len(line.encode()) <= 400][:_LINES_IN_INDEX])
        head += f"\n## {heading}\n\n{leading}- All {len(lines)}: [{names[0]}]({names[0]})\n"
    yield "MEMORY.md", head


def _split(lines: list[str], limit: int) -> list[str]:
    pages = [""]
    for line in lines:
        if len((pages[-1] + line).encode()) > limit:
            pages.append("")
        pages[-1] += line
    return pages
