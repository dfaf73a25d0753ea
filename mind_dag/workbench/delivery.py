"""What reaches an agent and why, and what does not and why."""

import os
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import polars as pl

from mind_dag.core.plurals import counted
from mind_dag.stages.kinds import OBSERVED, PERSONAL_KINDS
from mind_dag.stages.memory.reasons import NoteKind, OmissionKind
from mind_dag.stages.memory.review import in_scope, is_echo
from mind_dag.stages.memory.triggers.describing import described
from mind_dag.stages.render.block_text import key_of, keys_in
from mind_dag.stages.render.headings import Section, section_lines
from mind_dag.stages.render.inert import code, in_full
from mind_dag.stages.render.sections import rule_line
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.rows import DocumentRow, EntityRow, HabitRow, MemoryRow, TriggerRow, rows_of
from mind_dag.store.schemas import SHARD, polars_schema
from mind_dag.workbench.deciding import verdicts_by_memory

_SOURCES = {
    Section.SESSION: "your last session",
    Section.STATE: "your notes, or the manifests",
    Section.OBSERVED: "an agent's work; it awaits your review",
    Section.CONTINUE: "the last piece of real work",
}
_OTHERWISE = {Section.GOTCHAS: "the gotchas for this stack"}
_WRITTEN_IN = {"git": "a commit message", "comments": "a code comment", "notes": "your notes"}


class Line(NamedTuple):
    text: str
    why: str


class Reason(StrEnum):
    SUPERSEDED = "Superseded by a newer statement"
    DELETED = "You deleted it from the block"
    REJECTED = "You rejected it"
    WRITTEN_DOWN = "Already written down"
    MAYBE_WRITTEN_DOWN = "Perhaps written down"
    OVERLAPS = "Another memory is told in its place"
    UNREVIEWED = "Awaits your review"
    ABOUT_USER = "About you, not one project"
    NO_BLOCK = "Its project has no block"
    NO_ROOM = "No room"


@dataclass(frozen=True)
class LeftOut:
    reason: Reason
    detail: str | None = None

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason.value


@dataclass(frozen=True)
class Delivery:
    memory: MemoryRow
    # None when it is in a block.
    left_out: LeftOut | None


def blocks(snapshot: Snapshot, project: str | None = None) -> list[DocumentRow]:
    documents = snapshot.read("documents", where=pl.col("kind") == "claude_md").sort("path")
    return rows_of(documents.filter(project=project) if project else documents, DocumentRow)


def explained(snapshot: Snapshot, project: str, block: str) -> dict[Section, list[Line]]:
    """The block's sections, with the record behind each line that has one."""
    written = {}
    for entity in rows_of(snapshot.read("entities", [project]).sort("day"), EntityRow):
        line = entity["source_line"] if entity["source"] != "git" else None
        place = [_WRITTEN_IN.get(entity["source"], entity["source"]), entity["file"], f"line {line}" if line else None]
        written[in_full(entity["title"])] = ", ".join(filter(None, place))
    habits = rows_of(snapshot.read("habits", [project]), HabitRow)
    worked = {code(habit["command"]): habit["threads"] for habit in habits if habit["kind"] == "works"}

    active = rows_of(snapshot.read("memories", [project], where=pl.col("status") == "active"), MemoryRow)
    remembered = {rule_line(memory): memory["memory_id"] for memory in active}

    def why(section: Section, text: str) -> str:
        if text in remembered:
            return f"memory {remembered[text]}"
        if section == Section.COMMANDS and (commands := sorted((c for c in worked if c in text), key=text.index)):
            counts = ", ".join(str(worked[command]) for command in commands)
            return f"worked in {counts} conversation{'s' * (counts != '1')}"
        titles = [words for words in written if words and text.lstrip("⚠📋 ").startswith(words)]
        return _SOURCES.get(section) or (written[max(titles, key=len)] if titles else _OTHERWISE.get(section, ""))

    sections = section_lines(block)
    return {section: [Line(text, why(section, text)) for text in lines] for section, lines in sections.items()}


def deliveries(run: Run, project: str | None) -> list[Delivery]:
    """Of a project's memories and the user's own, as a block ranks them."""
    snapshot = run.store.snapshot()
    observed = (pl.col("origin") == OBSERVED) & ~pl.col("confirmed")
    rows = snapshot.read("memories").sort(~pl.col("pinned"), observed, -pl.col("worth").fill_null(0), "memory_id")
    texts = dict(rows.select("memory_id", "text").iter_rows())
    in_blocks = {
        (block["project"], line)
        for block in blocks(snapshot, project)
        for lines in section_lines(block["content"]).values()
        for line in lines
    }
    memories = rows_of(rows.filter(in_scope(project)), MemoryRow)
    return [Delivery(memory, _left_out(run, memory, in_blocks, texts)) for memory in memories]


def _left_out(
    run: Run, memory: MemoryRow, in_blocks: set[tuple[str | None, str]], texts: dict[str, str]
) -> LeftOut | None:
    if memory["status"] == "superseded":
        return LeftOut(Reason.SUPERSEDED, f"“{texts.get(memory['superseded_by'] or '', '…')}”")
    if memory["status"] == "forgotten":
        return LeftOut(Reason.DELETED if memory["note_kind"] == NoteKind.DELETED else Reason.REJECTED)
    if memory["omitted_kind"] == OmissionKind.STATED:
        return LeftOut(Reason.WRITTEN_DOWN, memory["omitted"])
    if memory["omitted_kind"] == OmissionKind.WRITTEN:
        edited = f"the agent edited {memory['omitted_for']} right afterwards, but these words are not in it"
        return LeftOut(Reason.MAYBE_WRITTEN_DOWN, f"{edited}. Accept it to have it told")
    if memory["omitted_kind"]:
        return LeftOut(Reason.OVERLAPS, f"“{texts.get(memory['omitted_for'] or '', '…')}”")
    if memory["status"] == "candidate":
        return LeftOut(Reason.UNREVIEWED, memory["note"] or "the judge was not sure")
    if not memory["project"] or memory["kind"] in PERSONAL_KINDS:
        return LeftOut(Reason.ABOUT_USER, "connected agents get it by hooks and MCP, never by a project's file")
    if (memory["project"], rule_line(memory)) in in_blocks:
        return None
    if not any(project.path == memory["project"] and run.targets_of(project) for project in run.projects):
        return LeftOut(Reason.NO_BLOCK, "run `mind init` there")
    most = run.config_for(memory["project"]).context.max_rules
    return LeftOut(Reason.NO_ROOM, f"a block holds {counted(most, 'rule')} and 5 KB at most. Pin it to put it first")


def memory_frame(run: Run, project: str | None) -> pl.DataFrame:
    """`memories`, best first, with the files that tell each, or why none does, and the verdict on it."""
    snapshot, verdicts = run.store.snapshot(), verdicts_by_memory(run)
    files: defaultdict[tuple[str | None, str], list[str]] = defaultdict(list)
    for block in blocks(snapshot, project):
        for key in keys_in(section_lines(block["content"])):
            files[block["project"], key].append(os.path.relpath(block["path"], block["project"]))
    triggers: defaultdict[str, list[str]] = defaultdict(list)
    for trigger in rows_of(snapshot.read("triggers", where=in_scope(project)).sort("kind", "pattern"), TriggerRow):
        triggers[trigger["memory_id"]].append(described(trigger))
    rows = []
    for each in deliveries(run, project):
        memory, verdict = each.memory, verdicts.get(each.memory["memory_id"])
        if is_echo(memory):
            continue
        told_in = [] if each.left_out else files[memory["project"], key_of(rule_line(memory))]
        rows.append(
            {
                **memory,
                "told_in": ", ".join(told_in) or None,
                "left_out": each.left_out and str(each.left_out),
                "trigger": "; ".join(triggers[memory["memory_id"]]) or None,
                "verdict": verdict and verdict.action,
                "verdict_id": verdict and verdict.id,
            }
        )
    added = dict.fromkeys(("told_in", "left_out", "trigger", "verdict", "verdict_id"), pl.String())
    return pl.DataFrame(rows, {**polars_schema("memories"), **added}).drop(SHARD)


def line_frame(snapshot: Snapshot, project: str | None) -> pl.DataFrame:
    rows = [
        (block["project"], os.path.relpath(block["path"], block["project"]), section.value, *line)
        for block in blocks(snapshot, project)
        for section, lines in explained(snapshot, block["project"] or "", block["content"]).items()
        for line in lines
    ]
    return pl.DataFrame(rows, dict.fromkeys(("project", "file", "section", "line", "source"), pl.String), orient="row")
