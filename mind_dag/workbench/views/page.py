"""What a page remembers between clicks, and the controls that change it."""

import functools
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypeVar

import marimo as mo

from mind_dag.core.errors import MindError
from mind_dag.core.home import mind_home
from mind_dag.stages.run import Run
from mind_dag.workbench.deciding import quick_run
from mind_dag.workbench.views.markup import el, hint, ticked
from mind_dag.workbench.wording import outcome

Notes = dict[Hashable, Any]
Kind = Literal["neutral", "success", "warn", "danger"]
P = ParamSpec("P")
K = TypeVar("K")
V = TypeVar("V")

_PAGES = {"memory": "Memory", "quality": "Extraction quality", "tuning": "Prompt tuning"}


def open_run() -> Run:
    return quick_run(mind_home())


def section(draw: Callable[P, mo.Html]) -> Callable[P, mo.Html]:
    """A bad setting or a damaged file is shown in place of the section, and the rest of the page stays."""

    @functools.wraps(draw)
    def guarded(*arguments: P.args, **options: P.kwargs) -> mo.Html:
        try:
            return draw(*arguments, **options)
        except MindError as error:
            return el("div.fault", ticked(str(error)), role="alert")

    return guarded


@section
def masthead(page: str) -> mo.Html:
    links = [el("a.here" if name == page else "a", title, href=f"../{name}/") for name, title in _PAGES.items()]
    run = open_run()
    empty = not run.store.snapshot().rows("raw_events") and el(
        "div.nothing",
        el("b", "Nothing is indexed yet."),
        hint("Run `mind init` in a project and reload this page, or look around first with `mind notebook --demo`."),
    )
    return el("div", el("nav.masthead", el("b", "mind-dag", title=run.home), links), empty)


def tabs(*names: str) -> mo.ui.tabs:
    """They hold nothing, so that only the chosen section is worked out."""
    return mo.ui.tabs(dict.fromkeys(names, ""))


class PageState:
    """Made anew from `notes` at every click, which makes marimo draw the sections that use it again."""

    def __init__(self, notes: Notes, redraw: Callable[[Notes], None]) -> None:
        self.notes, self._redraw, self.home = notes, redraw, mind_home()
        # marimo holds controls weakly, and one that is collected no longer answers.
        self._buttons: list[mo.Html] = []

    def settle(self) -> mo.Html:
        """Do what the clicks asked for, and say how it went. Those made while one was at work come together."""
        done, faults = [], []
        for doing, job in self.notes.pop("jobs", ()):
            mo.output.replace(el("div.toast.busy", doing, role="status"))
            try:
                done.append(job())
                self.notes.pop("editing", None)
            except MindError as error:
                faults.append(str(error))
        if faults:
            return el("div.toast.failed", ticked(" ".join(faults)), role="alert")
        # An empty one takes the room that a message does, so that the page does not jump.
        return el("div.toast.done", ticked(done[-1]), role="status") if done else el("div")

    def note(self, key: Hashable, value: object) -> None:
        self.notes[key] = value
        self._redraw(self.notes)

    def start(self, doing: str, job: Callable[[], str]) -> None:
        self.note("jobs", [*self.notes.get("jobs", ()), (doing, job)])

    def change(self, done: str, job: Callable[[], list[Path]], doing: str = "Updating memory…") -> None:
        self.start(doing, lambda: outcome(done, job()))

    def button(self, label: str, action: Callable[[], None], kind: Kind = "neutral", *, off: bool = False) -> mo.Html:
        # The second half of a double click may arrive after the button was turned off.
        self._buttons.append(mo.ui.button(lambda _: None if off else action(), kind=kind, disabled=off, label=label))
        return self._buttons[-1]

    def steady(self, view: Hashable, name: str, rows: dict[K, V]) -> dict[K, V]:
        """Rows keep their places until the view changes.

        marimo knows a button by its place, so a click made while the page is redrawn would else decide on another row.
        """
        if self.notes.get("view") != view:
            self.notes.update(view=view, rows={})
        held: dict[K, V] = self.notes["rows"].setdefault(name, {})
        held.update(rows)
        return held

    def paged(self, key: Hashable, total: int, size: int) -> tuple[slice, mo.Html | None]:
        """The rows to show, and the buttons that lead to the others."""
        page = min(self.notes.get(("page", key), 0), max(total - 1, 0) // size)
        rows = slice(page * size, min((page + 1) * size, total))
        if total <= size:
            return rows, None
        return rows, self.pager(key, page, f"{rows.start + 1:,}–{rows.stop:,} of {total:,}", rows.stop < total)

    def pager(self, key: Hashable, page: int, place: str, more: bool) -> mo.Html:
        back = self.button("Previous", lambda: self.note(("page", key), page - 1), off=not page)
        return el(
            "div.pager", back, place, self.button("Next", lambda: self.note(("page", key), page + 1), off=not more)
        )
