"""Printing. Results go to standard output; progress and warnings to standard error."""

import contextlib
import re
import shutil
import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from mind_dag.stages.run import Reporter

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 0.4
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Stored text must not drive the terminal."""
    return _CONTROL.sub("", text)


def say(message: str = "") -> None:
    click.echo(plain(message))


def note(message: str) -> None:
    click.echo(plain(message), file=sys.stderr)


def wrapped(text: str, margin: str = "") -> str:
    """Broken only at spaces, so that a path or a flag stays whole."""
    width = min(shutil.get_terminal_size().columns, 100)
    wrapper = textwrap.TextWrapper(width, margin, " " * len(margin), break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text)


def explain(text: str, label: str = "") -> None:
    say(wrapped(text, f"  {label + ':':6}" if label else ""))


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def print_json(value: object) -> None:
    click.echo(msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode(value).decode())


def print_rows(rows: Sequence[Mapping[str, object]], *, as_json: bool, empty: str, columns: Sequence[str] = ()) -> None:
    if as_json:
        print_json(rows)
    elif not rows:
        note(empty)
    else:
        from rich import box
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for name in columns or rows[0]:
            table.add_column(Text(name), overflow="fold", no_wrap=name.endswith("_id"))
        for row in rows:
            table.add_row(*(Text(_cell(row[name])) for name in columns or row))
        Console(width=shutil.get_terminal_size((200, 0)).columns).print(table)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    return "" if value is None else plain(str(value))


class TerminalReporter(Reporter):
    def __init__(self) -> None:
        super().__init__()
        self._bars: Progress | None = None
        self._lock = threading.Lock()

    def show(self, warning: str) -> None:
        note(f"warning: {warning}")

    def wrote(self, path: Path) -> None:
        super().wrote(path)
        note(f"Updated {path}")

    @contextlib.contextmanager
    def progress(self, label: str, total: float) -> Iterator[Callable[[float], None]]:
        """A bar appears only at a terminal, and only once the work has proved to be slow."""
        done = 0.0
        task: TaskID | None = None

        def appear() -> None:
            nonlocal task
            from rich.console import Console
            from rich.progress import Progress, TimeElapsedColumn

            with self._lock:
                if self._bars is None:
                    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
                    self._bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
                    self._bars.start()
                task = self._bars.add_task(label, total=total)
                self._bars.update(task, completed=done)

        def advance(amount: float) -> None:
            nonlocal done
            done += amount
            if self._bars and task is not None:
                self._bars.update(task, completed=done)

        # By the clock, since a model's first answer can take a minute.
        timer = threading.Timer(_QUIET_SECONDS, appear)
        if shown := sys.stderr.isatty():
            timer.start()
        try:
            yield advance
        finally:
            if shown:
                timer.cancel()
                timer.join()
            with self._lock:
                if self._bars and task is not None:
                    self._bars.remove_task(task)
                    if not self._bars.tasks:
                        self._bars.stop()
                        self._bars = None
