"""Turning what the user wants gone into a purge, and finding what purges would remove."""

import os
import re
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import polars as pl

from mind_dag.core.errors import MindError
from mind_dag.core.repositories import absolute, normal, within
from mind_dag.settings.phrases import SHORTEST, folded, phrase_of, salted
from mind_dag.settings.purges import Purge, Purged, letters_of
from mind_dag.settings.verdicts import after_purges, read_verdicts
from mind_dag.sources.kinds import KINDS
from mind_dag.stages.ingest.cursors import load_cursors
from mind_dag.stages.ingest.ignoring import HIDDEN, RECORD_TABLES
from mind_dag.stages.ingest.purging import MIRRORED, WORDED_COLUMNS, purged_rows
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.rows import RecordRow, rows_of

_SAMPLES, _SHORTEST_ID, _MOST_PHRASES = 5, 6, 50_000
# Their texts are labels that unrelated threads share.
_LABELS = ("branch", "save", "stop")


@dataclass(frozen=True)
class Request:
    phrases: Sequence[str] = ()
    regex: bool = False
    threads: Sequence[str] = ()
    sources: Sequence[str] = ()
    ignored: bool = False


@dataclass
class Effect:
    events: set[str] = field(default_factory=set)
    actions: set[str] = field(default_factory=set)
    files: Counter[str] = field(default_factory=Counter)
    # Files of the user's own that hold the text, and that a purge does not edit.
    mirrored: set[str] = field(default_factory=set)
    samples: list[RecordRow] = field(default_factory=list)
    memories: list[str] = field(default_factory=list)
    verdicts: int = 0
    # Cached replies and problems.
    others: int = 0

    def __bool__(self) -> bool:
        return bool(self.events or self.actions or self.verdicts or self.others)


def _frames(snapshot: Snapshot, tables: Iterable[str], columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
    for table in tables:
        for part in snapshot.parts(table):
            yield snapshot.read_parts(table, [part], columns=columns)


def plan_purge(run: Run, request: Request) -> tuple[Purge, Effect]:
    snapshot, purge = run.store.snapshot(), Purge(secrets.token_hex(8), datetime.now(UTC))
    phrases = _matches(run, snapshot, request.phrases) if request.regex else request.phrases
    if short := [phrase for phrase in phrases if len(folded(phrase)) < SHORTEST]:
        raise MindError(f"{short[0]!r} is too short to purge: it would take nearly everything with it")
    purge.phrases = {phrase_of(purge.id, phrase) for phrase in phrases}
    purge.threads = {salted(purge.id, _thread(snapshot, name)) for name in request.threads}
    purge.sources = {salted(purge.id, _source(run, snapshot, name)) for name in request.sources}
    chosen = Purged([purge])
    for table in RECORD_TABLES:
        for frame in _frames(snapshot, [table]):
            whole = request.ignored and table in HIDDEN.values()
            _note(purge, chosen, frame if whole else frame.filter(purged_rows(chosen, frame)))
    effect = effect_of(run, Purged([purge]))
    purge.events |= effect.events - _mirrored_ids(snapshot)
    purge.actions |= effect.actions
    drawn = snapshot.read("facets", columns=["text"], where=pl.col("event_id").is_in(purge.events))["text"]
    purge.wordings = {salted(purge.id, folded(text)) for text in (*drawn, *effect.memories)}
    return purge, effect


def _mirrored_ids(snapshot: Snapshot) -> set[str]:
    return set(snapshot.read("records", columns=["event_id"], where=pl.col("source").is_in(MIRRORED))["event_id"])


def _note(purge: Purge, chosen: Purged, frame: pl.DataFrame) -> None:
    if "action_id" in frame.columns:
        purge.actions.update(frame["action_id"])
        return
    for row in rows_of(frame.filter(~pl.col("source").is_in(MIRRORED)), RecordRow):
        purge.events.add(row["event_id"])
        if row["kind"] not in _LABELS and (letters := letters_of(row["text"] or "")):
            times = purge.copies.setdefault(salted(purge.id, letters), [])
            if (when := (row["source"], int(row["ts"].timestamp()))) not in times[-50:]:
                times.append(when)
        if chosen.source_until(row["source"], row["path"]):
            purge.second_hand.add(salted(purge.id, row["thread_id"]))


def effect_of(run: Run, purged: Purged) -> Effect:
    snapshot, effect = run.store.snapshot(), Effect()
    for frame in _frames(snapshot, RECORD_TABLES):
        doomed = frame.filter(purged_rows(purged, frame))
        effect.files.update(doomed["path"])
        if "action_id" in doomed.columns:
            effect.actions.update(doomed["action_id"])
            continue
        effect.events.update(doomed["event_id"])
        effect.mirrored.update(doomed.filter(pl.col("source").is_in(MIRRORED))["path"])
        spoken = doomed.filter(pl.col("role") != "system").unique("event_id", maintain_order=True)
        effect.samples += rows_of(spoken.head(_SAMPLES - len(effect.samples)), RecordRow)
    effect.others = sum(int(purged_rows(purged, frame).sum()) for frame in _frames(snapshot, ("replies", "problems")))
    effect.verdicts = sum(after_purges(verdict, purged) != verdict for verdict in read_verdicts(run.home)[0])
    evidence = snapshot.read("evidence", columns=["memory_id", "event_id"])
    gone = evidence.filter(pl.col("event_id").is_in(effect.events).all().over("memory_id"))["memory_id"]
    memories = snapshot.read("memories", where=pl.col("memory_id").is_in(gone.implode()))
    effect.memories = sorted(set(memories["text"]))
    return effect


def _matches(run: Run, snapshot: Snapshot, patterns: Sequence[str]) -> list[str]:
    """An expression cannot be kept as a hash, so it stands for the phrases that it matches now."""
    try:
        expressions = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
    except (re.error, OverflowError, RecursionError) as error:
        raise MindError(f"not a valid regular expression: {error}") from error

    def texts() -> Iterator[str]:
        for frame in _frames(snapshot, (*RECORD_TABLES, "replies", "problems")):
            for column in set(WORDED_COLUMNS).intersection(frame.columns):
                yield from frame[column].drop_nulls()
        yield from (verdict.text for verdict in read_verdicts(run.home)[0])

    found: set[str] = set()
    for text in texts():
        found.update(match[0] for expression in expressions for match in expression.finditer(text))
        if len(found) > _MOST_PHRASES:
            raise MindError(f"the expression matches more than {_MOST_PHRASES:,} different phrases; narrow it")
    return sorted(found - {""})


def _thread(snapshot: Snapshot, name: str) -> str:
    fitting: set[str] = set()
    for frame in _frames(snapshot, RECORD_TABLES, ["thread_id"]):
        fitting.update(thread for thread in frame["thread_id"].unique() if thread.startswith(name))
    if name in fitting:
        return name
    if not fitting or len(name) < _SHORTEST_ID:
        raise MindError(f'no thread has the id {name}; see `mind sql "select thread_id, title from threads"`')
    if len(fitting) > 1:
        raise MindError(f"{name} could be any of {', '.join(sorted(fitting)[:6])}")
    return fitting.pop()


def _source(run: Run, snapshot: Snapshot, name: str) -> str:
    if name.lower() in KINDS and not os.path.exists(name):
        return name.lower()
    paths = {cursor.path for cursor in load_cursors(snapshot).values()} | {s.path for s in run.registry.sources}
    for frame in _frames(snapshot, RECORD_TABLES, ["path"]):
        paths.update(frame["path"].unique())
    for spelling in (absolute(name), os.path.abspath(os.path.expanduser(name))) if name.strip() else ():
        if normal(spelling) == "/":
            raise MindError(f"to remove everything, delete {run.home}")
        if any(within(path, spelling) is not None for path in paths):
            return normal(spelling)
    raise MindError(f"nothing was read from {name}, and it is no kind of source; see `mind source list`")
