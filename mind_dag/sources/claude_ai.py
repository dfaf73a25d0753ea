"""claude.ai's data export."""

import re
from collections.abc import Iterator
from datetime import datetime

from mind_dag.core.files import digest
from mind_dag.sources import rewinds
from mind_dag.sources.exports import Format, Json, first_time, namespace_of, read_export, record, string, titled
from mind_dag.sources.injected import is_our_request, typed_part
from mind_dag.sources.items import Event, Problem
from mind_dag.sources.reading import Reading

_KNOWN_BLOCKS = ("text", "thinking", "tool_use", "tool_result")
_NOT_PROSE = re.compile(
    r"```\s*This block is not supported on your current device yet\.\s*```|<antThinking>.*?(?:</antThinking>|\Z)",
    re.DOTALL,
)


def read(reading: Reading) -> Iterator[Event | Problem]:
    return read_export(reading.path, Format("a claude.ai export", "chat_messages", _conversation))


def _conversation(conversation: Json) -> Iterator[Event | Problem]:
    messages = conversation["chat_messages"] or []
    if not isinstance(messages, list):
        raise ValueError("its `chat_messages` is not a list")
    if not messages:
        return
    start = first_time(conversation.get("created_at"), *(record(message).get("created_at") for message in messages))
    if start is None:
        raise ValueError("it has no time")
    thread = string(conversation.get("uuid")) or digest(record(messages[0]).get("uuid"), start.isoformat())
    shown = _visible([record(message) for message in messages], string(conversation.get("current_leaf_message_uuid")))
    yield from titled(_events(shown, thread, start), string(conversation.get("name")))
    # An earlier export may have shown the other branches.
    ids = {string(message.get("uuid")) for message in shown}
    yield from rewinds.marks(
        _events([m for m in map(record, messages) if string(m.get("uuid")) not in ids], thread, start)
    )


def _visible(messages: list[Json], leaf: str) -> list[Json]:
    """The last branch, where parent ids make one whole tree. Otherwise every message."""
    by_id = {string(message.get("uuid")): message for message in messages}
    parents = {string(message.get("parent_message_uuid")) for message in messages}
    if "" in parents or len(by_id) < len(messages) or len(parents - by_id.keys()) != 1:
        return messages
    key, path = leaf if leaf in by_id else next(reversed(by_id)), []
    while message := by_id.pop(key, None):
        path.append(message)
        key = string(message.get("parent_message_uuid"))
    return path[::-1]


def _events(messages: list[Json], thread: str, ts: datetime) -> Iterator[Event | Problem]:
    for position, message in enumerate(messages, 1):
        if message.get("sender") not in ("human", "assistant"):
            yield Problem(None, f"message {position} of conversation {thread} has no known sender")
            continue
        ts, text, own = first_time(message.get("created_at")) or ts, _text(message), message["sender"] == "human"
        if own and is_our_request(text):
            return
        own_id = string(message.get("uuid")) or str(position)
        if text := typed_part(text) if own else _NOT_PROSE.sub("", text).strip():
            yield Event(
                source_id=own_id,
                namespace=namespace_of(own_id, thread),
                thread_id=thread,
                ts=ts,
                role="user" if own else "assistant",
                kind="prompt" if own else "reply",
                text=text,
                position=position,
                author=None if own else "claude-ai",
            )


def _text(message: Json) -> str:
    """`text` also holds the model's thinking, so it is used only where no block is of a known type."""
    blocks = message.get("content")
    if not isinstance(blocks, list) or not any(record(block).get("type") in _KNOWN_BLOCKS for block in blocks):
        return string(message.get("text"))
    texts = (string(block.get("text")) for block in map(record, blocks) if block.get("type") == "text")
    return "\n\n".join(filter(None, texts))
