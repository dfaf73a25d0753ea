"""Gemini CLI's messages, with those marked that only say again what an earlier one said."""

import re
from collections.abc import Iterator
from typing import Any

from mind_dag.sources.thread import object_of
from mind_dag.sources.times import parse_time

Fields = dict[str, Any]
# Types of our own, in place of `user` and `gemini`.
SUMMARY, COPY = "summary", "copy"

_SNAPSHOT = re.compile(r"\s*(?:<scratchpad>.*?</scratchpad>\s*)?(?:```\w*\s*)?<state_snapshot>", re.DOTALL)
# Gemini puts it in the model's mouth after a summary, whatever form the model gave that.
_THANKS = "Got it. Thanks for the additional context!"
_SECONDS_TO_COPY = 2
_BROKE_OFF = re.compile(r"\bloop\b|\bcancelled\b", re.IGNORECASE)


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def words_of(content: object) -> str:
    texts = (
        part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in listed(content)
    )
    return "".join(text for text in texts if isinstance(text, str))


def session_of(records: list[Fields]) -> Fields:
    fields = (object_of(record.get("$set")) or record for record in records)
    return {key: value for each in fields if "type" not in each for key, value in each.items()}


def messages_of(records: list[Fields]) -> list[Fields]:
    """A compression writes its summary and then the latest turns again, with new ids and without what was shown.

    In those copies a hook's output or a command's template looks typed. The originals stay, whatever it removes.
    """
    written = list(_written(records))
    messages: dict[str, Fields] = {}
    marks: dict[str, str] = {}
    summary: Fields = {}
    began = 0
    for (number, message), (_, following) in zip(written, [*written[1:], (0, {})], strict=False):
        if "$patch" in message or "$rewindTo" in message:
            summary = {}
            continue
        key = str(message.get("id") or len(messages))
        if key not in messages:
            if _is_summary(message, following):
                # In a file that opens with the summary, the copies are all that there is.
                marks[key], summary, began = SUMMARY, message if number else {}, number
            elif summary and (number == began or _at_once(summary, message)):
                marks[key] = COPY
        messages[key] = message | {"type": marks[key]} if key in marks else message
    return list(messages.values())


def _written(records: list[Fields]) -> Iterator[tuple[int, Fields]]:
    for number, record in enumerate(records):
        fields = object_of(record.get("$set")) or record
        whole = "type" in fields or "$patch" in fields or "$rewindTo" in fields
        for message in [fields] if whole else map(object_of, listed(fields.get("messages"))):
            yield number, message


def _is_summary(message: Fields, following: Fields) -> bool:
    if message.get("type") != "user" or message.get("displayContent"):
        return False
    # A reply that the model really gave is a string.
    return bool(_SNAPSHOT.match(words_of(message.get("content")))) or following.get("content") == [{"text": _THANKS}]


def _at_once(summary: Fields, message: Fields) -> bool:
    """A kill can leave the copies without the `$patch` that ends them."""
    try:
        gap = parse_time(message.get("timestamp")) - parse_time(summary.get("timestamp"))
    except ValueError:
        return False
    return gap.total_seconds() <= _SECONDS_TO_COPY


def rewound_ids(records: list[Fields], messages: list[Fields]) -> set[str]:
    """`$rewindTo` removes a message and all after it. Gemini also writes one by itself, when a turn breaks off."""
    by_id = {str(message.get("id")): message for message in messages}
    standing: dict[str, None] = {}
    gone: set[str] = set()
    written = [message for _, message in _written(records)]
    for number, message in enumerate(written):
        if (target := str(message.get("$rewindTo"))) in standing:
            order = list(standing)
            standing, removed = dict.fromkeys(order[: order.index(target)]), order[order.index(target) :]
            if not any(map(_broke_off, written[number + 1 : number + 2])):
                gone.update(removed)
                for copy in (by_id[key] for key in removed if by_id[key].get("type") == COPY):
                    gone.update(_original(copy, [by_id[key] for key in standing if key not in gone]))
        elif (key := str(message.get("id"))) in by_id and key not in gone:
            standing[key] = None
    return gone


def _broke_off(following: Fields) -> bool:
    """Whether the message after a rewind is Gemini's own word of a loop, an error or the stop key."""
    kind, words = following.get("type"), words_of(following.get("content"))
    if kind == "user":
        return words.startswith("System: ")
    return kind == "error" or (kind in ("info", "warning") and bool(_BROKE_OFF.search(words)))


def _original(copy: Fields, earlier: list[Fields]) -> list[str]:
    words = words_of(copy.get("content"))
    same = (m for m in earlier if m.get("type") in ("user", "gemini") and words_of(m.get("content")) == words)
    return [str(message.get("id")) for message in same][-1:]
