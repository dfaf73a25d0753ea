"""Asking a model what is worth remembering in some turns."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from mind_dag.settings.config import Extract
from mind_dag.stages.extract.llm.backends.base import Backend
from mind_dag.stages.extract.llm.batches import Form, item, pack
from mind_dag.stages.extract.llm.calls import Calls
from mind_dag.stages.extract.llm.evidence import judgement
from mind_dag.stages.extract.llm.failures import BadReply, Waiting
from mind_dag.stages.extract.llm.prompts import FACET_TYPES, Prompt, instructions
from mind_dag.stages.extract.llm.replies import entries
from mind_dag.stages.extract.shorten import context_for, shorten
from mind_dag.stages.extract.tokens import count_tokens
from mind_dag.stages.extract.turns import Judgement, Turn


class Answer(Struct, frozen=True):
    turns: tuple[Turn, ...]
    # One for each turn, or None with an error.
    judgements: tuple[Judgement, ...] | None
    error: str | None = None
    # Nothing is at fault: the exchange folder has no reply yet, or the day's budget is spent.
    waiting: bool = False


def ask(
    turns: Sequence[Turn], prompts: Sequence[Prompt], backend: Backend, settings: Extract, home: Path | None
) -> Iterator[Answer]:
    """Every turn comes back in exactly one answer, as its batch finishes."""
    by_item, blank = _items(turns) if prompts else ({}, list(turns))
    if blank:
        yield Answer(tuple(blank), (Judgement(0.0),) * len(blank))
    types = {FACET_TYPES[prompt.analysis] for prompt in prompts}
    for outcome in Calls(_form(prompts), _claims, backend, settings, home).run(list(by_item)):
        asked = tuple(turn for line in outcome.items for turn in by_item[line])
        if outcome.values is None:
            yield Answer(asked, None, str(outcome.failure), isinstance(outcome.failure, Waiting))
        else:
            claimed = zip(outcome.items, outcome.values, strict=True)
            judged = (judgement(turn, claims, types) for line, claims in claimed for turn in by_item[line])
            yield Answer(asked, tuple(judged))


def estimate_tokens(turns: Sequence[Turn], prompts: Sequence[Prompt], settings: Extract) -> int:
    """About how many prompt tokens `ask` would send."""
    form = _form(prompts)
    batches = pack(list(_items(turns)[0]), settings.batch_limit(digests=False)) if prompts else []
    return sum(count_tokens(form.render(batch)) for batch, _ in batches)


def _form(prompts: Sequence[Prompt]) -> Form:
    return Form(instructions("turns", prompts), "turns")


def _items(turns: Sequence[Turn]) -> tuple[dict[str, list[Turn]], list[Turn]]:
    """The turns by the line that stands for them, and those with no words to judge."""
    by_item: dict[str, list[Turn]] = {}
    blank = []
    for turn in turns:
        text = shorten(turn.text)
        if not any(map(str.isalpha, text)):
            blank.append(turn)
            continue
        context = context_for(text, turn.previous)
        by_item.setdefault(item(agent=context, user=text) if context else item(user=text), []).append(turn)
    return by_item, blank


def _claims(reply: str, count: int) -> list[list[dict[str, Any]]]:
    listed = entries(reply, "findings", count)
    if listed and not any("quote" in entry and "type" in entry for _, entry in listed):
        raise BadReply("the reply's findings have no quote or no type")
    claims: list[list[dict[str, Any]]] = [[] for _ in range(count)]
    for position, entry in listed:
        claims[position].append(entry)
    return claims
