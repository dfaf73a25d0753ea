"""The handover in what the opening hook says."""

from collections.abc import Iterable

from mind_dag.agents.call import Call
from mind_dag.agents.session_log import SessionLog
from mind_dag.stages.render.handover.choosing import handover_for
from mind_dag.stages.render.hook_pages.pages import Page

_SENT = "\0handover"


def handover(call: Call, project: str | None, page: Page, source: str, sent: SessionLog, loaded: Iterable[str]) -> str:
    if not project or _SENT in sent:
        return ""
    # A resumed conversation is its own handover.
    if source == "resume" and any(offer["thread"] == call.session for offer in page.get("handovers", [])):
        return ""
    text = handover_for(page.get("handovers", []), project, call.cwd, call.session if source == "compact" else None)
    sent.add([_SENT] if text else [])
    return "" if any(text in file for file in loaded) else text
