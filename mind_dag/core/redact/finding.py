"""Runs each rule whose word is in the text."""

from mind_dag.core.redact import commands, labels, shapes
from mind_dag.core.redact.private import marked_lines
from mind_dag.core.redact.values import Span

_ALL = (("<private", marked_lines), *shapes.RULES, *labels.RULES, *commands.RULES)
# `in` has less overhead on a str than on bytes.
_RULES = [(needle.encode().decode("latin-1"), rule) for needle, rule in _ALL]
_ASCII_RULES = [(needle, rule) for needle, rule in _RULES if needle.isascii()]


def find_secrets(data: bytes) -> list[Span]:
    lower = data.lower()
    spans, haystack = list(shapes.tokens(data)), lower.decode("latin-1")
    for needle, rule in _ASCII_RULES if haystack.isascii() else _RULES:
        if needle in haystack:
            spans.extend(rule(data, lower))
    return spans
