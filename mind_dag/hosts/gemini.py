"""Gemini CLI."""

import re

from mind_dag.hosts.paths import last_names
from mind_dag.hosts.record import (
    COMPACT,
    END,
    PROMPT,
    START,
    Folder,
    History,
    Hooks,
    Host,
    Instructions,
    Server,
    Switch,
)

_FOLDER = Folder(".gemini", "GEMINI_CLI_HOME", variable_is_home=True)


def _is_history(path: str) -> bool:
    """By name, since its settings and credentials are JSON too."""
    name, parent, *_ = last_names(path)
    is_session = re.fullmatch(r"(?:session-.*|[0-9a-f-]{36})\.json|.*\.jsonl", name)
    return bool(is_session) or (parent == "chats" and name.endswith(".json"))


def _may_hold_history(folder: str) -> bool:
    name, _, above, top = last_names(folder)
    return name == "chats" or (above, top) != ("tmp", ".gemini")


HOST = Host(
    "gemini",
    "Gemini CLI",
    _FOLDER,
    history=(History("gemini", "gemini", 2, _is_history, lambda: [_FOLDER.path / "tmp"], enters=_may_hold_history),),
    edit_tools=("write_file", "replace"),
    instructions=Instructions(
        names=("GEMINI.md",),
        user_names=("GEMINI.md",),
        targets=("GEMINI.md",),
        follows_imports=True,
        optional=("AGENTS.md", "CLAUDE.md"),
        settings=".gemini/settings.json",
        user_settings="settings.json",
    ),
    hooks=Hooks(
        "settings.json",
        {START: "SessionStart", PROMPT: "BeforeAgent", COMPACT: "PreCompress", END: "SessionEnd"},
        second=1000,
        kept_on_resume=False,
        switch=Switch("settings.json", ("hooksConfig", "enabled"), False),
    ),
    server=Server("settings.json"),
)
