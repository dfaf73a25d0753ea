"""What the hooks say after a tool call, and to a subagent."""

from mind_dag.agents.call import Call
from mind_dag.agents.tool_use import ToolUse


def on_touch(call: Call, use: ToolUse) -> str:
    return ""


def after_failure(call: Call, use: ToolUse) -> str:
    return ""


def for_subagent(call: Call) -> str:
    return ""
