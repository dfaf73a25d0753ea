"""What of a conversation goes into its digest: the owner's words, what they answer, and what failed."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from mind_dag.core.markdown import typed_fences, without
from mind_dag.stages.extract.shorten import GAP, shorten


class Speaker(StrEnum):
    USER = "user"
    # Typed while the agent was working, or to stop it.
    INTERJECTION = "interjection"
    # The agent's question, with the option that the owner chose.
    PICKED = "picked"
    AGENT = "agent"
    PLAN = "plan"
    SUMMARY = "summary"
    FAILED = "failed"
    WORKED = "worked"


TYPED = (Speaker.USER, Speaker.INTERJECTION)
OWNER = (*TYPED, Speaker.PICKED)

_TURN_TOKENS = 240
# How many characters are kept from the start and from the end.
_KEPT = {Speaker.AGENT: (260, 300), Speaker.PICKED: (250, 250), Speaker.PLAN: (800, 0), Speaker.SUMMARY: (500, 300)}
_COMMAND, _ERROR = 140, 200
_FAILURES_IN_A_TURN = 4
_VARYING = re.compile(r"\S*[/\\\d]\S*")


class Entry(NamedTuple):
    # Or the id of an action.
    event_id: str
    speaker: str
    text: str
    ts: datetime


def entries_of(conversation: Iterable[Entry]) -> Iterator[Entry]:
    """Cuts each down. A failure that was met before in the conversation is left out, with what worked after it."""
    seen: set[str] = set()
    failures, after_failure = 0, False
    for entry in conversation:
        if entry.speaker == Speaker.FAILED:
            command, _, error = entry.text.partition("\0")
            shape = _VARYING.sub("", error)
            after_failure = shape not in seen and failures < _FAILURES_IN_A_TURN
            if after_failure:
                seen.add(shape)
                failures += 1
                yield entry._replace(text=f"{_ends(command, _COMMAND, 0)}\n{_ends(error, _ERROR, 0)}")
        elif entry.speaker == Speaker.WORKED:
            if after_failure:
                yield entry._replace(text=_ends(entry.text, _COMMAND, 0))
            after_failure = False
        elif entry.speaker in TYPED:
            failures = 0
            yield entry._replace(text=shorten(entry.text, _TURN_TOKENS))
        else:
            prose = without(entry.text, typed_fences(entry.text), f" {GAP} ")
            yield entry._replace(text=_ends(prose, *_KEPT[Speaker(entry.speaker)]))


def _ends(text: str, first: int, last: int) -> str:
    """An agent says what it found at the start, and what it proposes or asks at the end."""
    text = " ".join(text.split())
    if len(text) <= first + last + 20:
        return text
    start, end = text[:first], text[len(text) - last :]
    return f"{start.rpartition(' ')[0] or start} {GAP} {end.partition(' ')[2]}".rstrip()
