"""Adds and removes one table of a TOML file. Every edit is checked by parsing: nothing else may have changed."""

import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from mind_dag.core.errors import MindError

_BOM = "\ufeff"


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix(_BOM))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MindError(f"not valid TOML: {error}") from error


def _meaning(text: str, group: str) -> dict[str, Any]:
    document = parse(text)
    return document | {group: document.get(group, {})}


def _checked(text: str, group: str, name: str, table: object, attempts: Callable[[str], Iterator[str]]) -> str:
    expected, bom = _meaning(text, group), _BOM * text.startswith(_BOM)
    if not isinstance(expected[group], dict):
        raise MindError(f"{group} is not a table")
    expected[group] = {key: value for key, value in (expected[group] | {name: table}).items() if value is not None}
    try:
        for attempt in attempts(text.removeprefix(_BOM)):
            try:
                if _meaning(attempt, group) == expected:
                    return bom + attempt
            except MindError:
                continue
    except TOMLKitError:
        pass
    raise MindError(f"[{group}.{name}] cannot be changed without touching other settings; write {group} as tables")


def _inline(table: dict[str, Any]) -> Any:
    result = tomlkit.inline_table()
    result.update({key: _inline(value) if isinstance(value, dict) else value for key, value in table.items()})
    return result


def with_table(text: str, group: str, name: str, table: dict[str, Any]) -> str:
    def attempts(text: str) -> Iterator[str]:
        if (held := parse(text).get(group, {}).get(name)) is not None:
            document: Any = tomlkit.parse(text)
            document[group][name].update({key: value for key, value in table.items() if held.get(key) != value})
            yield tomlkit.dumps(document)
            return
        newline = "\r\n" if text.rpartition("\n")[0].endswith("\r") else "\n"
        values = (f"{key} = {value.as_string()}" for key, value in _inline(table).value.body if key)
        section = newline.join([f"[{group}.{name}]", *values])
        if text.endswith("\n") or not text:
            yield text + newline * bool(text) + section + newline
        else:
            yield text + newline * 2 + section

    return _checked(text, group, name, table, attempts)


def without_table(text: str, group: str, name: str) -> str:
    # The table, or one below it, up to its last value: comments after that are about what follows.
    header = rf"""[ \t]*\[\s*["']?{group}["']?\s*\.\s*["']?{re.escape(name)}["']?\s*[.\]][^\r\n]*"""
    section = rf"{header}(?:(?:\r?\n[ \t]*(?:#[^\r\n]*)?)*\r?\n[ \t]*[^\s\[#][^\r\n]*)*"

    def attempts(text: str) -> Iterator[str]:
        yield re.sub(rf"\A{section}(?:\r?\n)?", "", re.sub(rf"(?:\r?\n){{1,2}}{section}", "", text))
        document: Any = tomlkit.parse(text)
        del document[group][name]
        yield tomlkit.dumps(document)

    return _checked(text, group, name, None, attempts)
