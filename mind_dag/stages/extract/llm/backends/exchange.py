"""A folder of prompts that anything, or anyone, may answer."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, read_text, write_atomic
from mind_dag.stages.extract.llm.backends.base import Backend, Reply
from mind_dag.stages.extract.llm.failures import Waiting


class Exchange(Backend):
    metered = False

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise MindError(f"{folder}: cannot make the exchange folder: {error.strerror}") from error

    def complete(self, prompt: str, max_tokens: int, stop: Event) -> Reply:
        request = self._folder / f"{digest(prompt)}.prompt"
        reply = request.with_suffix(".reply")
        if not os.path.exists(request):
            write_atomic(request, prompt.encode())
        # A shell's redirection makes the file before there is anything in it.
        if os.path.exists(reply) and (text := read_text(reply)).strip():
            return Reply(text, origin=str(reply))
        raise Waiting(f"no reply yet: {reply}")

    def earlier_prompts(self, *, answered: bool = False) -> Iterator[str]:
        requests = [path.with_suffix(".prompt") for path in self._folder.glob("*.reply" if answered else "*.prompt")]
        for request in sorted(requests, key=lambda path: (not os.path.exists(path.with_suffix(".reply")), path)):
            with contextlib.suppress(MindError):
                if digest(prompt := read_text(request)) == request.stem:
                    yield prompt
