"""A conversation as the databases hold it: a composer, and its turns, which Cursor calls bubbles."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from mind_dag.sources.handed_back import REFUSED
from mind_dag.sources.injected import typed_part
from mind_dag.sources.items import Item
from mind_dag.sources.outcomes import Ending, hides_status, shell_ending
from mind_dag.sources.thread import Thread, command_of, mended_json, object_of, path_of_uri
from mind_dag.sources.times import parse_time

T = TypeVar("T")

_UUID_LENGTH = 36


class Tool(Struct, rename="camel", gc=False):
    name: str | None = None
    status: Any = None
    user_decision: Any = None
    raw_args: Any = None
    params: Any = None
    result: Any = None
    additional_data: Any = None


class Bubble(Struct, rename="camel", gc=False):
    # 1 and 2 in a composer, "user" and "ai" in a chat tab.
    type: int | str | None = None
    bubble_id: str | None = None
    id: Any = None
    text: str | None = None
    raw_text: str | None = None
    created_at: Any = None
    timing_info: Any = None
    tool_former_data: Tool | None = None
    is_simulated_msg: bool | None = None
    is_capability_iteration: bool | None = None
    is_thought: bool | None = None

    @property
    def is_users(self) -> bool:
        return self.type in (1, "user")

    @property
    def is_running(self) -> bool:
        return self.tool_former_data is not None and self.tool_former_data.status == "loading"


class Header(Struct, rename="camel", gc=False):
    bubble_id: str | None = None


class Composer(Struct, rename="camel", gc=False):
    """Its own `text` is the unsent draft, which is not read."""

    composer_id: str | None = None
    name: str | None = None
    status: Any = None
    created_at: Any = None
    last_updated_at: Any = None
    created_on_branch: Any = None
    workspace_identifier: Any = None
    subagent_info: Any = None
    conversation: list[msgspec.Raw] | None = None
    full_conversation_headers_only: list[Header] | None = None


class Composers(Struct, rename="camel"):
    all_composers: list[msgspec.Raw] = []


class Tab(Struct, rename="camel"):
    tab_id: str
    chat_title: str | None = None
    last_send_time: Any = None
    bubbles: list[msgspec.Raw] | None = None


class Tabs(Struct):
    tabs: list[msgspec.Raw] = []


def decoded(value: object, shape: type[T]) -> T:
    """Raises ValueError with the cause."""
    if not isinstance(value, str | bytes | msgspec.Raw):
        raise ValueError("the value is not JSON")
    try:
        try:
            return msgspec.json.decode(value, type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError):
            text = value if isinstance(value, str) else bytes(value).decode("utf-8", "replace")
            return msgspec.json.decode(mended_json(text), type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error


def first_time(*values: object) -> datetime | None:
    for value in values:
        try:
            return parse_time(value)
        except ValueError:
            continue
    return None


def items_of(thread: Thread, key: str, bubble: Bubble, *, subagent: bool) -> Iterator[Item]:
    timing = object_of(bubble.timing_info)
    thread.ts = (
        first_time(bubble.created_at, timing.get("clientRpcSendTime"), timing.get("clientStartTime")) or thread.ts
    )
    # A duplicated chat keeps its bubbles' ids, so they count once.
    source_id = key if len(key) == _UUID_LENGTH else f"{thread.id}:{key}"
    text = bubble.text or bubble.raw_text or ""
    if (tool := bubble.tool_former_data) and tool.name:
        given = object_of(tool.params) | object_of(tool.raw_args)
        action = thread.call(source_id, tool.name, given, _ending(tool, command_of(given)))
        action.file = action.file and path_of_uri(action.file)
        yield action
        if not subagent:
            yield from thread.plan(source_id, tool.name, given)
            if action.outcome == "refused":
                yield from thread.interruption(source_id, REFUSED)
    if subagent or bubble.is_thought:
        return
    if not bubble.is_users:
        yield from thread.event(source_id, "assistant", "reply", text)
    elif not (bubble.is_simulated_msg or bubble.is_capability_iteration):
        # A prompt that is edited and sent again is another prompt.
        yield from thread.prompt(source_id, typed_part(text), namespace=str(len(text)))


def _ending(tool: Tool, command: str | None) -> Ending | None:
    result = object_of(tool.result) if command else {}
    if tool.status == "cancelled" or tool.user_decision == "rejected" or result.get("rejected") is True:
        return Ending("refused")
    if tool.status not in ("completed", "error"):
        return None
    failed = "error" in (tool.status, object_of(tool.additional_data).get("status"))
    # An exit code of 0 is left out.
    failed |= bool(result.get("exitCodeV2") or result.get("exitCode"))
    if command and not (result or failed):
        return None
    return shell_ending(str(result.get("output", "")), failed=failed, hidden=hides_status(command))
