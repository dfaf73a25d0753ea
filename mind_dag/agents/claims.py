"""With both the plugin and `mind connect`, an agent makes every call twice, at once. Only one is answered."""

import os
import time

from mind_dag.agents.session_log import mark
from mind_dag.core.home import HOOK_SESSIONS_FOLDER

# Longer than a hook may take. After that, the same payload is a new call.
_SECONDS = 15
_TAIL_BYTES = 8192


def claim(home: str, session: str, entry: str, content: bytes) -> bool:
    """Whether this entry in the agent's settings was the first to be given this payload."""
    call, me, now = mark(content.decode("latin-1")), mark(entry), int(time.time())
    try:
        os.makedirs(folder := os.path.join(home, HOOK_SESSIONS_FOLDER), exist_ok=True)
        # Appends take turns, so both callers read the same order.
        with open(os.path.join(folder, mark(f"{session}\0claims")), "a+b", buffering=0) as file:
            file.write(f"{call} {me} {now}\n".encode())
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read().decode("ascii", "replace").splitlines()
    except OSError:
        return True
    claims = [line.split() for line in lines if line.startswith(call)]
    recent = (each[1] for each in claims if len(each) == 3 and each[2].isdigit() and now - int(each[2]) < _SECONDS)
    return next(recent, me) == me
