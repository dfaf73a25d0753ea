"""Keeping what was purged out of the primary tables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mind_dag.core.files import digest
from mind_dag.core.nested import MALFORMED
from mind_dag.settings.purges import Purged, letters_of
from mind_dag.sources.items import SECOND_HAND

if TYPE_CHECKING:
    import polars as pl

# Their ids are positions in a file that the user edits, so only a phrase can purge them.
MIRRORED = ("notes", "comments")
WORDED_COLUMNS = ("text", "author", "agent", "tool", "command", "file", "error", "reply", "reason")
_MOST_LINES = 12
_ID = re.compile(r'"([0-9a-f]{16})"')


def chat_partner(source: str, thread: str) -> str | None:
    """A chat with one person is named after their number or address, and the owner's side has no other mark."""
    return thread.partition(":")[2] if source == "imessage" else None


def purged_rows(purged: Purged, frame: pl.DataFrame) -> pl.Series:
    """Which rows of a primary table must go. Their ids are added to `purged`."""
    import polars as pl

    doomed: set[int] = set()
    for column in (name for name in WORDED_COLUMNS if name in frame.columns):
        texts = frame[column] if column != "reply" else map(_unescaped, frame[column])
        doomed |= purged.finder.among(texts)
    if "thread_id" in frame.columns and (frame["source"] == "imessage").any():
        doomed |= purged.finder.among(map(chat_partner, frame["source"], frame["thread_id"]))
    if "reply" in frame.columns:
        # A reply goes with any of the events that it is about, since its wording may draw on all of them.
        gone = purged.events | purged.actions
        for number, (event, reply) in enumerate(frame.select("event_id", "reply").iter_rows()):
            if event in gone or not gone.isdisjoint(_ID.findall(reply)):
                doomed.add(number)
    elif "thread_id" in frame.columns:
        key, ids = ("event_id", purged.events) if "event_id" in frame.columns else ("action_id", purged.actions)
        for number, row in enumerate(frame.iter_rows(named=True)):
            if row["source"] not in MIRRORED and (
                number in doomed
                or row[key] in ids
                or purged.has_thread(row["thread_id"], (row.get("rank") or 0) >= SECOND_HAND)
                or ((until := purged.source_until(row["source"], row["path"])) and row["ts"] <= until)
                or (key == "event_id" and purged.is_copy(row))
            ):
                doomed.add(number)
                ids.add(row[key])
    return pl.Series([number in doomed for number in range(frame.height)], dtype=pl.Boolean)


def without_purged(purged: Purged, frame: pl.DataFrame) -> pl.DataFrame:
    """A notes file is one record, so it loses only the lines in question."""
    import polars as pl

    if not (purged and frame.height):
        return frame
    if "text" in frame.columns and (frame["source"] == "notes").any():
        rows = frame.select("source", "text").iter_rows()
        texts = [_blanked(purged, text) if source == "notes" else text for source, text in rows]
        frame = frame.with_columns(text=pl.Series(texts, dtype=pl.String))
    return frame.filter(~purged_rows(purged, frame))


def _blanked(purged: Purged, text: str) -> str:
    lines = text.split("\n")
    for width in range(1, _MOST_LINES + 1):
        if not purged.has_phrase("\n".join(lines)):
            break
        for start in purged.finder.among([" ".join(lines[n : n + width]) for n in range(len(lines))]):
            lines[start : start + width] = [""] * len(lines[start : start + width])
    return "\n".join(lines)


def _unescaped(reply: str) -> str:
    import json

    try:
        return " ".join(_strings(json.loads(reply)))
    except MALFORMED:
        return reply


def _strings(value: object, *, keys: bool = False) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in [*(value if keys else ()), *value.values()] if isinstance(value, dict) else value:
            yield from _strings(item, keys=keys)


def tells_of_purged(purged: Purged, source: str, state: object) -> bool:
    """Whether what a reader keeps between runs, such as a title waiting for its turn, may come from purged text."""
    held = list(_strings(state, keys=True)) if purged else []
    return purged.has_phrase(*held) or any(
        purged.has_thread(text, True) or digest(source, "", text) in purged.events or any(purged.said(letters_of(text)))
        for text in held
    )
