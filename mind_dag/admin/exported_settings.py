"""The settings that travel with an export. None of them runs a program, reads a source or sends anything."""

import json
from pathlib import Path
from typing import Any

import msgspec

from mind_dag.core.errors import MindError
from mind_dag.core.files import read_text, write_atomic
from mind_dag.core.home import GOTCHAS_FILE
from mind_dag.core.redact import redact
from mind_dag.settings.config import Config, load_config, save_settings
from mind_dag.settings.purges import Purged
from mind_dag.stages.extract import gotchas

Settings = dict[str, dict[str, Any]]

# Named one by one, so that a new setting stays behind until somebody has thought about it.
_TRAVELLING = {
    "daemon": ("inactivity_minutes", "check_interval_seconds", "debounce_ms"),
    "parser": ("confidence_threshold", "include_low_confidence"),
    "context": ("max_decisions", "max_open_loops", "max_gotchas", "max_rules", "show_stale_after_days"),
    "feedback": ("enabled", "vague_decision_threshold", "stale_issue_days"),
    "sources": ("own_addresses",),
    "ignore": ("projects", "paths", "people"),
    "extract": ("publish_threshold", "review_threshold", "cues", "muted_cues"),
    "hooks": ("mind_map", "prompt_memories"),
}


def travelling(config: Config) -> Settings:
    """Those that differ from the defaults."""
    chosen: Settings = {}
    for section, keys in _TRAVELLING.items():
        for key in keys:
            if (value := _value(config, section, key)) != _value(Config(), section, key):
                chosen.setdefault(section, {})[key] = value
    return chosen


def _value(config: Config, section: str, key: str) -> Any:
    return getattr(getattr(config, section), key)


def checked_settings(given: Settings) -> Settings:
    """Raises ValueError. Whatever may not travel is left out."""
    allowed = {name: {k: v for k, v in given.get(name, {}).items() if k in keys} for name, keys in _TRAVELLING.items()}
    return travelling(msgspec.convert(allowed, Config))


def merge_settings(home: Path, incoming: Settings) -> list[str]:
    """A value that is set here wins, and ignore rules add up. Returns what changed. Callers hold the writer lock."""
    config, changed = load_config(home), []
    for section, values in incoming.items():
        for key, value in values.items():
            held = _value(config, section, key)
            if section == "ignore":
                value = tuple(dict.fromkeys((*held, *value)))
            if value != held and (section == "ignore" or held == _value(Config(), section, key)):
                save_settings(home, section, {key: list(value) if isinstance(value, tuple) else value})
                changed.append(f"{section}.{key}")
    return changed


def own_gotchas(home: Path) -> list[dict[str, Any]]:
    path = home / GOTCHAS_FILE
    if not path.exists():
        return []
    gotchas.load_gotchas(home)  # which says what is wrong with the file
    return list(json.loads(read_text(path).strip() or "[]"))


def checked_gotchas(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Raises ValueError."""
    cleaned = [{key: _redacted(value) for key, value in entry.items()} for entry in entries]
    try:
        gotchas.parse_entries(cleaned, "gotchas")
    except MindError as error:
        raise ValueError(str(error)) from error
    return cleaned


def _redacted(value: object) -> object:
    return redact(value) if isinstance(value, str) else value


def merge_gotchas(home: Path, incoming: list[dict[str, Any]], purged: Purged) -> None:
    held = own_gotchas(home)
    titles = {entry.get("title") for entry in held}
    new = [e for e in incoming if e.get("title") not in titles and not purged.has_phrase(*map(str, e.values()))]
    if new:
        write_atomic((home / GOTCHAS_FILE).resolve(), (json.dumps([*held, *new], indent=2) + "\n").encode())
