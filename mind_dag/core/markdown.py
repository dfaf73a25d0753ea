"""Where a Markdown text holds code. The parser is loaded only for a text with a fence, so hooks stay quick."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LONE_CR = re.compile(r"\r(?!\n)")
_LINE_END = re.compile("\n")
_BACKTICKS = re.compile(r"[^`]?`{3,}[^`]?")


class Fence(NamedTuple):
    """A block of fenced code, with the lines that open and close it."""

    # Counted from 0, as in `text.split("\n")`.
    lines: range
    # Offsets in the text. The last line's end lies outside.
    start: int
    end: int
    language: str
    code: str
    # One that is not closed runs to the end of the text, or of the list item or quotation that holds it.
    closed: bool


@cache
def _parser(indented_code: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Only the blocks that can hold a fence. Without the rules for HTML and indented code, a fence counts wherever
    # people put one: straight after a tag, or indented at will.
    rules = ["fence", "list", "blockquote", "hr", "heading", *["code"] * indented_code]
    return MarkdownIt("zero").enable(rules).disable(["inline", "text_join"])


def fences(text: str, *, indented_code: bool = False) -> list[Fence]:
    """With `indented_code`, a fence that is indented by four is itself code, as CommonMark has it."""
    if "```" not in text and "~~~" not in text:
        return []
    starts = [0, *(found.end() for found in _LINE_END.finditer(text)), len(text) + 1]
    found = []
    for token in _parser(indented_code).parse(_LONE_CR.sub(" ", text).removesuffix("\n") + "\n"):
        if token.type == "fence" and token.map:
            first, after = token.map
            closed = after - first > token.content.count("\n") + 1
            language = token.info.strip()
            found.append(Fence(range(first, after), starts[first], starts[after] - 1, language, token.content, closed))
    return found


def code_lines(text: str) -> set[int]:
    """The numbers, from 0, of the lines that are fenced code or its fences."""
    return {number for fence in fences(text) for number in fence.lines}


def typed_fences(text: str) -> list[Fence]:
    """Where a person fenced what they pasted into a chat. They open and close fences in the middle of a line.

    Only `start`, `end` and `closed` tell of the text itself.
    """
    if "```" in text:
        # A line end takes the place of the character on either side, so that no offset moves.
        text = _BACKTICKS.sub(lambda run: re.sub("[^`]", "\n", run[0]), text)
    return fences(text)


def without(text: str, blocks: Iterable[Fence], gap: str = "") -> str:
    kept, at = [], 0
    for fence in blocks:
        kept.append(text[at : fence.start])
        at = fence.end
    return gap.join([*kept, text[at:]])


def without_code(text: str, gap: str = "") -> str:
    """The text with `gap` on the line of each block of fenced code. Code spans within a line stay."""
    return without(text, fences(text), gap)
