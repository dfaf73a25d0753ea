"""What the hook says before a command or an edit."""

from mind_dag.agents.call import Call
from mind_dag.agents.tool_use import ToolUse


def before_tool(call: Call, use: ToolUse) -> str:
    """The reason to stop the call, or nothing."""
    return ""
