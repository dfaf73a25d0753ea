"""The agents that can be connected: where each keeps its settings, and what it calls its hooks."""

import os
from pathlib import Path
from typing import NamedTuple

START, PROMPT, COMPACT, END = EVENTS = ("session-start", "prompt", "pre-compact", "session-end")


class Host(NamedTuple):
    name: str
    title: str
    folder_name: str
    folder_variable: str
    hooks_file: str
    mcp_file: str
    # Our events, by the names that the agent has for them.
    events: dict[str, str]
    # How many units of a hook's `timeout` make a second.
    second: int = 1
    afterwards: str = ""

    @property
    def folder(self) -> Path:
        chosen = os.environ.get(self.folder_variable) if self.folder_variable else None
        return Path(os.path.abspath(Path(chosen).expanduser())) if chosen else Path.home() / self.folder_name

    @property
    def hooks_path(self) -> Path:
        return self.folder / self.hooks_file

    @property
    def mcp_path(self) -> Path:
        # Claude Code keeps this one file beside its folder, unless the folder was moved.
        beside = self.name == "claude-code" and not os.environ.get(self.folder_variable)
        return (Path.home() if beside else self.folder) / self.mcp_file


_CLAUDE_EVENTS = {START: "SessionStart", PROMPT: "UserPromptSubmit", COMPACT: "PreCompact", END: "SessionEnd"}

HOSTS = {
    host.name: host
    for host in (
        Host(
            "claude-code",
            "Claude Code",
            ".claude",
            "CLAUDE_CONFIG_DIR",
            "settings.json",
            ".claude.json",
            _CLAUDE_EVENTS,
        ),
        Host(
            "codex",
            "Codex",
            ".codex",
            "CODEX_HOME",
            "hooks.json",
            "config.toml",
            _CLAUDE_EVENTS,
            afterwards="Codex runs new hooks only once you have trusted them: type /hooks there.",
        ),
        # Cursor's prompt hook can only allow or block a prompt, so it is not used.
        Host(
            "cursor",
            "Cursor",
            ".cursor",
            "",
            "hooks.json",
            "mcp.json",
            {START: "sessionStart", COMPACT: "preCompact", END: "sessionEnd"},
        ),
        Host(
            "gemini",
            "Gemini CLI",
            ".gemini",
            "",
            "settings.json",
            "settings.json",
            {START: "SessionStart", PROMPT: "BeforeAgent", COMPACT: "PreCompress", END: "SessionEnd"},
            second=1000,
        ),
    )
}
