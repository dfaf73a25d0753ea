"""Writes the plugin for Claude Code and Codex, and Gemini CLI's extension, from the records in `mind_dag/hosts/`.

python scripts/plugins.py
"""

import json
import tomllib
from pathlib import Path

from mind_dag.hosts import HOSTS
from mind_dag.publish.agent_settings.entries import SERVER, hook_entry

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ABOUT = {"version": PROJECT["version"], "description": PROJECT["description"]}
SERVERS = {"mcpServers": {SERVER: {"command": "mind", "args": ["mcp"]}}}


def hooks_of(agent: str, options: str = "") -> dict[str, object]:
    hooks = HOSTS[agent].hooks
    assert hooks
    events = hooks.events.items()
    return {"hooks": {name: [hook_entry(hooks, event, f"mind hook {event}{options}")] for event, name in events}}


_DOCUMENTS = {
    ".claude-plugin/marketplace.json": {
        "name": "mind-dag",
        "owner": {"name": "mind-dag"},
        "description": ABOUT["description"],
        "plugins": [{"name": "mind", "source": "./plugins/mind", "description": ABOUT["description"]}],
    },
    "plugins/mind/.claude-plugin/plugin.json": {"name": "mind", **ABOUT},
    "plugins/mind/.codex-plugin/plugin.json": {"name": "mind", **ABOUT, "hooks": "./hooks/codex.json"},
    "plugins/mind/.mcp.json": SERVERS,
    "plugins/mind/hooks/hooks.json": hooks_of("claude-code"),
    "plugins/mind/hooks/codex.json": hooks_of("codex"),
    "plugins/gemini/gemini-extension.json": {"name": "mind-dag", **ABOUT, **SERVERS},
    "plugins/gemini/hooks/hooks.json": hooks_of("gemini", " --agent gemini"),
}
FILES = {name: json.dumps(document, indent=2) + "\n" for name, document in _DOCUMENTS.items()}

if __name__ == "__main__":
    for name, text in FILES.items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text)
