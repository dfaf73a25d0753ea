"""What every back end offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from threading import Event
from typing import NamedTuple

MAX_REPLY_BYTES = 4_000_000


class Reply(NamedTuple):
    text: str
    # Prompt and reply together, when the back end counts them.
    tokens: int | None = None
    cut_off: bool = False
    # The file to name if the reply cannot be used.
    origin: str = ""


class Backend(ABC):
    # Whether calls cost something, and so count against the budget and stop after repeated failures.
    metered = True
    # Whether `max_tokens` is obeyed, so that a reply that was cut off may fit in more.
    capped = True

    @abstractmethod
    def complete(self, prompt: str, max_tokens: int, stop: Event) -> Reply:
        """One try, from any thread. Raises a Failure. `stop` is set when nobody wants the answer any more."""

    def earlier_prompts(self, *, answered: bool = False) -> Iterator[str]:
        """Prompts that were handed out before and should not be regrouped, the answered ones first."""
        return iter(())


def total_tokens(usage: object, *names: str) -> int | None:
    counts = [usage.get(name) for name in names] if isinstance(usage, dict) else []
    return sum(count for count in counts if isinstance(count, int) and count > 0) or None
