"""The lines of a Markdown file that are the writer's notes: no comments, code, front matter or generated block."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"[ \t>]*+(?:[-*+] )?(`{3,}+(?=[^`]*$)|~{3,}+)")
_COMMENT_OR_CODE = re.compile(r"`[^`]*`|<!--")
_BLOCK_START = re.compile(r"\s*MIND:CONTEXT\b")
_BLOCK_END = re.compile(r"<!--\s*MIND:END\b")
_FRONT_MATTER = re.compile(r"---\n(?:title|name|description|tags|date|created|aliases|type):(?:.*\n){1,40}?---(?=\n|$)")


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.problems: list[tuple[int, str]] = []
        # Both are kept so that a file full of unclosed openers is not searched again for each one.
        self.last_comment_end = text.rfind("-->")
        self.unclosed: dict[str, int] = {}

    def line_end(self, position: int) -> int:
        end = self.text.find("\n", position)
        return len(self.text) if end < 0 else end

    def skip_fence(self, fence: str, start: int, number: int) -> int:
        if len(fence) < self.unclosed.get(fence[0], len(fence) + 1):
            closer = re.compile(rf"^[ \t>]*+{fence[0]}{{{len(fence)},}}+[ \t]*$", re.M)
            if match := closer.search(self.text, start):
                return match.end()
            self.unclosed[fence[0]] = len(fence)
        # People append to this file, so one slip must not hide every later note.
        self.problems.append((number, "code fence is never closed; skipped to the next blank line"))
        end = self.text.find("\n\n", start)
        return len(self.text) if end < 0 else end

    def skip_comment(self, start: int, number: int) -> int:
        if _BLOCK_START.match(self.text, start):
            if not (end := _BLOCK_END.search(self.text, start)):
                self.problems.append((number, "MIND:CONTEXT has no MIND:END; skipped the rest of the file"))
                return len(self.text)
            start = end.end()
        if start > self.last_comment_end:
            self.problems.append((number, "comment is never closed; skipped the rest of the line"))
            return self.line_end(start)
        return self.text.find("-->", start) + 3

    def lines(self) -> Iterator[tuple[int, str, str]]:
        text = self.text
        front = _FRONT_MATTER.match(text)
        position = front.end() if front else 0
        number = text.count("\n", 0, position) + 1
        while position < len(text):
            start, end = position, self.line_end(position)
            source = text[text.rfind("\n", 0, start) + 1 : end]
            if fence := _FENCE.match(text, start, end):
                end = self.skip_fence(fence[1], end, number)
                yield number, source, ""
            else:
                kept, scanned = [], position
                while position <= end and (match := _COMMENT_OR_CODE.search(text, scanned, end)):
                    scanned = match.end()
                    if match[0] == "<!--":
                        kept.append(text[position : match.start()])
                        position = scanned = self.skip_comment(match.end(), number)
                shown = "".join([*kept, text[position:end]])
                # A line that is all comment leaves no gap: feedback may sit in the middle of a wrapped note.
                if shown.strip() or not kept:
                    yield number, source, shown
            position = max(position, end + 1)
            number += text.count("\n", start, position)


def visible_lines(text: str) -> tuple[list[tuple[int, str, str]], list[tuple[int, str]]]:
    """Each line's number, source and visible text, and the problems met on the way."""
    scanner = _Scanner(text)
    return list(scanner.lines()), scanner.problems
