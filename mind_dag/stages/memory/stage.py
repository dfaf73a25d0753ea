"""`memories`, with their `evidence` and the `conflicts` between them: for each project, and then for the user."""

from collections import defaultdict

import polars as pl

from mind_dag.stages.kinds import PERSONAL_KINDS
from mind_dag.stages.memory.frames import USER_SHARD, Settled, frames_of
from mind_dag.stages.memory.instructions import all_instructions
from mind_dag.stages.memory.pairs import comparer_of, pair_version
from mind_dag.stages.memory.promotion import user_memories
from mind_dag.stages.memory.said import held_by_verdicts, promotable, statements_of
from mind_dag.stages.memory.statements import grouped
from mind_dag.stages.memory.synthesis import leave_out_overlaps, memory_of, settle
from mind_dag.stages.memory.written import already_written, turns_written_down
from mind_dag.stages.run import Run
from mind_dag.stages.tables import Frames, Plan, Tables

_ABOUT_THE_USER = pl.col("project").is_null() | pl.col("facet_type").is_in(PERSONAL_KINDS)


def build_project_memories(run: Run, tables: Tables) -> Plan:
    comparer, instructions, held = comparer_of(run, tables), run.seen(all_instructions), held_by_verdicts(run, tables)

    def build(projects: list[str]) -> Frames:
        said = defaultdict(list)
        for statement in statements_of(tables.read("facets", projects, where=~_ABOUT_THE_USER)):
            said[statement.project].append(statement)
        sessions = tables.read("sessions", projects, where=pl.col("turn_count") > 0).sort("started_at")
        starts = dict(sessions.group_by("project").agg("started_at").iter_rows())
        written_down, results = turns_written_down(tables, projects), []
        for project in projects:
            groups = grouped([*said[project], *held.get(project, [])], comparer)
            memories = [memory_of(group, starts.get(project, [])) for group in groups]
            doubts = settle(memories, comparer, _compatible(run))
            for memory in memories:
                memory.omitted = already_written(memory, instructions.get(project, {}), written_down)
            results.append(Settled(project, memories, leave_out_overlaps(doubts)))
        return frames_of(results)

    common = _comparisons(run, tables)
    projects = filter(None, {*tables.read("facets", columns=["project"])["project"].unique(), *held})
    return Plan(
        {
            path: (
                tables.versions_of(path, "facets", "sessions", "actions"),
                held.get(path),
                instructions.get(path),
                common,
            )
            for path in projects
        },
        build,
    )


def build_user_memories(run: Run, tables: Tables) -> Plan:
    own = statements_of(tables.read("facets", where=_ABOUT_THE_USER)) + held_by_verdicts(run, tables).get(None, [])
    in_projects = promotable(tables)

    def build(shards: list[str]) -> Frames:
        comparer = comparer_of(run, tables)
        memories = user_memories(own, statements_of(in_projects), run.verdicts, comparer)
        return frames_of([Settled(None, memories, settle(memories, comparer, _compatible(run)))])

    basis = sorted(map(repr, own)), int(in_projects.hash_rows().sum()), run.verdicts, _comparisons(run, tables)
    return Plan({USER_SHARD: basis}, build)


def _compatible(run: Run) -> set[frozenset[str]]:
    return {frozenset((verdict.text, verdict.target)) for verdict in run.verdicts if verdict.action == "keep_both"}


def _comparisons(run: Run, tables: Tables) -> object:
    return sorted(map(sorted, _compatible(run))), pair_version(run), tables.versions("replies").get("pairs")
