"""What the notes parser returns."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Entity:
    type: str  # decision, issue, learning, gotcha or next
    title: str
    reasoning: str | None = None  # for a gotcha, its workaround
    alternatives: tuple[str, ...] = ()
    status: str | None = None  # issues: open, blocked, resolved; next steps: open, done
    confidence: float = 0.5
    line: int = 1
    day: date | None = None
    pinned: bool = False
    text: str = ""  # the source line as it stands; the first one when the note wraps


@dataclass(frozen=True)
class Fix:
    """A report of finished work. Any may finish a next step; only a fixing one closes an issue."""

    text: str
    day: date | None = None
    fixing: bool = True


@dataclass(frozen=True)
class ProjectState:
    goal: str | None = None
    stack: tuple[str, ...] = ()
    blocked: str | None = None


@dataclass(frozen=True)
class Notes:
    entities: list[Entity]
    state: ProjectState
    fixes: list[Fix]  # already applied to the entities above
    problems: list[tuple[int, str]]  # line and cause
