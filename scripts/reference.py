"""Writes docs/commands.md and docs/tables.md from the code: `python scripts/reference.py`."""

from collections.abc import Iterator
from pathlib import Path

import click

from mind_dag.cli.app import mind
from mind_dag.store.schemas import SQL_TYPES, TABLES

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "`python scripts/reference.py` writes this page from the code."


def _helps(command: click.Command, parent: click.Context | None, name: str) -> Iterator[str]:
    context = click.Context(command, parent, name, terminal_width=100, help_option_names=[])
    if parent:
        yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for child_name, child in command.commands.items():
            if not child.hidden:
                yield from _helps(child, context, child_name)


def commands() -> str:
    head = (
        "# Commands\n\nInside a registered project, a command is about that project unless it is given `--all`. "
        "With `--json` a listing prints one JSON array and nothing else; progress and warnings go to standard error. "
    )
    return "\n\n".join([head + _NOTICE, *_helps(mind, None, "mind")]) + "\n"


def tables() -> str:
    head = (
        "# Tables\n\nQuery them with `mind sql`, `Mind().sql(...)`, or any DuckDB after running the statements that "
        "`mind sql --views` prints. Times are UTC, days are local, and `project` is an absolute path or null. "
        f"Columns are `VARCHAR` unless a type is given. {_NOTICE}\n\n| table | a row | columns |\n|---|---|---|\n"
    )
    return head + "".join(
        f"| `{name}` | {table.row} | "
        + ", ".join(
            f"`{column}`" + ("" if kind is str else f" {SQL_TYPES[kind]}") for column, kind in table.columns.items()
        )
        + " |\n"
        for name, table in TABLES.items()
        if table.public
    )


PAGES = {"commands.md": commands, "tables.md": tables}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (DOCS / page).write_text(write(), encoding="utf-8")
