"""Text typed while the agent worked. Most of it is written again on delivery, and must count once."""

import re

from msgspec import Struct

from mind_dag.core.files import digest

_MAX_WAITING = 20
_NOT_LETTERS = re.compile(r"\[Image #\d+\]|\W")


class Queued(Struct, array_like=True):
    source_id: str
    length: int
    fingerprint: str


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text) or text.strip()


def enqueue(waiting: list[Queued], source_id: str, text: str) -> None:
    letters = _letters(text)
    waiting.append(Queued(source_id, len(letters), digest(letters)))
    del waiting[:-_MAX_WAITING]


def deliver(waiting: list[Queued], text: str) -> list[str]:
    """Take out the queued texts that this one repeats, and return their ids. Several may arrive joined by lines."""
    if not waiting or not text:
        return []
    lines = [_letters(line) for line in text.split("\n")]
    letters, delivered, start, covered = "".join(lines), [], 0, 0
    for line in lines:
        if line and start >= covered:
            # The newest first: an older twin was delivered with no record of its own.
            for queued in reversed(waiting):
                if digest(letters[start : start + queued.length]) == queued.fingerprint and _ends_a_line(
                    lines, start + queued.length
                ):
                    waiting.remove(queued)
                    delivered.append(queued.source_id)
                    covered = start + queued.length
                    break
        start += len(line)
    return delivered


def _ends_a_line(lines: list[str], position: int) -> bool:
    for line in lines:
        position -= len(line)
        if position <= 0:
            break
    return position == 0
