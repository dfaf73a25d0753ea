"""What a harness puts under the user's name and is worth keeping: a plan, a summary, or word of an interruption."""

import re

from mind_dag.sources.items import Role

INTERRUPTED = "The user interrupted the agent."
REFUSED = "The user refused a tool call."

_OPENING = re.compile(
    r"\s*(?:(?P<interruption>\[Request interrupted by user|<turn_aborted>)"
    r"|(?P<plan>Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:|A previous agent produced the plan[^\n]*)"
    r"|(?P<summary>This session is being continued from[^\n]*|Another language model started to solve[^\n]*"
    r"|<state_snapshot>))"
)
_CLOSING = re.compile(
    r"^(?:If you need specific details from before|(?:Please c|C)ontinue the conversation from where"
    r"|If this plan can be broken down|</state_snapshot>)",
    re.MULTILINE,
)
# The agent's working towards its summary, which then says it all again.
_ANALYSIS = re.compile(r"\A\s*(?:Analysis:|<analysis>).*?^(?:Summary:|<summary>)", re.DOTALL | re.MULTILINE)


def handed_back(text: str) -> tuple[Role, str, str] | None:
    """Its role, its kind, and its text without the harness's own words."""
    if not (opening := _OPENING.match(text)):
        return None
    if opening["interruption"]:
        return "system", "interruption", INTERRUPTED
    body = _CLOSING.split(text[opening.end() :], maxsplit=1)[0]
    return ("assistant", "plan", body.strip()) if opening["plan"] else ("system", "summary", summary_of(body))


def summary_of(text: str) -> str:
    return _ANALYSIS.sub("", text).strip()
