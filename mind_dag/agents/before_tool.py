"""What the hook says before a command or an edit. An agent waits for it at every one, so it imports late."""

from __future__ import annotations

from mind_dag.core.home import HOOK_USER_PAGE
from mind_dag.stages.render.hook_pages.pages import project_at, read_index, read_stops

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mind_dag.agents.call import Call
    from mind_dag.agents.tool_use import ToolUse


def before_tool(call: Call, use: ToolUse) -> str:
    """The reason to stop the call, or nothing."""
    if not (index := read_index(call.home_folder)):
        return ""
    project = project_at(index, call.cwd)
    stops = read_stops(call.home_folder, index["projects"][project]) if project else []
    stops += [
        stop
        for stop in read_stops(call.home_folder, HOOK_USER_PAGE)
        if stop["agent"] in (None, call.agent, call.host.name) and project not in stop["known_in"]
    ]
    text = " ".join([use.command or "", *use.edited, call.cwd])
    if not (stops := [stop for stop in stops if stop["word"] in text]):
        return ""

    from mind_dag.agents.stopping import reason_to_stop

    return reason_to_stop(call, use, project, stops)
