"""A facet or a memory, with its evidence and the buttons that pass a verdict on it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import marimo as mo

from mind_dag.core.plurals import counted
from mind_dag.settings.verdicts import MAX_TEXT, Action, Verdict
from mind_dag.stages.memory.review import Citation
from mind_dag.store.rows import EventRow
from mind_dag.workbench import deciding
from mind_dag.workbench.delivery import Delivery, Reason
from mind_dag.workbench.exploring import name_of
from mind_dag.workbench.facets import FacetInContext
from mind_dag.workbench.views.markup import chip, el, folded, hint, quoted_in, ticked
from mind_dag.workbench.views.page import PageState
from mind_dag.workbench.wording import STATUSES, TYPES, VERDICTS, moment

Decide = Callable[[Action, str | None], list[Path]]

TONES = {"active": "good", "candidate": "open", "doubtful": "plain"}
_MOST_QUOTES = 8


def _buttons(state: PageState, key: str, text: str, verdict: Verdict | None, decide: Decide, first: Action) -> mo.Html:
    def pass_verdict(action: Action, wording: str | None = None) -> None:
        state.change(VERDICTS[action], lambda: decide(action, wording))

    def take_back() -> None:
        if verdict:
            state.change("Undone", lambda: deciding.undo(state.home, verdict))

    passed = verdict.action if verdict else None
    # Every card makes the same controls, shown or not: marimo knows them by their order.
    wording = mo.ui.text_area(text, max_length=MAX_TEXT, rows=3, debounce=False, full_width=True)
    editing = [
        state.button("Save wording", lambda: pass_verdict("edit", wording.value), "success"),
        state.button("Cancel", partial(state.note, "editing", None)),
    ]
    verdict_buttons = [
        state.button(
            first.title(), partial(pass_verdict, first), off=first == "accept" and passed not in (None, "forget")
        ),
        state.button("Edit", partial(state.note, "editing", key)),
        state.button("Reject", partial(pass_verdict, "forget"), off=passed == "forget"),
    ]
    undo = state.button("Undo", take_back)
    if state.notes.get("editing") == key:
        return el("div", wording, el("div.buttons", editing))
    return el("div.buttons", verdict_buttons, verdict and undo)


def _verdict_chip(verdict: Verdict | None) -> mo.Html | None:
    return chip(VERDICTS[verdict.action], "bad" if verdict.action == "forget" else "good") if verdict else None


def source(turn: EventRow, quote: str) -> mo.Html:
    place = f"{turn['path']}:{turn['position']}" if turn["position"] else turn["path"]
    who = "you" if turn["role"] == "user" else "the agent"
    said = f"{who} · {moment(turn['ts'])} · {turn['source']} · {name_of(turn['project'])}"
    return el("div.source", el("div.meta", said, title=place or ""), quoted_in(turn["text"], quote))


def _became(shown: FacetInContext) -> str | None:
    memory = shown.memory
    if not memory or (shown.verdict and memory["status"] == "forgotten"):
        return None
    if memory["status"] in ("superseded", "forgotten"):
        return f"Its memory is {memory['status']}."
    if memory["omitted"]:
        return f"Left out of the block: {memory['omitted']}."
    if memory["text"] != (shown.verdict.text if shown.verdict else shown.facet["text"]):
        return f"Remembered as “{memory['text']}”"
    return f"Said in {counted(memory['support'], 'conversation')}." if memory["support"] > 1 else None


def facet_card(state: PageState, shown: FacetInContext) -> mo.Html:
    facet, verdict, became = shown.facet, shown.verdict, _became(shown)
    wording = verdict.text if verdict and verdict.action == "edit" else facet["text"]
    labels = el(
        "div.meta",
        _verdict_chip(verdict) or chip(STATUSES[facet["status"]], TONES[facet["status"]]),
        f"{TYPES[facet['facet_type']]} · confidence {facet['confidence']:.2f} · {facet['backend']}",
    )
    decide = partial(deciding.decide_facet, state.home, facet, shown.memory)
    return el(
        "article.card.halves" + ".rejected" * bool(verdict and verdict.action == "forget"),
        el(
            "div",
            labels,
            el("div.rule", ticked(wording), dir="auto"),
            became and hint(became),
            _buttons(state, facet["facet_id"], wording, verdict, decide, "accept"),
        ),
        shown.turn and source(shown.turn, facet["quote"]),
    )


def memory_card(
    state: PageState, delivery: Delivery, cited: list[Citation], verdict: Verdict | None, remark: str | None
) -> mo.Html:
    memory, left_out = delivery.memory, delivery.left_out
    can_pin = memory["status"] == "active" and (
        not left_out or left_out.reason == Reason.NO_ROOM or not memory["project"]
    )
    first: Action = "accept" if not can_pin else "unpin" if memory["pinned"] else "pin"
    facts = [
        TYPES[memory["kind"]],
        f"said in {counted(memory['support'], 'conversation')}" if memory["support"] else "from an agent",
        f"confidence {memory['confidence']:.2f}",
    ]
    sources = [source(said.event, said.quote) for said in cited[::-1][:_MOST_QUOTES]]
    decide = partial(deciding.decide_memory, state.home, memory["memory_id"])
    if len(cited) > _MOST_QUOTES:
        sources.append(hint(f"`mind why {memory['memory_id']}` lists them all."))
    others = counted(len(cited) - 1, "earlier quote")
    return el(
        "article.card.halves" + ".rejected" * (memory["status"] in ("forgotten", "superseded")),
        el(
            "div",
            el("div.meta", _verdict_chip(verdict), " · ".join(facts), title=memory["memory_id"]),
            el("div.rule", ticked(memory["text"]), dir="auto"),
            remark and el("div.reason", ticked(remark)),
            _buttons(state, memory["memory_id"], memory["text"], verdict, decide, first),
        ),
        el("div", sources[:1], len(sources) > 1 and folded(others, sources[1:])),
    )
