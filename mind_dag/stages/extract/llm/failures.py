"""Why a call gave no answer. Messages are stored and shown, so they never hold a turn's text or a key."""

from typing import Literal

Reached = Literal["nothing", "server", "model"]


class Failure(Exception):
    """The back end is unusable as it stands: a bad key, an unknown model, a missing program."""


class Transient(Failure):
    """Worth another try."""

    def __init__(self, message: str, retry_after: float | None = None, *, reached: Reached = "model") -> None:
        super().__init__(message)
        self.retry_after = retry_after
        # How far the request may have got, which decides what it counts against the budget.
        self.reached = reached


class BadReply(Failure):
    """The model answered, but not in the form asked for."""


class TooLong(BadReply):
    """The prompt or the reply did not fit, so a smaller batch may."""


class Waiting(Failure):
    """Nobody's fault: the answer will come later."""
