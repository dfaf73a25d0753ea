"""Gotchas that hold for every project on a stack: the user's own and a few bundled ones."""

import json
import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from mind_dag.core.bundled import data_path
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, read_text, write_atomic
from mind_dag.core.home import GOTCHAS_FILE

SEVERITIES = ("critical", "warning", "info")

_ALIASES = {"golang": "go", "tailwindcss": "tailwind", "ts": "typescript", "js": "javascript", "c#": "csharp"}
# The detector names only the framework, but what holds for React holds in Next.js.
_BUILT_ON = {"next": "react", "sveltekit": "svelte", "nuxt": "vue", "typescript": "javascript"}


@dataclass(frozen=True)
class Gotcha:
    title: str
    workaround: str
    stack_tags: tuple[str, ...] = ()
    severity: str = "warning"
    bundled: bool = False


def _tag(name: str) -> str:
    """One spelling for "Next.js", "nextjs" and "Next.js 15"."""
    name = re.sub(r" v?\d[\d.x]*\+?$", "", name.strip().casefold())
    name = re.sub(r"[\s._-]", "", name)
    return _ALIASES.get(name) or name.removesuffix("js")


def _gotcha(entry: Any, *, bundled: bool = False) -> Gotcha:
    if not isinstance(entry, dict):
        raise ValueError("is not an object")
    title = entry.get("title")
    workaround = entry.get("workaround") or ""
    tags = entry.get("stack_tags") or []
    if not isinstance(title, str) or not title.strip():
        raise ValueError("has no title")
    if not isinstance(workaround, str):
        raise ValueError("has a workaround that is not text")
    if not isinstance(tags, list) or not all(isinstance(tag, str) for tag in tags):
        raise ValueError("has stack_tags that are not a list of strings")
    severity = str(entry.get("severity")).lower()
    return Gotcha(
        " ".join(title.split()),
        " ".join(workaround.split()),
        tuple(tag.strip() for tag in tags if tag.strip()),
        severity if severity in SEVERITIES else "warning",
        bundled,
    )


def _read(path: Path) -> list[tuple[dict[str, Any], Gotcha]]:
    """Each of the user's entries as it stands in the file, and as we understand it."""
    text = read_text(path) if os.path.lexists(path) else ""
    try:
        entries = json.loads(text) if text.strip() else []
    except (ValueError, RecursionError) as error:
        raise MindError(f"{path}: not valid JSON: {error}") from error
    if not isinstance(entries, list):
        raise MindError(f"{path}: expected a JSON array of gotchas")
    return list(zip(entries, parse_entries(entries, str(path)), strict=True))


def parse_entries(entries: Iterable[object], origin: str) -> list[Gotcha]:
    """`origin` is what an error calls the place that they are from."""
    parsed = []
    for number, entry in enumerate(entries, 1):
        try:
            parsed.append(_gotcha(entry))
        except ValueError as error:
            raise MindError(f"{origin}: entry {number} {error}") from error
    return parsed


def load_gotchas(home: Path) -> list[Gotcha]:
    """The user's gotchas, then the bundled ones."""
    shipped = tomllib.loads(read_text(data_path("gotchas.toml")))["gotcha"]
    return [gotcha for _, gotcha in _read(home / GOTCHAS_FILE)] + [_gotcha(entry, bundled=True) for entry in shipped]


def matching(gotchas: Iterable[Gotcha], stack: Iterable[str]) -> list[Gotcha]:
    """Those that share a tag with the stack or have none: the user's first, then the most severe."""
    tags = set(map(_tag, stack))
    tags |= {_BUILT_ON[tag] for tag in tags & _BUILT_ON.keys()}
    found = [
        gotcha
        for gotcha in gotchas
        if not tags.isdisjoint(map(_tag, gotcha.stack_tags)) or not (gotcha.stack_tags or gotcha.bundled)
    ]
    return sorted(found, key=lambda gotcha: (gotcha.bundled, SEVERITIES.index(gotcha.severity)))


def add_gotcha(home: Path, title: str, workaround: str, stack_tags: Iterable[str]) -> None:
    """Add to the user's file, or update the entry that has this title and these tags. Hold the writer lock."""
    path = home / GOTCHAS_FILE
    if not title.strip():
        raise MindError(f"{path}: a gotcha needs a title")
    new = _gotcha({"title": title, "workaround": workaround, "stack_tags": list(stack_tags)})
    pairs = _read(path)
    entries = [entry for entry, _ in pairs]
    for entry, old in pairs:
        if old.title.casefold() == new.title.casefold() and {*map(_tag, old.stack_tags)} == {
            *map(_tag, new.stack_tags)
        }:
            entry["workaround"] = new.workaround or old.workaround
            break
    else:
        # Every field that vibeship-mind writes, so that it can still read the file.
        entries.append(
            {
                "id": digest(new.title, new.stack_tags)[:8],
                "title": new.title,
                "description": "",
                "workaround": new.workaround,
                "detection": {"context": [], "intent": [], "code": []},
                "stack_tags": list(new.stack_tags),
                "severity": new.severity,
                "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
            }
        )
    # Resolved, so that a link into a dotfiles folder stays a link.
    write_atomic(path.resolve(), (json.dumps(entries, indent=2) + "\n").encode())
