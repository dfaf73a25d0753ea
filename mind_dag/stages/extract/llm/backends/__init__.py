"""Choosing a back end from the settings. Each is imported only when it is opened."""

import os
import shutil
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.core.home import CONFIG_FILE
from mind_dag.settings.config import Extract
from mind_dag.stages.extract.llm.backends.base import Backend

# The agents that can judge, each with the `source` of its history.
AGENT_SOURCES = {"claude": "claude-code", "codex": "codex", "gemini": "gemini"}
_REQUIRED = {
    "command": ("command",),
    "openai": ("url", "model"),
    "anthropic": ("model",),
    "transformers": ("model",),
    "exchange": ("exchange_dir",),
}


def installed_agents() -> list[str]:
    return [name for name in AGENT_SOURCES if shutil.which(name)]


def backend_identity(settings: Extract) -> str:
    if settings.backend == "command" and settings.command:
        # Arguments choose the model, but may also hold a key.
        return f"command:{os.path.basename(settings.command[0])}:{digest(*settings.command)[:8]}"
    named = settings.model and settings.backend not in ("local", "exchange")
    return f"{settings.backend}:{settings.model}" if named else settings.backend


def open_backend(settings: Extract, home: Path | None) -> Backend:
    name = settings.backend
    if missing := [f"extract.{key}" for key in _REQUIRED.get(name, ()) if not getattr(settings, key)]:
        where = f"{home / CONFIG_FILE}: " if home else ""
        raise MindError(f"{where}the {name} back end needs {' and '.join(missing)}")
    if name == "exchange":
        from mind_dag.stages.extract.llm.backends.exchange import Exchange

        return Exchange((home or Path.cwd()) / Path(settings.exchange_dir).expanduser())
    if name in ("claude", "codex", "command"):
        from mind_dag.stages.extract.llm.backends.programs import Claude, Codex, Command

        return {"claude": Claude, "codex": Codex, "command": Command}[name](settings)
    if name == "gemini":
        from mind_dag.stages.extract.llm.backends.gemini import Gemini

        return Gemini(settings)
    if name in ("openai", "anthropic"):
        from mind_dag.stages.extract.llm.backends.servers import Anthropic, OpenAI

        return OpenAI(settings) if name == "openai" else Anthropic(settings)
    if name == "transformers":
        from mind_dag.stages.extract.llm.backends.in_process import Transformers

        return Transformers(settings)
    raise MindError(f"extract.backend is {name!r}, which uses no language model")
