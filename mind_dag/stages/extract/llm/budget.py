"""The hard daily limit on tokens, shared by every process that uses one home."""

import contextlib
import json
import os
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import read_text, write_atomic
from mind_dag.core.home import BUDGET_FILE
from mind_dag.core.nested import MALFORMED
from mind_dag.stages.extract.llm.failures import Waiting


def spent_today(home: Path) -> int:
    return _spent(home / BUDGET_FILE, date.today())


class Budget:
    def __init__(self, home: Path, limit: int, share: float = 1) -> None:
        self._path = home / BUDGET_FILE
        self._limit, self._share = limit, share

    def reserve(self, tokens: int) -> date:
        """Count the most that a call can cost before making it, so that a crash cannot hide it."""
        with self._locked():
            today = date.today()
            spent = _spent(self._path, today)
            if spent + tokens > self._limit * self._share:
                raise Waiting(
                    f"the day's token budget is spent: {spent:,} of {self._limit:,} used, and the next call may take "
                    f"{tokens:,} (extract.daily_token_budget)"
                )
            self._write(today, spent + tokens)
        return today

    def settle(self, day: date, reserved: int, used: int) -> None:
        with self._locked():
            if day == date.today():
                self._write(day, max(0, _spent(self._path, day) - reserved + used))

    def _write(self, day: date, tokens: int) -> None:
        write_atomic(self._path, json.dumps({"day": day.isoformat(), "tokens": tokens}).encode())

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock

        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._path.with_suffix(".lock"), timeout=60):
                yield
        except OSError as error:
            raise MindError(f"{self._path}: cannot lock: {error.strerror or 'another process holds it'}") from error


def _spent(path: Path, day: date) -> int:
    if not os.path.exists(path):
        return 0
    try:
        record = json.loads(read_text(path))
        return max(0, int(record["tokens"])) if record["day"] == day.isoformat() else 0
    except (*MALFORMED, TypeError, KeyError, OverflowError) as error:
        raise MindError(f"{path}: not a record of the day's tokens; delete it to start the count again") from error
