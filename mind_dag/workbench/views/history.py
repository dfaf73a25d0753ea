"""The memory notebook's sections about the history itself: the calendar, search and SQL."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import partial
from typing import TypedDict

import marimo as mo

from mind_dag.core.plurals import counted
from mind_dag.stages.render.days import account
from mind_dag.stages.search.hits import Hit
from mind_dag.stages.search.query import search
from mind_dag.stages.timeline.periods import Period
from mind_dag.store.schemas import TABLES
from mind_dag.workbench.exploring import activity, name_of, query_page
from mind_dag.workbench.views import charts
from mind_dag.workbench.views.markup import chip, el, folded, hint, nothing, table, ticked
from mind_dag.workbench.views.page import PageState, open_run, section
from mind_dag.workbench.wording import moment

_MOST_HITS, _SQL_ROWS, _CELL_CHARACTERS = 50, 25, 400
_KINDS = {"Everything": None, "Memories": "memory", "Messages": "event", "Notes and decisions": "entity"}
_FIRST_QUERY = """SELECT text, status, support, confidence
FROM memories
ORDER BY support DESC, confidence DESC"""


def _account(text: str) -> Iterator[mo.Html]:
    for line in filter(None, text.split("\n")):
        mark, _, rest = line.partition(" ")
        name = {"#": "div.title", "##": "div.subtitle", "-": "div.item"}.get(mark)
        yield el(name, ticked(rest)) if name else el("div.meta", line.removesuffix(":"))


@section
def days(state: PageState, project: str | None) -> mo.Html:
    snapshot = open_run().store.snapshot()
    if not (counts := activity(snapshot, project)):
        return nothing("No activity was recorded here yet.")
    span, key = timedelta(weeks=charts.WEEKS), ("day", project)
    chosen, latest = state.notes.get(key, max(counts)), max(counts)
    sunday = latest + timedelta(days=6 - latest.weekday())
    last = sunday - span * ((sunday - chosen) // span)

    def opener(day: date | None, label: str = "") -> mo.Html:
        return state.button(label or str(day), partial(state.note, key, day), off=day is None)

    earlier = max((day for day in counts if day <= last - span), default=None)
    later = min((day for day in counts if day > last), default=None)
    shown = f"{last - span + timedelta(days=1)} to {last} · {counted(len(counts), 'active day')} in all"
    return el(
        "div.stack",
        el(
            "div.card",
            charts.calendar(counts, last, chosen, opener),
            el("div.pager", opener(earlier, "Earlier"), shown, opener(later, "Later")),
        ),
        el("div.card.account", _account(account(snapshot, Period(chosen, chosen), project))),
    )


class SearchBox(TypedDict):
    query: str
    kind: str | None


def search_box() -> mo.ui.dictionary:
    return mo.ui.dictionary(
        {
            "query": mo.ui.text(placeholder="Search by words and by meaning", debounce=350, full_width=True),
            "kind": mo.ui.dropdown(_KINDS, "Everything"),
        }
    )


def search_bar(box: mo.ui.dictionary) -> mo.Html:
    return el("div.bar", el("div.wide", box["query"]), box["kind"])


def _hit(hit: Hit, words: list[str]) -> mo.Html:
    pieces = re.split(f"({'|'.join(words)})", hit.snippet, flags=re.I) if words else [hit.snippet]
    who = {"user": "you", "assistant": "the agent"}.get(hit.role or "", hit.author) if hit.kind == "event" else None
    facts = [who, hit.status, hit.ts and moment(hit.ts), hit.source, hit.project and name_of(hit.project)]
    label = chip("message") if hit.kind == "event" else chip(hit.kind, "good")
    return el(
        "article.card",
        el("div.meta", label, " · ".join(map(str, filter(None, facts))), title=hit.path or ""),
        el("div.found", [el("mark", piece) if number % 2 else piece for number, piece in enumerate(pieces)]),
        len(hit.text) > len(hit.snippet) + 20 and folded("All of it", el("div.turn", hit.text[:20_000])),
    )


@section
def hits(state: PageState, project: str | None, asked: SearchBox) -> mo.Html:
    if not asked["query"].strip():
        return hint("Everything that you and your agents said, your notes and commits, and the memories made of them.")
    remarks: list[str] = []
    found = search(
        state.home, asked["query"], limit=_MOST_HITS, kind=asked["kind"], project=project, tell=remarks.append
    )
    rows, pager = state.paged((project, *asked.values()), len(found), 10)
    typed = sorted(re.findall(r"\w{3,}|[^\W\x00-\x7f]{2}", asked["query"]), key=len, reverse=True)
    # A longer word is marked with any ending, as search finds it. Some scripts have no spaces between words.
    words = [(rf"\b{word}\w*" if len(word) > 3 else rf"\b{word}\b") if word.isascii() else word for word in typed]
    return el(
        "div.stack",
        [_hit(hit, words) for hit in found[rows]]
        or nothing("Nothing was found" + " in this project" * bool(project) + "."),
        pager,
        map(hint, remarks),
    )


def sql_box() -> mo.ui.form[str, str]:
    return mo.ui.code_editor(_FIRST_QUERY, "sql", min_height=90).form(submit_button_label="Run query", bordered=False)


def _cell(value: object) -> mo.Html:
    text = moment(value) if isinstance(value, datetime) else f"{value:.12g}" if isinstance(value, float) else str(value)
    cut = text[:_CELL_CHARACTERS] + "…" * (len(text) > _CELL_CHARACTERS)
    return el(
        "span.meta" if value is None else "span.long" if len(text) > 40 else "span.short",
        "null" if value is None else cut,
    )


@section
def sql_result(state: PageState, query: str | None) -> mo.Html:
    query = query or _FIRST_QUERY
    page = state.notes.get(("page", query), 0)
    first = page * _SQL_ROWS
    frame = query_page(open_run().store.snapshot(), query, first, _SQL_ROWS + 1)
    more, rows = frame.height > _SQL_ROWS, frame.head(_SQL_ROWS).rows()
    place = f"Rows {first + 1:,}–{first + len(rows):,}" if rows else "No rows"
    schemas = [
        [el("code.code", each.name), each.row, ", ".join(each.columns)] for each in TABLES.values() if each.public
    ]
    return el(
        "div.stack",
        table(frame.columns, [list(map(_cell, row)) for row in rows]),
        state.pager(query, page, place, more) if page or more else hint(counted(len(rows), "row")),
        folded("Tables and columns (read-only DuckDB, all projects)", table(["Table", "A row", "Columns"], schemas)),
    )
