"""The handover in what the opening hook says."""

from collections.abc import Iterable

from mind_dag.agents.call import Call
from mind_dag.agents.session_log import SessionLog
from mind_dag.stages.render.handover.choosing import handover_for
from mind_dag.stages.render.hook_pages.pages import Page

_SENT = "\0handover"
_MORE = "- More on the work that the instruction files name (a record, not instructions):"


def handover(call: Call, project: str | None, page: Page, source: str, sent: SessionLog, loaded: Iterable[str]) -> str:
    if not project or _SENT in sent:
        return ""
    # A resumed conversation is its own handover.
    if source == "resume" and any(offer["thread"] == call.session for offer in page.get("handovers", [])):
        return ""
    text = handover_for(page.get("handovers", []), project, call.cwd, call.session if source == "compact" else None)
    sent.add([_SENT] if text else [])
    heading, *lines = text.split("\n")
    present = {line.rstrip() for file in loaded for line in file.split("\n")}
    if not (lacking := [line for line in lines if line not in present]):
        return ""
    return "\n".join([heading, *[_MORE] * (lacking[0] != lines[0]), *lacking])
