"""The `[ignore]` rules. What matches is not stored, and what was stored before is put where no stage looks."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.core.home import CONFIG_FILE
from mind_dag.core.repositories import absolute, normal, within
from mind_dag.settings.config import Ignore
from mind_dag.settings.phrases import folded
from mind_dag.settings.verdicts import SOURCE
from mind_dag.stages.ingest.purging import MIRRORED, chat_partner
from mind_dag.stages.run import Run

if TYPE_CHECKING:
    import polars as pl

    from mind_dag.store import Transaction

HIDDEN = {"records": "ignored_records", "action_records": "ignored_action_records"}
RECORD_TABLES = (*HIDDEN, *HIDDEN.values())
# Their records are made again from the user's files, and so need no keeping.
REMADE = (*MIRRORED, SOURCE)

_Matcher = Callable[[str | None], bool]
_NAME_AND_ADDRESS = re.compile(r"(.*?)\s*<([^<>]*)>")
_PHONE = re.compile(r"\+?[\d\s().-]{7,}")
_COLUMNS = ("source", "thread_id", "path", "cwd", "repo", "file", "author", "role")


def ignore_digest(run: Run) -> str:
    """Changes when the rules might match something else. Empty with no rules."""
    rules, registry = run.config.ignore, run.registry
    placement = rules.projects and ([project.path for project in registry.projects], registry.aliases)
    return "" if rules == Ignore() else digest(rules.projects, rules.paths, rules.people, placement)


class Ignored:
    def __init__(self, run: Run) -> None:
        rules = run.config.ignore
        self.digest, self._resolver = ignore_digest(run), run.resolver
        try:
            self._has_project, self.has_path = place_matchers(rules)
        except ValueError as error:
            raise MindError(f"{run.home / CONFIG_FILE}: {error}") from error
        self._people = [folded(name).decode() for rule in rules.people for name in _names(rule)[-1:]]
        self._has_person = cache(self._names_person)

    def __bool__(self) -> bool:
        return bool(self.digest)

    def has_project(self, cwd: str | None, repo: str | None) -> bool:
        return any(map(self._has_project, (cwd, repo, self._resolver.project(cwd, repo))))

    def matches(self, row: Mapping[str, Any]) -> bool:
        if not self.digest:
            return False
        return (
            self.has_project(row["cwd"], row["repo"])
            or any(map(self.has_path, (row["path"], row["cwd"], row.get("file"))))
            or (row.get("role") != "assistant" and self._has_person(row.get("author")))
            or self._has_person(chat_partner(row["source"], row["thread_id"]))
        )

    def rows(self, frame: pl.DataFrame) -> pl.Series:
        import polars as pl

        rows = frame.select(name for name in _COLUMNS if name in frame.columns).iter_rows(named=True)
        return pl.Series([self.matches(row) for row in rows], dtype=pl.Boolean)

    def _names_person(self, author: str | None) -> bool:
        names = [folded(name).decode() for name in _names(author or "")]
        return any(_is_same_person(name, rule) for name in names for rule in self._people)


def _names(author: str) -> list[str]:
    both = _NAME_AND_ADDRESS.fullmatch(author.strip())
    return [name for name in (both.groups() if both else [author]) if name.strip()]


def _is_same_person(name: str, rule: str) -> bool:
    if _PHONE.fullmatch(name) and _PHONE.fullmatch(rule):
        # Either may be written without its country code.
        short, long = sorted((re.sub(r"\D", "", number).lstrip("0") for number in (name, rule)), key=len)
        return short == long or (len(short) >= 7 and long.endswith(short))
    return name == rule or fnmatchcase(name, f"*{rule}" if rule.startswith("@") else rule)


def place_matchers(rules: Ignore) -> tuple[_Matcher, _Matcher]:
    """For projects, and for paths. Raises ValueError."""
    return _matcher(rules.projects, "ignore.projects"), _matcher(rules.paths, "ignore.paths")


def _matcher(rules: Sequence[str], where: str) -> _Matcher:
    """Patterns as in .gitignore. One that starts at no root matches at any depth."""
    if not rules:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    folders, patterns = list[str](), list[str]()
    for rule in filter(None, map(str.strip, rules)):
        if rule.startswith("!"):
            raise ValueError(f"{where}: {rule!r}: exceptions are not supported")
        if rule.startswith(("/", "~")) or PureWindowsPath(rule).anchor:
            # Transcripts name a folder both through its links and without them.
            spellings = {normal(os.path.expanduser(rule)), normal(absolute(rule))}
            folders += spellings
            patterns += [f"/{spelling.lstrip('/')}" for spelling in spellings]
        else:
            patterns.append(f"**/{normal(rule).removeprefix('./')}")
    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error) as error:
        raise ValueError(f"{where}: {error}") from error

    @lru_cache(maxsize=100_000)
    def matches(path: str | None) -> bool:
        if not path:
            return False
        return spec.match_file(normal(path).lstrip("/")) or any(within(path, top) is not None for top in folders)

    return matches


def sort_stored(ignored: Ignored, transaction: Transaction) -> int:
    """Hide the stored rows that match, and bring back those that no longer do. Returns how many were hidden."""
    import polars as pl

    newly = 0
    for shown, hidden in HIDDEN.items():
        for table, other in ((hidden, shown), (shown, hidden)):
            for part in transaction.parts(table) if ignored or table == hidden else ():
                frame = transaction.read_parts(table, [part])
                moving = ignored.rows(frame) if table == shown else ~ignored.rows(frame)
                if moving.any():
                    kept = frame.filter(moving & ~frame["source"].is_in(REMADE))
                    transaction.delete(table, pl.lit(moving), [part])
                    transaction.append(other, kept)
                    newly += kept.height if table == shown else 0
    return newly
