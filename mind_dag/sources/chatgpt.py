"""ChatGPT's data export."""

import re
from collections.abc import Iterator
from datetime import datetime

from mind_dag.core.files import digest
from mind_dag.sources import rewinds
from mind_dag.sources.exports import Format, Json, first_time, namespace_of, read_export, record, string, titled
from mind_dag.sources.injected import is_our_request, typed_part
from mind_dag.sources.items import Event, Problem, Role
from mind_dag.sources.reading import Reading

_INSTRUCTIONS = "instructions"
_PROSE = ("text", "multimodal_text")
# The last is what the desktop app adds from other programs' windows.
_FROM_THE_USER = (*_PROSE, "user_editable_context", "app_pairing_content")
_FENCED = re.compile(r"```(.*)```", re.DOTALL)
# Replies mark their citations and widgets with private-use characters, or earlier with lenticular brackets.
_ENTITY = re.compile(r'\ue200entity\ue202\["[^"]*",\s*"([^"]*)"[^\ue200\ue201]*\ue201')
_CITATION = re.compile(r"\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[^【】†]{0,40}†[^【】]{0,200}】")


def read(reading: Reading) -> Iterator[Event | Problem]:
    # Every conversation repeats the custom instructions; they count where they first appeared.
    instructions: dict[str, Event] = {}
    for item in read_export(reading.path, Format("a ChatGPT export", "mapping", _conversation)):
        if isinstance(item, Event) and item.kind == _INSTRUCTIONS:
            held = instructions.get(item.source_id, item)
            instructions[item.source_id] = min(held, item, key=lambda event: (event.ts, event.thread_id))
        else:
            yield item
    yield from instructions.values()


def _conversation(conversation: Json) -> Iterator[Event | Problem]:
    if not isinstance(conversation["mapping"], dict):
        raise ValueError("its `mapping` is not an object")
    nodes = {key: node for key, node in conversation["mapping"].items() if isinstance(node, dict)}
    path = _visible_path(nodes, string(conversation.get("current_node")))
    messages = [(key, nodes[key]["message"]) for key in path if nodes[key].get("message") is not None]
    if not messages:
        return
    start = first_time(
        conversation.get("create_time"),
        *(record(message).get("create_time") for _, message in messages),
        conversation.get("update_time"),
    )
    if start is None:
        raise ValueError("it has no time")
    thread = string(conversation.get("conversation_id")) or string(conversation.get("id"))
    thread = thread or digest(path[0], start.isoformat())
    yield from titled(_events(messages, thread, start), string(conversation.get("title")))
    # An earlier export may have shown the other branches.
    hidden = [(key, nodes[key].get("message")) for key in sorted(nodes.keys() - set(path))]
    yield from rewinds.marks(_events(hidden, thread, start), lambda event: event.kind != _INSTRUCTIONS)


def _visible_path(nodes: dict[str, Json], key: str) -> list[str]:
    """Edited prompts and regenerated replies are branches of a tree; the user last saw the one that ends at `key`."""
    if nodes and key not in nodes:
        parents = {string(node.get("parent")) for node in nodes.values()}
        leaves = [name for name in reversed(nodes) if name not in parents] or list(nodes)
        key = max(leaves, key=lambda name: _seconds(nodes[name]))
    path: dict[str, None] = {}
    while key in nodes and key not in path:
        path[key] = None
        key = string(nodes[key].get("parent"))
    return list(reversed(path))


def _seconds(node: Json) -> float:
    ts = first_time(record(node.get("message")).get("create_time"))
    return ts.timestamp() if ts else 0


def _events(messages: list[tuple[str, object]], thread: str, ts: datetime) -> Iterator[Event | Problem]:
    for position, (key, message) in enumerate(messages, 1):
        if not isinstance(message, dict) or not isinstance(message.get("author"), dict):
            yield Problem(None, f"message {key} has no author")
            continue
        ts = first_time(message.get("create_time")) or ts
        content_type = record(message.get("content")).get("content_type", "text")
        if message["author"].get("role") == "user" and content_type not in _FROM_THE_USER:
            yield Problem(None, f"message {key} has the unknown content type {content_type!r}")
        for role, kind, text in _said(message):
            if is_our_request(text):
                return
            own_id = string(message.get("id")) or key
            if text := typed_part(text) if role == "user" else text:
                yield Event(
                    source_id=f"{kind}:{digest(text)}" if kind == _INSTRUCTIONS else own_id,
                    namespace="" if kind == _INSTRUCTIONS else namespace_of(own_id, thread),
                    thread_id=thread,
                    ts=ts,
                    role=role,
                    kind=kind,
                    text=text,
                    position=position,
                    author=None if role == "user" else "chatgpt",
                )


def _said(message: Json) -> Iterator[tuple[Role, str, str]]:
    role, content, metadata = message["author"].get("role"), record(message.get("content")), message.get("metadata")
    metadata, content_type = record(metadata), content.get("content_type", "text")
    given = record(metadata.get("user_context_message_data"))
    if role in ("user", "system") and (given or content_type == "user_editable_context"):
        for bare, wrapped in (("about_user_message", "user_profile"), ("about_model_message", "user_instructions")):
            yield "user", _INSTRUCTIONS, string(given.get(bare)) or _unwrapped(string(content.get(wrapped)))
    elif content_type not in _PROSE or metadata.get("is_visually_hidden_from_conversation"):
        return
    elif role == "user":
        yield "user", "prompt", _text(content)
    elif role == "assistant" and message.get("recipient") == "bio":
        if not (text := _text(content)).startswith("Forget"):
            yield "system", "agent_memory_of_user", text
    elif role == "assistant" and message.get("recipient") in (None, "all") and message.get("channel") != "analysis":
        yield "assistant", "reply", _CITATION.sub("", _ENTITY.sub(r"\1", _text(content))).strip()


def _unwrapped(text: str) -> str:
    """The user's words are fenced, after a preamble that is ChatGPT's."""
    fenced = _FENCED.search(text) if text.startswith("The user provided") else None
    return fenced[1].strip() if fenced else text


def _text(content: Json) -> str:
    """Parts are strings, or objects of which only speech has words."""
    parts = content.get("parts")
    texts = (
        record(part).get("text") if record(part).get("content_type") == "audio_transcription" else part
        for part in (parts if isinstance(parts, list) else [parts])
    )
    return "\n\n".join(filter(None, map(string, texts)))
