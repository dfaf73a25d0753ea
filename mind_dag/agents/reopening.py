"""The opening context, for Gemini CLI, which is given it with the next prompt.

It drops what its start hook says on a resume or a clear, and calls none after a compression. Run headless, it puts
that text before the first prompt, then takes the session for an empty one and cannot resume it.
"""

import contextlib
import mmap

from mind_dag.agents.call import Call
from mind_dag.agents.context import at_session_start
from mind_dag.agents.session_log import SessionLog


def _last_summary(call: Call, summary_mark: bytes) -> int:
    """Where it lies in the transcript, or -1."""
    if call.transcript:
        with (
            contextlib.suppress(OSError, ValueError),  # an empty file cannot be mapped
            call.transcript.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            return content.rfind(summary_mark)
    return -1


def at_start(call: Call, source: str, summary_mark: bytes) -> str:
    # What came with a prompt is saved with it, so a resumed session has it still.
    if source == "resume":
        return ""
    sent = SessionLog(call.home, call.session)
    sent.marks.clear()
    sent.save()
    return "" if call.transcript or source == "clear" else owed_opening(call, summary_mark)


def owed_opening(call: Call, summary_mark: bytes) -> str:
    """Nothing if the session has had it since its context was last emptied."""
    summary = _last_summary(call, summary_mark)
    opened = f"\0opened {summary}"
    if opened in SessionLog(call.home, call.session):
        return ""
    text = at_session_start(call, "startup" if summary < 0 else "compact")
    sent = SessionLog(call.home, call.session)
    sent.add([opened])
    sent.save()
    return text
