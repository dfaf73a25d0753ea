"""The stages, in order. The command runs them, and Dagster wraps each as an asset."""

from collections.abc import Callable
from dataclasses import dataclass

from mind_dag.core.home import MEMORY_FOLDER, MINDMARK_FOLDER
from mind_dag.publish.blocks import publish
from mind_dag.publish.feedback import write_feedback
from mind_dag.publish.hand_edits import forget_deleted_rules
from mind_dag.publish.own_files import write_hook_pages, write_own_files
from mind_dag.stages.extract import local_version
from mind_dag.stages.extract.replies import consult, failures, model_versions, uses_model
from mind_dag.stages.ingest.stage import ingest
from mind_dag.stages.memory.instructions import all_instructions
from mind_dag.stages.memory.pairs import consult_on_pairs, pair_version
from mind_dag.stages.render.block_inputs import global_gotchas, surroundings
from mind_dag.stages.render.hook_pages.inputs import page_settings
from mind_dag.stages.render.mindmark.resources import survey
from mind_dag.stages.run import Run
from mind_dag.stages.search import inventory
from mind_dag.stages.search.upkeep import embed, reconcile_index


@dataclass(frozen=True)
class Stage:
    name: str
    group: str
    description: str
    # Named rather than imported, so that a run with nothing to do loads no data frame library.
    build: str
    inputs: tuple[str, ...]
    tables: tuple[str, ...]
    # Everything besides the input tables that the result depends on.
    settings: Callable[[Run], object] = lambda run: None
    # Raise it when the same inputs would now give another result.
    version: int = 1
    before: Callable[[Run], None] | None = None
    # Asks a model about what was just built, and says whether to build once more.
    again: Callable[[Run], bool] | None = None
    after: Callable[[Run], None] | None = None
    # Edits files that the stages up to this one read, and says whether it did.
    reread: Callable[[Run], bool] | None = None


def _placement(run: Run) -> object:
    return [project.path for project in run.registry.projects], run.registry.aliases


def _configs(run: Run) -> object:
    return run.config, run.project_configs, run.zone


def _extractors(run: Run) -> object:
    failed = failures(run.store.snapshot()) if uses_model(run) else None
    return run.config.extract, local_version.VERSION, model_versions(run), failed, run.zone


STAGES: tuple[Stage, ...] = (
    Stage(
        "raw_events",
        "sources",
        "Everything typed, answered, noted or committed, read incrementally and redacted.",
        "stages.timeline.events:build_raw_events",
        inputs=("records",),
        tables=("raw_events",),
        settings=_placement,
        before=ingest,
    ),
    Stage(
        "entities",
        "extraction",
        "Decisions, issues, learnings, gotchas and next steps from notes, comments and commits.",
        "stages.extract.entities:build_entities",
        inputs=("raw_events",),
        tables=("entities", "project_state"),
        settings=_configs,
        version=2,
        reread=write_feedback,
    ),
    Stage(
        "actions",
        "sources",
        "What agents ran and edited, and whether it worked.",
        "stages.timeline.events:build_actions",
        inputs=("action_records", "records"),
        tables=("actions",),
        settings=_placement,
    ),
    Stage(
        "sessions",
        "timeline",
        "Stretches of work on a project, split by inactivity.",
        "stages.timeline.activity:build_sessions",
        inputs=("raw_events",),
        tables=("sessions",),
        settings=_configs,
    ),
    Stage(
        "threads",
        "timeline",
        "Conversations, with their titles and branches.",
        "stages.timeline.activity:build_threads",
        inputs=("raw_events",),
        tables=("threads",),
        settings=lambda run: run.agent_tags,
    ),
    Stage(
        "daily_chunks",
        "timeline",
        "The user's local days, across all channels.",
        "stages.timeline.activity:build_daily_chunks",
        inputs=("raw_events",),
        tables=("daily_chunks",),
        settings=lambda run: run.zone,
    ),
    Stage(
        "habits",
        "extraction",
        "Build, test and lint commands that keep working, and commands that keep failing.",
        "stages.extract.habits.stage:build_habits",
        inputs=("actions",),
        tables=("habits",),
    ),
    Stage(
        "facets",
        "extraction",
        "Signals worth remembering in the turns that the user typed, each with its quote.",
        "stages.extract.facets:build_facets",
        inputs=("raw_events", "threads", "replies"),
        tables=("facets", "analysis_runs", "judgements", "chunk_runs"),
        settings=_extractors,
        before=consult,
    ),
    Stage(
        "memories",
        "memory",
        "Facets merged into memories, with their evidence.",
        "stages.memory.stage:build_memories",
        inputs=("facets", "sessions", "actions", "replies"),
        tables=("memories", "evidence", "conflicts"),
        settings=lambda run: (run.verdicts, run.look(all_instructions), pair_version(run)),
        version=3,
        before=forget_deleted_rules,
        again=consult_on_pairs,
    ),
    Stage(
        "claude_md",
        "outputs",
        "The MIND:CONTEXT block in each project's instruction file.",
        "stages.render.block:build_blocks",
        inputs=("raw_events", "actions", "sessions", "threads", "entities", "project_state", "habits", "memories"),
        tables=("documents",),
        settings=lambda run: (run.look(surroundings), global_gotchas(run), run.today, run.zone),
        after=publish,
    ),
    Stage(
        "memory_md",
        "outputs",
        "A MEMORY.md for the user, each agent and each workspace.",
        "stages.render.memory_md:build_memory_md",
        inputs=("memories", "evidence"),
        tables=("documents",),
        settings=lambda run: run.home,
        after=lambda run: write_own_files(run, "memory_md", run.home / MEMORY_FOLDER),
    ),
    Stage(
        "summaries",
        "outputs",
        "An account of each day and week, across channels.",
        "stages.render.days:build_day_lines",
        inputs=("raw_events", "sessions", "entities", "memories"),
        tables=("summaries", "day_lines"),
        settings=lambda run: run.zone,
    ),
    Stage(
        "search_index",
        "search",
        "Events, entities, facets and memories, indexed by their words.",
        "stages.search.indexing:build_search_index",
        inputs=inventory.INPUTS,
        tables=("search_index",),
        version=inventory.FORMAT,
        after=reconcile_index,
    ),
    Stage(
        "mindmark",
        "outputs",
        "A MindMark map of what an agent has loaded and what it can reach, for each project and for the whole store.",
        "stages.render.mindmark.build:build_maps",
        inputs=("raw_events", "actions", "entities", "memories", "problems"),
        tables=("documents",),
        settings=lambda run: run.look(survey)[1],
        after=lambda run: write_own_files(run, "mindmark", run.home / MINDMARK_FOLDER),
    ),
    Stage(
        "hooks",
        "outputs",
        "What hooks hand to an agent at the start of a session and with a prompt.",
        "stages.render.hook_pages.build:build_pages",
        inputs=("raw_events", "entities", "memories", "evidence"),
        tables=("documents",),
        settings=page_settings,
        version=2,
        after=write_hook_pages,
    ),
    Stage(
        "embeddings",
        "search",
        "The meaning of everything searchable, as vectors: memories first, then the newest messages.",
        "stages.search.embedding:build_embeddings",
        inputs=("search_index",),
        tables=("embeddings",),
        after=embed,
    ),
)
