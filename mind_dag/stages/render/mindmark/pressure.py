"""How full an agent's context is, from the tail of its transcript. Hooks call this, so it imports little."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mind_dag.core.nested import value_at
from mind_dag.hosts import claude_code

Pressure = Literal["low", "medium", "high", "critical"]

_CHUNK = 1 << 16
_MAX_TAIL = 1 << 24
_TELLING = (b'"usage"', b'"compact_boundary"', b'"token_count"', b'"compacted"')
_CLAUDE_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_STANDARD_WINDOW, _LARGE_WINDOW = 200_000, 1_000_000


class Usage(NamedTuple):
    agent: str
    model: str
    # None between a compaction and the next reply, where the transcript does not say what is left.
    used: int | None
    window: int | None
    time: str


def pressure_at(used: float | None, window: float | None) -> Pressure:
    share = used / window if used and window else 0
    return "low" if share < 0.5 else "medium" if share < 0.7 else "high" if share <= 0.85 else "critical"


def pressure_of(transcript: Path | None) -> Pressure:
    """Low when the transcript is missing, unreadable or without token counts."""
    usage = usage_of(transcript)
    return pressure_at(usage.used, usage.window) if usage else "low"


def usage_of(transcript: Path | None) -> Usage | None:
    if transcript is None or not os.path.isfile(transcript):
        return None
    try:
        for line in _lines_backwards(transcript):
            if any(word in line for word in _TELLING) and (usage := _usage_in(_object(line))):
                return usage
    except OSError:
        pass
    return None


def _lines_backwards(path: Path) -> Iterator[bytes]:
    with open(path, "rb") as file:
        end = position = file.seek(0, os.SEEK_END)
        rest = b""
        while position and end - position < _MAX_TAIL:
            step = min(position, max(_CHUNK, len(rest)))  # doubles inside a long line
            position = file.seek(position - step)
            rest, *lines = (file.read(step) + rest).split(b"\n")
            yield from reversed(lines)
        yield rest


def _object(content: bytes) -> dict[str, Any]:
    try:
        value = json.loads(content.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _count(value: Any, *keys: str) -> int:
    found = value_at(value, *keys)
    return found if type(found) is int and 0 < found < 10**12 else 0


def _usage_in(record: dict[str, Any]) -> Usage | None:
    kind, time = record.get("type"), str(record.get("timestamp", ""))
    if kind == "compacted":
        return Usage("codex", "", None, None, time)
    if value_at(record, "payload", "type") == "token_count":
        info = value_at(record, "payload", "info")
        used = _count(info, "last_token_usage", "total_tokens")
        return Usage("codex", "", used, _count(info, "model_context_window") or None, time) if used else None
    if record.get("isSidechain"):
        return None
    if record.get("subtype") == "compact_boundary":
        window = _claude_window("", _count(record, "compactMetadata", "preTokens"))
        return Usage("claude-code", "", _count(record, "compactMetadata", "postTokens") or None, window, time)
    counts = value_at(record, "message", "usage")
    # A reply that took several passes sums them at the top; only the last pass is what the context holds.
    if isinstance(passes := value_at(counts, "iterations"), list):
        counts = next((each for each in reversed(passes) if value_at(each, "type") == "message"), counts)
    if kind == "assistant" and (used := sum(_count(counts, name) for name in _CLAUDE_COUNTS)):
        model = str(value_at(record, "message", "model") or "")
        return Usage("claude-code", model, used, _claude_window(model, used), time)
    return None


def _claude_window(model: str, seen: int) -> int:
    """Claude Code's transcripts do not state the window, so it is inferred."""
    declared = os.environ.get("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "")
    if re.fullmatch("[1-9][0-9]{0,11}", declared):
        return int(declared)
    if seen > _STANDARD_WINDOW * 1.05:  # the last reply may carry a full context a little past its window
        return _LARGE_WINDOW
    if os.environ.get("CLAUDE_CODE_DISABLE_1M_CONTEXT", "").lower() in ("1", "true") or "haiku" in model:
        return _STANDARD_WINDOW
    version = re.search(r"claude-[a-z]+-([0-9]{1,2})(?:-([0-9]{1,2})\b)?", model)
    if version and (int(version[1]), int(version[2] or 0)) >= (4, 7):
        return _LARGE_WINDOW
    return _LARGE_WINDOW if "[1m]" in (model + _chosen_model()).lower() else _STANDARD_WINDOW


def _chosen_model() -> str:
    settings = claude_code.FOLDER.path / "settings.json"
    try:
        chosen = _object(settings.read_bytes()).get("model") if settings.is_file() else None
    except OSError:
        chosen = None
    return os.environ.get("ANTHROPIC_MODEL") or str(chosen)
