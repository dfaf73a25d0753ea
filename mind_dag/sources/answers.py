"""Answers to an agent's questions: which of its options were picked, and what was typed."""

from collections.abc import Iterable
from typing import NamedTuple


class Answer(NamedTuple):
    question: str
    picked: list[str]
    typed: str


def answer_of(question: str, options: dict[str, str], given: str) -> Answer:
    """Several picks are joined with commas, and typed words come after them. `options` describes each label."""
    picked = []
    while labels := [label for label in options if label and f"{given}, ".startswith(f"{label}, ")]:
        label = max(labels, key=len)
        picked.append(f"{label} ({options[label]})" if options[label] else label)
        given = given[len(label) + 2 :]
    return Answer(question, picked, given)


def options_of(question: object) -> dict[str, str]:
    options = question.get("options") if isinstance(question, dict) else None
    return {
        str(option.get("label") or ""): str(option.get("description") or "")
        for option in (options if isinstance(options, list) else [])
        if isinstance(option, dict)
    }


def picks(answers: Iterable[Answer]) -> list[str]:
    """The text of an `answer` event for each question that had an option picked."""
    return [f"{answer.question}\nPicked: {'; '.join(answer.picked)}".strip() for answer in answers if answer.picked]


def typed(answers: Iterable[Answer]) -> str:
    return "\n\n".join(answer.typed for answer in answers if answer.typed)
