"""What an agent is told and why, and what it is not told and why."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from mind_dag.core.plurals import counted
from mind_dag.settings.verdicts import Quote
from mind_dag.stages.extract.analyses import PERSONAL_TYPES
from mind_dag.stages.memory.promotion import PROMOTED
from mind_dag.stages.render.block import RULES_HEADING
from mind_dag.stages.render.inert import code, inline
from mind_dag.stages.render.sections import rule_line
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.schemas import Row
from mind_dag.workbench.deciding import verdicts_by_quote

_SOURCES = {
    "Session Context": "your last session",
    "Project State": "your notes, or the manifests",
    "Continue From": "the last piece of real work",
}
_OTHERWISE = {"Gotchas": "the gotchas for this stack"}
_WRITTEN_IN = {"git": "a commit message", "comments": "a code comment", "notes": "your notes"}


class Line(NamedTuple):
    text: str
    why: str


def blocks(snapshot: Snapshot, project: str | None = None) -> pl.DataFrame:
    documents = snapshot.read("documents", where=pl.col("kind") == "claude_md").sort("path")
    return documents.filter(project=project) if project else documents


def sections_of(block: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in block.split("\n"):
        if line.startswith("## "):
            lines = sections.setdefault(line[3:], [])
        elif line.startswith("- "):
            lines.append(line[2:])
    return sections


def explained(snapshot: Snapshot, project: str, block: str) -> dict[str, list[Line]]:
    """The block's sections besides the rules, with the record behind each line that has one."""
    written, ran = {}, {}
    for entity in snapshot.read("entities", [project]).sort("day").iter_rows(named=True):
        line = entity["source_line"] if entity["source"] != "git" else None
        place = [_WRITTEN_IN.get(entity["source"], entity["source"]), entity["file"], line and f"line {line}"]
        written[inline(entity["title"], 200)] = ", ".join(filter(None, place))
    for habit in snapshot.read("habits", [project]).iter_rows(named=True):
        ran[habit["kind"], code(habit["command"])] = habit["threads"]

    def why(title: str, text: str) -> str:
        kind = "works" if title.startswith("Commands") else "fails" if text.startswith("Observed: ") else None
        commands = sorted((command for each, command in ran if each == kind and command in text), key=text.index)
        if kind and commands:
            counts = ", ".join(str(ran[kind, command]) for command in commands)
            return f"{'worked' if kind == 'works' else 'failed'} in {counts} conversation{'s' * (counts != '1')}"
        titles = [words for words in written if words and text.lstrip("⚠📋 ").startswith(words)]
        return _SOURCES.get(title) or (written[max(titles, key=len)] if titles else _OTHERWISE.get(title, ""))

    sections = {title: lines for title, lines in sections_of(block).items() if title != RULES_HEADING}
    return {title: [Line(text, why(title, text)) for text in lines] for title, lines in sections.items()}


def memories(run: Run, project: str | None) -> list[Row]:
    """A project's and the user's own, as a block ranks them. `left_out` says why one is in no block."""
    snapshot = run.store.snapshot()
    rows = snapshot.read("memories").sort(~pl.col("pinned"), -pl.col("confidence"), -pl.col("support"), "memory_id")
    texts = dict(rows.select("memory_id", "text").iter_rows())
    told = {
        (path, line)
        for path, block in blocks(snapshot, project).select("project", "content").iter_rows()
        for line in sections_of(block).get(RULES_HEADING, [])
    }
    if project:
        rows = rows.filter((pl.col("project") == project) | pl.col("project").is_null())
    return [memory | {"left_out": _left_out(run, memory, told, texts)} for memory in rows.iter_rows(named=True)]


def _left_out(run: Run, memory: Row, told: set[tuple[str, str]], texts: dict[str, str]) -> str | None:
    if memory["status"] == "superseded":
        return f"Superseded by a newer statement: “{texts.get(memory['superseded_by'], '…')}”"
    if memory["status"] == "forgotten":
        return "You deleted it from the block" if "block" in (memory["note"] or "") else "You rejected it"
    if memory["omitted"]:
        return f"Already written down: {memory['omitted']}"
    if memory["status"] == "candidate":
        return f"Awaits your review: {memory['note'] or 'the judge was not sure'}"
    if not memory["project"] or memory["kind"] in PERSONAL_TYPES:
        return "About you, not one project: it never enters a project's file"
    if (memory["project"], rule_line(memory)) in told:
        return None
    if not any(project.path == memory["project"] and run.targets_of(project) for project in run.projects):
        return "Its project has no block: run `mind init` there"
    most = run.config_for(memory["project"]).context.max_rules
    return f"No room: a block holds {counted(most, 'rule')} and 5 KB at most. Pin it to put it first"


def is_about_user(memory: Row) -> bool:
    return memory["status"] == "active" and not memory["project"]


def is_echo(memory: Row) -> bool:
    """A user-level copy of a candidate, which is reviewed in its projects."""
    return bool(memory["memory_id"].startswith(PROMOTED) and memory["status"] == "candidate")


def with_evidence(run: Run, shown: Sequence[Row]) -> Iterator[Row]:
    """Adds the quotes, newest first and each with its turn, and the latest verdict."""
    snapshot, verdicts, said = run.store.snapshot(), verdicts_by_quote(run), defaultdict(list)
    quotes = snapshot.read("evidence", where=pl.col("memory_id").is_in([memory["memory_id"] for memory in shown]))
    cited = pl.col("event_id").is_in(quotes["event_id"].implode())
    turns = quotes.select("memory_id", "event_id", "quote").join(
        snapshot.read("raw_events", where=cited), on="event_id"
    )
    for turn in turns.sort("ts", "event_id", descending=True).iter_rows(named=True):
        said[turn["memory_id"]].append(turn)
    for memory in shown:
        own = said[memory["memory_id"]]
        passed = [verdict for turn in own if (verdict := verdicts.get(Quote(turn["event_id"], turn["quote"])))]
        yield memory | {"said": own, "verdict": max(passed, key=lambda verdict: verdict.at, default=None)}


def conflicts(snapshot: Snapshot, project: str | None) -> list[Row]:
    doubts = snapshot.read("conflicts", where=pl.col("relation") != "alike").sort("relation", "newer_id", "older_id")
    return [doubt for doubt in doubts.iter_rows(named=True) if project is None or doubt["project"] in (project, None)]
