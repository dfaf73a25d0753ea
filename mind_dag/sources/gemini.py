"""Gemini CLI's sessions: one JSON object, or JSON Lines in which a later line replaces an earlier one."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from mind_dag.core.files import text_of
from mind_dag.sources.answers import answer_of, options_of, typed
from mind_dag.sources.handed_back import INTERRUPTED, REFUSED
from mind_dag.sources.injected import is_our_request, typed_part, without_slash_command
from mind_dag.sources.items import Event, Item, Problem
from mind_dag.sources.lookalikes import wrong_kind
from mind_dag.sources.outcomes import Ending, hides_status, shell_ending
from mind_dag.sources.reading import Reading
from mind_dag.sources.thread import Thread, command_of, mended_json, object_of
from mind_dag.sources.times import parse_time

_EXPECTED = "a Gemini CLI session"
_HEADER = re.compile(r'"(?:projectHash|startTime)"')
_REFERENCED = re.compile(r"\s*--- Content from referenced (?:files|resources) ---.*", re.DOTALL)
_NOTICE = re.compile(r"System: |This is the Gemini CLI\. We are setting up|I ran the following shell command:")
_CANCELLED = re.compile(r"Request cancelled|User cancelled")
_NO_VALUE = re.compile(
    r"^(?:Error|Signal|Background PIDs): \(none\)$|^(?:Exit Code|Process Group PGID): .*", re.MULTILINE
)
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d+)", re.MULTILINE)
_PATH = re.compile(r"(?<![\w./:])(?:/|[A-Za-z]:\\\\)[^\s\"'`:*]{3,300}")
_PATHS_TRIED = 500
_YES_OR_NO = {"Yes": "", "No": ""}

Fields = dict[str, Any]


def read(reading: Reading) -> Iterator[Item]:
    session, messages, problems = _load(reading)
    reading.start_over_next_time()
    yield from problems
    if any(is_our_request(_text(message.get("content"))) for message in messages[:3]):
        return
    name, subagent = str(session.get("sessionId") or reading.path.stem), session.get("kind") == "subagent"
    thread = Thread(name, "gemini", datetime.fromtimestamp(reading.path.stat().st_mtime, UTC))
    thread.cwd = _folder(reading, session, messages)
    with contextlib.suppress(ValueError):
        thread.ts = parse_time(session.get("startTime"))
    for thread.position, message in enumerate(messages, 1):
        source_id = f"{name}:{message.get('id') or thread.position}"
        try:
            thread.ts = parse_time(message.get("timestamp") or thread.ts.isoformat())
        except ValueError as error:
            yield Problem(None, f"message {thread.position}: {error}")
        if message.get("type") == "user" and not subagent:
            yield from thread.event(source_id, "user", "prompt", _typed(message))
            yield from thread.handed_back(source_id, _text(message.get("content")))
        elif message.get("type") == "info" and not subagent and _CANCELLED.match(_text(message.get("content"))):
            yield from thread.interruption(source_id, INTERRUPTED)
        elif message.get("type") == "gemini" and not subagent:
            yield from thread.event(source_id, "assistant", "reply", _text(message.get("content")))
        for number, call in enumerate(map(object_of, _list(message.get("toolCalls")))):
            call_id = f"{source_id}#{number}"
            yield thread.call(call_id, _text(call.get("name")), object_of(call.get("args")), _ending(call))
            if not subagent:
                yield from _said(thread, call_id, call)
    if messages and not subagent:
        yield from thread.label("title", _text(session.get("summary")))


def _load(reading: Reading) -> tuple[Fields, list[Fields], list[Problem]]:
    head = text_of(reading.head(), "replace").lstrip()
    if not head:
        return {}, [], []
    problems: list[Problem] = []
    records: list[Fields] = []
    if head.startswith("{") and (reading.path.suffix == ".jsonl" or re.match(r"[^\n]*\}\s*\n\{", head)):
        for item in reading.records_of(_EXPECTED, msgspec.json.Decoder(Fields).decode, _is_geminis):
            problems.append(item) if isinstance(item, Problem) else records.append(item[1])
    else:
        text, problems = reading.text()
        try:
            records = [object_of(mended_json(text))]
        except json.JSONDecodeError as error:
            if _HEADER.search(head):
                return {}, [], [Problem(error.lineno, f"not valid JSON: {error.msg}")]
        if not any(map(_is_geminis, records)):
            raise wrong_kind(_EXPECTED, reading.head())
    session: Fields = {}
    messages: dict[str, Fields] = {}
    for record in records:
        fields = object_of(record.get("$set")) or record
        for message in [fields] if "type" in fields else map(object_of, _list(fields.get("messages"))):
            messages[str(message.get("id") or len(messages))] = message
        if "type" not in fields:
            session |= fields
    return session, list(messages.values()), problems


def _is_geminis(record: Fields) -> bool:
    return "projectHash" in record or record.get("type") == "gemini" or {"sessionId", "messages"} <= record.keys()


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _text(content: object) -> str:
    texts = (
        part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in _list(content)
    )
    return "".join(text for text in texts if isinstance(text, str))


def _typed(message: Fields) -> str:
    # What was shown is what was typed; the content has files and commands expanded.
    text = typed_part(_REFERENCED.sub("", _text(message.get("displayContent") or message.get("content"))))
    return "" if _NOTICE.match(text) else without_slash_command(text)


def _report(call: Fields) -> str:
    responses = (
        object_of(object_of(part).get("functionResponse")).get("response") for part in _list(call.get("result"))
    )
    return "\n".join(str(text) for response in responses for text in object_of(response).values())


def _ending(call: Fields) -> Ending | None:
    if (status := call.get("status")) not in ("success", "error"):
        return Ending("refused") if status == "cancelled" else None
    if call.get("name") != "run_shell_command":
        return Ending("failed", shell_ending(_report(call), failed=True).error) if status == "error" else Ending("ok")
    report = _report(call)
    failed = status == "error" or _EXIT_CODE.findall(report)[-1:] not in ([], ["0"])
    output = _NO_VALUE.sub("", report.partition("Output: ")[2] or report).removeprefix("(empty)")
    return shell_ending(output, failed=failed, hidden=hides_status(command_of(object_of(call.get("args")))))


def _said(thread: Thread, call_id: str, call: Fields) -> Iterator[Event]:
    given = object_of(call.get("args"))
    yield from thread.plan(call_id, _text(call.get("name")), given)
    if call.get("status") == "cancelled":
        yield from thread.interruption(call_id, REFUSED)
    elif call.get("name") == "write_todos" and call.get("status") != "error":
        yield from thread.task_list(call_id, "write_todos", given)
    elif call.get("name") == "ask_user":
        by_number = object_of(object_of(_report(call)).get("answers"))
        answers = [
            answer_of(_text(question.get("question")), options_of(question) or _YES_OR_NO, answer)
            for number, question in enumerate(map(object_of, _list(given.get("questions"))))
            if (answer := _text(by_number.get(str(number))))
        ]
        yield from thread.picked(call_id, answers)
        yield from thread.event(f"{call_id}#typed", "user", "interjection", typed(answers))


def _folder(reading: Reading, session: Fields, messages: list[Fields]) -> str | None:
    """Newer versions note the folder beside the chats. Older ones keep only its hash, so likely folders are tried."""
    for chats in (folder for folder in reading.path.parents if folder.name == "chats"):
        with contextlib.suppress(OSError):
            return (chats.parent / ".project_root").read_text("utf-8-sig", "replace").strip() or None
    wanted = session.get("projectHash")

    def is_it(folder: str) -> bool:
        return hashlib.sha256(folder.encode("utf-8", "replace")).hexdigest() == wanted

    mentioned = _PATH.findall(json.dumps([message.get("toolCalls") for message in messages], ensure_ascii=False))
    for path in list(dict.fromkeys(mentioned))[:_PATHS_TRIED]:
        path = path.replace("\\\\", "\\") + "/"
        if found := next(filter(is_it, (path[: slash.start()] for slash in re.finditer(r"[/\\]", path))), None):
            return str(found)
    return next(filter(is_it, reading.known("projects")), None)
