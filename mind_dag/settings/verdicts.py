"""`MIND_HOME/verdicts.jsonl`: what the user decided about their memory. Primary data: only a purge takes from it."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, text_of, write_atomic
from mind_dag.core.home import VERDICTS_FILE
from mind_dag.core.nested import MALFORMED
from mind_dag.core.redact import redact
from mind_dag.settings.purges import Purged, read_purges
from mind_dag.store import Store

# The `source` of events made from texts that were handed over.
SOURCE = "mind"
MAX_TEXT = 1000
# In front of the `kind` of a verdict on an entity from notes, comments or commits, and followed by its type.
NOTED = "noted_"

Action = Literal[
    "remember", "suggest", "accept", "edit", "forget", "pin", "unpin", "keep_both", "tag", "undo", "trigger"
]


class Quote(Struct, frozen=True):
    event_id: str
    quote: str


class Verdict(Struct, frozen=True, omit_defaults=True):
    id: str
    at: Annotated[datetime, Meta(tz=True)]
    action: Action
    # The memory's wording, or for `edit` and `suggest` the new one.
    text: str = ""
    kind: str = "workspace_convention"
    # The words that the verdict is about. They find the memory again after a rebuild or a change of back end.
    quotes: tuple[Quote, ...] = ()
    memory_id: str = ""
    project: str | None = None
    # What it refers to: the verdict that is undone, the thread that is tagged, or the rule that is kept too.
    # For `trigger` it is the choice: once, strict or off. With no `memory_id`, that is about every trigger.
    target: str = ""
    via: str = ""

    @property
    def said(self) -> tuple[Quote, ...]:
        """The quotes, or for a text that was handed over, that text in the event made from it."""
        handed_over = self.action in ("remember", "suggest") and not self.quotes
        return (Quote(digest(SOURCE, "", self.id), self.text),) if handed_over else self.quotes


def new_verdict(
    action: Action,
    text: str = "",
    *,
    kind: str = "workspace_convention",
    quotes: Iterable[Quote] = (),
    memory_id: str = "",
    project: str | None = None,
    target: str = "",
    via: str = "",
) -> Verdict:
    at, text = datetime.now(UTC), redact(" ".join(text.split()))
    if action in ("remember", "suggest", "edit", "tag") and not 0 < len(text) <= MAX_TEXT:
        raise MindError(f"give a text of 1 to {MAX_TEXT} characters")
    identity = digest(at.isoformat(), action, text, memory_id, target)
    return Verdict(identity, at, action, text, kind, tuple(quotes), memory_id, project, target, via)


def _content(home: Path) -> str:
    try:
        return text_of((home / VERDICTS_FILE).read_bytes(), "replace")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise MindError(f"{home / VERDICTS_FILE}: cannot read: {error.strerror}") from error


def read_verdicts(home: Path) -> tuple[list[Verdict], list[str]]:
    """Every verdict, oldest first, and a message for each line that is not one."""
    verdicts, faults = {}, []
    for number, line in enumerate(_content(home).split("\n"), 1):
        if line.strip():
            try:
                verdict = msgspec.json.decode(line, type=Verdict)
                verdicts[verdict.id] = verdict
            except MALFORMED as error:
                faults.append(f"{home / VERDICTS_FILE}:{number}: {error}")
    return sorted(verdicts.values(), key=lambda verdict: (verdict.at, verdict.id)), faults


def in_force(verdicts: list[Verdict]) -> list[Verdict]:
    undone = {verdict.target for verdict in verdicts if verdict.action == "undo"}
    return [verdict for verdict in verdicts if verdict.action != "undo" and verdict.id not in undone]


def after_purges(verdict: Verdict, purged: Purged) -> Verdict | None:
    """What is left of a verdict. One that also rests on other words still holds for those."""
    if not purged:
        return verdict
    kept = tuple(
        q
        for q in verdict.said
        if q.event_id not in purged.events and q.event_id not in purged.actions and not purged.has_phrase(q.quote)
    )
    if (verdict.said and not kept) or purged.has_phrase(verdict.target) or purged.has_thread(verdict.target):
        return None
    if verdict.action == "keep_both" and purged.has_wording(verdict.target):
        return None
    own_words, tainted = verdict.action in ("edit", "suggest", "tag"), purged.has_phrase(verdict.text)
    if kept == verdict.said and not tainted:
        return verdict
    if own_words or not kept:
        return None if tainted else msgspec.structs.replace(verdict, quotes=kept)
    return msgspec.structs.replace(verdict, quotes=kept, text=" ".join(kept[-1].quote.split()))


def purge_verdicts(home: Path, purged: Purged) -> None:
    """Callers hold the writer lock."""
    held, lines = _content(home), []
    for line in held.split("\n"):
        try:
            verdict = msgspec.json.decode(line, type=Verdict)
        except MALFORMED:
            if not (purged.has_phrase(line) or purged.events.intersection(re.findall(r"[0-9a-f]{16}", line))):
                lines.append(line)
        else:
            if left := after_purges(verdict, purged):
                lines.append(line if left == verdict else msgspec.json.encode(left).decode())
    if (content := "\n".join(lines)) != held:
        write_atomic(home / VERDICTS_FILE, content.encode())


def add_verdicts(home: Path, verdicts: Iterable[Verdict]) -> None:
    with Store(home).lock():
        held, purged, lines = _content(home), Purged(read_purges(home)), []
        for verdict in verdicts:
            if left := after_purges(verdict, purged):
                lines.append(msgspec.json.encode(left).decode() + "\n")
            elif verdict.action in ("remember", "suggest", "edit", "tag"):
                raise MindError("this holds text that was purged, so it cannot be stored")
        if lines:
            write_atomic(home / VERDICTS_FILE, "".join([held, "\n" * (held[-1:] not in ("", "\n")), *lines]).encode())
