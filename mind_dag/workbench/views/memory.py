"""The memory notebook's sections about rules: delivered, left out, repeated and in conflict."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import marimo as mo

from mind_dag.core.plurals import counted
from mind_dag.stages.memory.review import Citation, citations, is_echo
from mind_dag.stages.render.block import MAX_BLOCK_BYTES
from mind_dag.stages.render.block_text import whole
from mind_dag.stages.run import Run
from mind_dag.store.rows import ConflictRow
from mind_dag.workbench import deciding, delivery, repeats
from mind_dag.workbench.delivery import Delivery
from mind_dag.workbench.exploring import name_of, opening_project, projects
from mind_dag.workbench.views.cards import memory_card, source
from mind_dag.workbench.views.markup import chip, el, figures, folded, heading, nothing, ticked
from mind_dag.workbench.views.page import PageState, open_run, section

_PAGE = 8
_BY_STATUS = ("candidate", "active", "superseded", "forgotten")


def project_choice() -> mo.ui.dropdown:
    run = open_run()
    known = projects(run)
    opening = opening_project(run, list(known.values()))
    first = next((name for name, path in known.items() if path == opening), "All projects")
    return mo.ui.dropdown({"All projects": None, **known}, first, label="Project")


def top_bar(tabs: mo.Html, project: mo.Html) -> mo.Html:
    return el("div.bar", tabs, project)


class _Lists:
    """The lists of cards in one view. A card with a verdict stays where it is, so that it can be undone there."""

    def __init__(self, state: PageState, view: str, project: str | None) -> None:
        self._state, self._view, self.run = state, (view, project), open_run()
        self.deliveries = delivery.deliveries(self.run, project)

    def cards(self, name: str, listed: Sequence[Delivery], remarks: Mapping[str, str] | None = None) -> list[object]:
        """`remarks`, by memory id, take the place of the reason for leaving it out."""
        now, chosen = ({each.memory["memory_id"]: each for each in group} for group in (self.deliveries, listed))
        held = [key for key in self._state.steady(self._view, name, chosen) if key in now]
        rows, pager = self._state.paged((self._view, name), len(held), _PAGE)
        cited, verdicts = citations(self.run.store.snapshot(), held[rows]), deciding.verdicts_by_quote(self.run)
        cards = []
        for key in held[rows]:
            verdict, remark = deciding.latest_verdict(verdicts, cited[key]), (remarks or {}).get(key)
            cards.append(memory_card(self._state, now[key], cited[key], verdict, remark or _why_not(now[key])))
        return [cards, pager] if cards else []


def _why_not(each: Delivery) -> str | None:
    return str(each.left_out) if each.left_out and not delivery.is_about_user(each.memory) else None


def _is_left_out(each: Delivery) -> bool:
    return bool(_why_not(each)) and not is_echo(each.memory)


@section
def what_is_delivered(state: PageState, project: str | None) -> mo.Html:
    lists = _Lists(state, "delivered", project)
    run, deliveries = lists.run, lists.deliveries
    blocks = delivery.blocks(run.store.snapshot(), project)
    rules = [each for each in deliveries if not each.left_out]
    own = [each for each in deliveries if delivery.is_about_user(each.memory)]
    left_out = sum(map(_is_left_out, deliveries))
    block = blocks[0] if project and blocks else None
    used = sum(len(each["content"].encode()) for each in blocks)
    size = (
        (f"{used / 1000:.1f} KB", f"of {len(blocks) * MAX_BLOCK_BYTES // 1000} KB used")
        if block
        else (f"{len({each['project'] for each in blocks}):,}", "projects with a block")
    )
    rule_cards, own_cards = lists.cards("rules", rules), lists.cards("own", own)
    unwritten = (held := run.registry.project(project or "")) and not held.write_block
    return el(
        "div.stack",
        figures((f"{len(rules):,}", "rules told"), (f"{left_out:,}", "left out"), (f"{len(own):,}", "about you"), size),
        bool(unwritten) and el("div.reason", ticked("This block is only a preview. `mind init` there writes it.")),
        block
        and [
            folded(
                f"The block in {os.path.relpath(each['path'], each['project'])}, as it stands",
                el("div.turn.raw", each["content"]),
            )
            for each in blocks
        ],
        heading("Working rules", "In your own words, each beside the turn in which you said it."),
        rule_cards or nothing("No rules yet. Accept one under Left out, or state one with `mind remember TEXT`."),
        block and _rest_of_block(run, project or "", whole(each["content"] for each in blocks)),
        bool(own_cards)
        and heading("About you", "Kept out of project files. Connected agents get them through hooks and MCP."),
        own_cards,
    )


def _rest_of_block(run: Run, project: str, block: str) -> list[mo.Html]:
    parts = []
    for title, lines in delivery.explained(run.store.snapshot(), project, block).items():
        rows = [el("div.line", ticked(line.text), el("span.meta", line.why)) for line in lines]
        parts.append(el("div", el("div.subtitle", title), rows))
    return [heading("The rest of the block", "With where each line comes from."), el("div.card.stack", parts)] * bool(
        parts
    )


@section
def what_is_left_out(state: PageState, project: str | None) -> mo.Html:
    lists = _Lists(state, "left out", project)
    listed = sorted(filter(_is_left_out, lists.deliveries), key=lambda each: _BY_STATUS.index(each.memory["status"]))
    if not (cards := lists.cards("all", listed)):
        return nothing("Nothing was left out. What the judge nearly took is under Extraction quality, as near misses.")
    reasons = Counter(each.left_out.reason.lower() for each in listed if each.left_out)
    counts = [(f"{count:,}", reason) for reason, count in reasons.items()] or [("0", "left out")]
    return el("div.stack", figures(*counts), cards)


def _since(written: repeats.Written, said_since: int) -> str:
    again = counted(said_since, "conversation")
    return f"In {written.where} by {written.by.astimezone():%Y-%m-%d}, and said again in {again} since"


@section
def what_is_repeated(state: PageState, project: str | None) -> mo.Html:
    lists = _Lists(state, "repeated", project)
    found = repeats.repeated(lists.run, lists.deliveries)
    since = sorted((repeat for repeat in found if repeat.said_since), key=lambda repeat: -repeat.said_since)
    remarks = {r.delivery.memory["memory_id"]: _since(r.written, r.said_since) for r in since if r.written}
    ignored = lists.cards("ignored", [repeat.delivery for repeat in since], remarks)
    often = lists.cards("often", [repeat.delivery for repeat in found if not repeat.said_since])
    advice = "Agents had these and you still had to say them. Word them more sharply, or enforce them with a check."
    return el(
        "div.stack",
        heading("Said again after it was written down", advice if ignored else ""),
        ignored or nothing("No rule is known to have been repeated after it was written down."),
        heading("Said most often" + ", of the others" * bool(ignored)),
        often or nothing(f"No {'other ' * bool(ignored)}rule has come up in more than one conversation."),
    )


@section
def conflicts(state: PageState, project: str | None) -> mo.Html:
    run = open_run()
    unsettled = {
        (each["older_id"], each["newer_id"]): each for each in delivery.conflicts(run.store.snapshot(), project)
    }
    if not (doubts := list(state.steady(("conflicts", project), "all", unsettled).items())):
        return nothing("No conflicts. A rule that you plainly took back is under Left out, as superseded.")
    rows, pager = state.paged(("conflicts", project), len(doubts), _PAGE)
    ids = {memory_id for pair, _ in doubts[rows] for memory_id in pair}
    said = citations(run.store.snapshot(), ids)
    return el("div.stack", [_conflict(state, doubt, said, pair in unsettled) for pair, doubt in doubts[rows]], pager)


def _conflict(state: PageState, doubt: ConflictRow, said: dict[str, list[Citation]], is_open: bool) -> mo.Html:
    key = ("settled", doubt["older_id"], doubt["newer_id"])

    def keeping(label: str, keep: deciding.Keep) -> mo.Html:
        def settle() -> list[Path]:
            state.notes[key] = deciding.settling(state.home, doubt, keep)
            return deciding.record(state.home, state.notes[key])

        return state.button(label, partial(state.change, "Settled", settle), off=not is_open)

    def side(age: deciding.Keep, memory_id: str, text: str) -> mo.Html:
        sources = [source(latest.event, latest.quote) for latest in said[memory_id][-1:]]
        button = keeping(f"Keep only the {age}", age)
        return el("div", el("div.rule", ticked(text)), sources, el("div.buttons", button))

    relation = "contradict" if doubt["relation"] == "conflict" else "repeat or change"
    about = f"In {name_of(doubt['project'])}, the newer may {relation} the older."
    undo = state.button(
        "Undo", partial(state.change, "Undone", lambda: deciding.undo(state.home, *state.notes.pop(key, ())))
    )
    return el(
        "article.card.stack",
        el(
            "div.bar",
            el("div.meta", not is_open and chip("Settled", "good"), about),
            el("div.buttons", key in state.notes and undo, keeping("Keep both", "both")),
        ),
        el(
            "div.halves",
            side("older", doubt["older_id"], doubt["older"]),
            side("newer", doubt["newer_id"], doubt["newer"]),
        ),
    )
