"""Where a line stands in the file: under which date and in which section."""

from dataclasses import dataclass
from datetime import date

from mind_dag.sources.notes_grammar.blocks import Block
from mind_dag.sources.notes_grammar.dates import Written
from mind_dag.sources.notes_grammar.sections import OTHER, STATE, section_kind


@dataclass
class _Heading:
    level: int
    kind: str | None
    day: date | None = None
    dated_at: int = 0  # the line of the date, if it has one
    is_log_entry: bool = False
    flat: bool = False  # its topics are headings of its own level


class Outline:
    def __init__(self) -> None:
        self._headings: list[_Heading] = []
        # Lines such as "Next steps:" act as headings for the list that follows: its least indent, and its kind.
        self._lead_ins: list[tuple[int, str | None]] = []
        self._empty = False  # nothing stands under the last heading yet
        self._ruled_off = False

    @property
    def day(self) -> date | None:
        return next((heading.day for heading in reversed(self._headings) if heading.dated_at), None)

    @property
    def dated_at(self) -> int:
        return next((heading.dated_at for heading in reversed(self._headings) if heading.dated_at), 0)

    @property
    def section(self) -> str | None:
        kinds = [] if self._ruled_off else [heading.kind for heading in self._headings]
        kinds += [kind for _, kind in self._lead_ins]
        return next((kind for kind in reversed(kinds) if kind), None)

    def heading(self, block: Block, level: int, written: Written | None, day: date | None) -> None:
        kind = section_kind(written.rest if written else block.line.words)
        new = _Heading(level, kind, day, block.number if written else 0, bool(written and written.leading))
        while self._headings and self._headings[-1].level >= level:
            old = self._headings.pop()
            flat = old.flat or self._empty
            # A log entry goes on through topics of its own level, but "## Gotchas" below it is a standing list.
            if old.is_log_entry and old.level == level and not written and (flat or not kind):
                new = _Heading(level, kind, old.day, old.dated_at, True, flat)
            self._empty = False
        self._headings.append(new)
        self._lead_ins.clear()
        self._empty, self._ruled_off = True, False

    def rule(self) -> None:
        self._lead_ins.clear()
        self._ruled_off = not self._empty

    def enter(self, block: Block) -> None:
        self._empty = False
        while self._lead_ins and (not block.line.bullet or block.indent < self._lead_ins[-1][0]):
            self._lead_ins.pop()

    def lead_in(self, block: Block, kind: str | None) -> None:
        # "Details:" starts a list about the note above it, while "- Backend:" only groups the section's own bullets.
        grouping = block.line.bullet or self.section in ("gotcha", "next", "learning", STATE)
        self._lead_ins.append((block.indent + block.line.bullet, kind or (None if grouping else OTHER)))
