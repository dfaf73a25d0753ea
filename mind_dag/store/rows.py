"""A type for the rows that modules hand each other. A test holds each to its table's schema."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date, datetime
from typing import TYPE_CHECKING, TypedDict, TypeVar, cast

if TYPE_CHECKING:
    import polars as pl

R = TypeVar("R", bound=Mapping[str, object])


def rows_of(frame: pl.DataFrame, shape: type[R]) -> list[R]:
    return cast(list[R], frame.to_dicts())


class _Sharded(TypedDict):
    shard: str


class RecordRow(_Sharded):
    event_id: str
    source: str
    source_id: str
    thread_id: str
    ts: datetime
    role: str
    kind: str
    author: str | None
    agent: str | None
    text: str
    path: str
    position: int
    cwd: str | None
    repo: str | None
    rank: int
    reader_version: int
    redactor_version: int


class ActionRecordRow(_Sharded):
    action_id: str
    source: str
    thread_id: str
    ts: datetime
    tool: str | None
    command: str | None
    file: str | None
    outcome: str | None
    path: str
    position: int
    cwd: str | None
    repo: str | None
    reader_version: int
    redactor_version: int


class EventRow(_Sharded):
    event_id: str
    source: str
    source_id: str
    thread_id: str
    ts: datetime
    role: str
    kind: str
    author: str | None
    agent: str | None
    text: str
    path: str
    position: int
    cwd: str | None
    project: str | None


class ActionRow(_Sharded):
    action_id: str
    source: str
    thread_id: str
    project: str | None
    ts: datetime
    position: int
    tool: str
    command: str | None
    file: str | None
    failed: bool
    outcome: str | None
    cwd: str | None


class EntityRow(_Sharded):
    entity_id: str
    project: str
    type: str
    title: str
    reasoning: str | None
    alternatives: str | None
    status: str
    confidence: float
    pinned: bool
    day: date | None
    source: str
    file: str | None
    source_line: int | None
    event_id: str


class ProjectStateRow(_Sharded):
    project: str
    goal: str | None
    stack: str | None
    blocked: str | None
    event_id: str


class SessionRow(_Sharded):
    session_id: str
    project: str
    started_at: datetime
    ended_at: datetime
    event_count: int
    turn_count: int


class ThreadRow(_Sharded):
    thread_id: str
    source: str
    project: str | None
    agent: str | None
    title: str | None
    branch: str | None
    started_at: datetime
    ended_at: datetime
    event_count: int
    turn_count: int


class HabitRow(_Sharded):
    project: str
    kind: str
    purpose: str | None
    command: str
    instead: str | None
    folder: str
    threads: int
    runs: int
    last_run: datetime
    action_id: str


class ReplyRow(_Sharded):
    key: str
    event_id: str | None
    reply: str


class FacetRow(_Sharded):
    facet_id: str
    facet_type: str
    scope: str
    text: str
    quote: str
    confidence: float
    status: str
    event_id: str
    thread_id: str
    project: str | None
    agent: str | None
    ts: datetime
    backend: str
    origin: str


class MemoryRow(_Sharded):
    memory_id: str
    kind: str
    scope: str
    project: str | None
    text: str
    status: str
    confidence: float
    support: int
    agent: str | None
    origin: str
    pinned: bool
    confirmed: bool
    first_said: datetime
    last_said: datetime
    changed_at: datetime
    superseded_by: str | None
    note: str | None
    omitted: str | None
    note_kind: str | None
    omitted_kind: str | None
    omitted_for: str | None


class EvidenceRow(_Sharded):
    memory_id: str
    project: str | None
    facet_id: str
    event_id: str
    quote: str
    confidence: float
    ts: datetime
    thread_id: str
    agent: str | None
    origin: str


class ConflictRow(_Sharded):
    project: str | None
    older_id: str
    newer_id: str
    relation: str
    older: str
    newer: str


class DocumentRow(_Sharded):
    path: str
    kind: str
    project: str | None
    content: str


ROW_TYPES: dict[str, type] = {
    "records": RecordRow,
    "action_records": ActionRecordRow,
    "raw_events": EventRow,
    "actions": ActionRow,
    "entities": EntityRow,
    "project_state": ProjectStateRow,
    "sessions": SessionRow,
    "threads": ThreadRow,
    "habits": HabitRow,
    "replies": ReplyRow,
    "facets": FacetRow,
    "memories": MemoryRow,
    "evidence": EvidenceRow,
    "conflicts": ConflictRow,
    "documents": DocumentRow,
}
