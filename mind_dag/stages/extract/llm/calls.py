"""Sending batches: a few at a time, within the budget, with retries, and giving up on a back end that is down."""

import queue
import random
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from mind_dag.core.errors import MindError
from mind_dag.settings.config import Extract
from mind_dag.stages.extract.llm.backends.base import Backend, Reply
from mind_dag.stages.extract.llm.batches import Batch, Form, pack
from mind_dag.stages.extract.llm.budget import Budget
from mind_dag.stages.extract.llm.failures import BadReply, Failure, TooLong, Transient, Waiting
from mind_dag.stages.extract.tokens import count_tokens

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 120.0
FAILURES_IN_A_ROW = 3
# The least and the most room for a reply, which for some models includes their reasoning.
REPLY_TOKENS = (2048, 8192)
_HALVINGS = 2

T = TypeVar("T")


class Outcome(NamedTuple, Generic[T]):
    items: Batch
    # One for each item, or None with a failure.
    values: tuple[T, ...] | None
    failure: Failure | None


class Calls(Generic[T]):
    """One run over some items. `read` turns a reply into a value for each of a batch's items, or raises BadReply."""

    def __init__(
        self,
        form: Form,
        read: Callable[[str, int], list[T]],
        backend: Backend,
        settings: Extract,
        home: Path | None,
        share: float = 1,
    ) -> None:
        """`share` is how much of the day's budget these calls may use up."""
        self._form, self._read, self._backend, self._settings = form, read, backend, settings
        self._budget = Budget(home, settings.daily_token_budget, share) if home and backend.metered else None
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._failures: list[Failure] = []
        # A model that reasons needs as much room for half a batch, so after one cut-off every reply gets the most.
        self._was_cut_off = False

    @property
    def limit(self) -> int:
        """The most tokens of items in a batch. One larger than a whole day's budget would wait for ever."""
        limit = self._settings.batch_limit(digests=self._form.fence != "turns")
        return min(limit, max(200, self._settings.daily_token_budget // 8)) if self._budget else limit

    def earlier_batches(self, *, answered: bool = False) -> Iterator[Batch]:
        return filter(None, map(self._form.batch_in, self._backend.earlier_prompts(answered=answered)))

    def run(self, items: Sequence[str]) -> Iterator[Outcome[T]]:
        return self.send(pack(items, self.limit, self.earlier_batches()) if items else [], _HALVINGS)

    def send(self, batches: Sequence[tuple[Batch, Batch]], halvings: int) -> Iterator[Outcome[T]]:
        """Each batch comes with those of its items that are wanted from it."""
        todo = iter(batches)
        done: queue.SimpleQueue[Outcome[T]] = queue.SimpleQueue()

        def work() -> None:
            while not self._stop.is_set():
                with self._lock:
                    job = next(todo, None)
                if job is None:
                    return
                self._answer(*job, halvings, done.put)

        # Daemon threads, so that Ctrl-C never waits for a slow server.
        count = min(self._settings.concurrency, len(batches))
        workers = [threading.Thread(target=work, daemon=True) for _ in range(count)]
        for worker in workers:
            worker.start()
        try:
            left = sum(len(wanted) for _, wanted in batches)
            while left:
                outcome = done.get()
                left -= len(outcome.items)
                yield outcome
        finally:
            self._stop.set()
            for worker in workers:
                worker.join(0.5)

    def _answer(self, batch: Batch, wanted: Batch, halvings: int, report: Callable[[Outcome[T]], None]) -> None:
        with self._lock:
            broken = self._failures[-1] if len(self._failures) >= FAILURES_IN_A_ROW else None
        if broken:
            report(Outcome(wanted, None, Failure(f"not sent after {FAILURES_IN_A_ROW} failures in a row: {broken}")))
            return
        can_halve = halvings > 0 and len(wanted) > 1
        try:
            values = dict(zip(batch, self._values(batch, can_halve=can_halve), strict=True))
        except Exception as error:
            if isinstance(error, TooLong) and can_halve:
                for half in (wanted[: len(wanted) // 2], wanted[len(wanted) // 2 :]):
                    self._answer(half, half, halvings - 1, report)
                return
            failure = _as_failure(error)
            if self._backend.metered and not isinstance(failure, Waiting):
                with self._lock:
                    self._failures.append(failure)
            report(Outcome(wanted, None, failure))
        else:
            with self._lock:
                self._failures.clear()
            report(Outcome(wanted, tuple(values[line] for line in wanted), None))

    def _values(self, batch: Batch, *, can_halve: bool) -> list[T]:
        prompt = self._form.render(batch)
        least, most = REPLY_TOKENS
        allowance = most if self._was_cut_off else min(max(count_tokens(prompt), least), most)
        reply = self._reply(prompt, allowance)
        self._was_cut_off |= reply.cut_off
        if reply.cut_off and not can_halve and allowance < most and self._backend.capped:
            reply = self._reply(prompt, most)
        if reply.cut_off:
            raise TooLong("the reply was cut off; lower extract.batch_tokens")
        try:
            return self._read(reply.text, len(batch))
        except BadReply as error:
            raise BadReply(f"{reply.origin}: {error}" if reply.origin else str(error)) from error

    def _reply(self, prompt: str, allowance: int) -> Reply:
        attempt = 1
        while True:
            try:
                return self._paid_call(prompt, allowance)
            except Transient as error:
                backoff = FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * random.uniform(0.75, 1.25)
                pause = backoff if error.retry_after is None else error.retry_after
                if attempt == ATTEMPTS or pause > LONGEST_PAUSE_SECONDS or self._stop.wait(pause):
                    raise
                attempt += 1

    def _paid_call(self, prompt: str, allowance: int) -> Reply:
        asked = count_tokens(prompt)
        if not self._budget:
            return self._backend.complete(prompt, allowance, self._stop)
        # The count is an estimate, so a quarter more is held until the back end says what it used.
        reserved = asked + asked // 4 + allowance
        day = self._budget.reserve(reserved)
        used = reserved
        try:
            reply = self._backend.complete(prompt, allowance, self._stop)
            used = reply.tokens or asked + count_tokens(reply.text)
            return reply
        except Failure as error:
            reached = error.reached if isinstance(error, Transient) else "server"
            used = {"nothing": 0, "server": asked, "model": reserved}[reached]
            raise
        finally:
            self._budget.settle(day, reserved, used)


def _as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    # Another library's message might repeat the prompt.
    return Failure(str(error) if isinstance(error, MindError) else f"the back end failed with {type(error).__name__}")
