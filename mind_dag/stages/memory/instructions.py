"""What the user's own instruction files already tell the agent."""

import os
import re
from pathlib import Path

from mind_dag.core.markers import own_text
from mind_dag.settings.registry import Project
from mind_dag.sources.kinds import claude_folder
from mind_dag.stages.run import Run

_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md)\b")
_MAX_BYTES = 200_000


def _own_text(path: Path | str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file:
            return own_text(file.read(_MAX_BYTES))
    except OSError:
        return ""


def relies_on_agents_md(root: Path) -> bool:
    """Claude Code falls back on AGENTS.md only while it finds no file of its own."""
    if not os.path.isfile(f"{root}/AGENTS.md"):
        return False
    return not (os.path.exists(root / ".claude" / "CLAUDE.md") or _own_text(root / "CLAUDE.md").strip())


def _users_file(run: Run) -> str:
    return str(claude_folder() / "CLAUDE.md")


def instruction_files(run: Run, project: Project) -> dict[Path, str]:
    """The files that are loaded along with the block, each with its text outside the block."""
    root, targets = project.path, run.targets_of(project)
    paths = [f"{root}/{target}" for target in targets]
    if any("CLAUDE" in target for target in targets):
        paths += [f"{root}/CLAUDE.md", f"{root}/CLAUDE.local.md", run.seen(_users_file)]
        if os.path.isdir(f"{root}/.claude"):
            paths += [f"{root}/.claude/CLAUDE.md", *map(str, sorted(Path(root, ".claude", "rules").glob("*.md")))]
        paths += [f"{root}/AGENTS.md"] if relies_on_agents_md(Path(root)) else []
    texts = {Path(path): text for path in dict.fromkeys(paths) if (text := _own_text(path))}
    for path, text in list(texts.items()):
        texts.update((path.parent / name, _own_text(path.parent / name)) for name in _IMPORT.findall(text))
    return {path: text for path, text in texts.items() if text.strip()}


def all_instructions(run: Run) -> dict[str, dict[Path, str]]:
    return {project.path: instruction_files(run, project) for project in run.projects}
