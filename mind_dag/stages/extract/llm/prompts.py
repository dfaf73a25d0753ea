"""The prompt files: bundled ones, the user's overrides, and their versions."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from mind_dag.core.bundled import data_path
from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, read_text, write_atomic
from mind_dag.core.home import PROMPTS_FOLDER, prompt_version_file
from mind_dag.stages.kinds import KINDS

# Transcript readers drop sessions that start with this line, so a request never comes back as the user's words.
MARKER = "[mind-dag analysis request]"
CONSOLIDATION = "consolidation"
FACET_TYPES = {kind.analysis: name for name, kind in KINDS.items()}
# The bundled files that give the reply's format: for single turns, and for parts of digests.
Frame = Literal["turns", "digests"]


class Prompt(Struct, frozen=True):
    analysis: str
    text: str
    version: str


def load_prompts(home: Path | None) -> dict[str, Prompt]:
    return {name: _prompt(name, _text(home, name)) for name in FACET_TYPES}


def turn_prompts(home: Path | None) -> list[Prompt]:
    """The analyses that can be made of a turn by itself."""
    return [prompt for name, prompt in load_prompts(home).items() if not KINDS[FACET_TYPES[name]].between_turns]


def consolidation_prompt(home: Path | None) -> Prompt:
    return _prompt(CONSOLIDATION, _text(home, CONSOLIDATION))


def save_prompt(home: Path, analysis: str, text: str) -> Prompt:
    """Override a prompt, keeping the one that it replaces under `prompts/history`."""
    names = (*FACET_TYPES, CONSOLIDATION)
    if analysis not in names:
        raise MindError(f"no prompt is called {analysis!r}; choose from {', '.join(names)}")
    path = home / PROMPTS_FOLDER / f"{analysis}.md"
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    if not text:
        raise MindError(f"{path}: a prompt cannot be empty; delete the file to use the bundled one")
    earlier = path if os.path.exists(path) else _bundled(analysis)
    replaced = _prompt(analysis, read_text(earlier).strip())
    if replaced.text and replaced.text != text:
        write_atomic(home / prompt_version_file(analysis, replaced.version), earlier.read_bytes())
    write_atomic(path, f"{text}\n".encode(errors="replace"))
    return _prompt(analysis, text)


def instructions(frame: Frame, prompts: Sequence[Prompt]) -> str:
    """The shared frame around the given analyses, whatever order they come in."""
    texts = {FACET_TYPES[prompt.analysis]: prompt.text for prompt in prompts}
    known = [name for name, kind in KINDS.items() if frame == "digests" or not kind.between_turns or name in texts]
    asked = [kind for kind in known if kind in texts]
    sections = [f"## {kind}\n{texts[kind]}" for kind in asked]
    if others := [kind for kind in known if kind not in texts]:
        sections.append(f"Leave out what is better called {' or '.join(others)}: that is collected separately.")
    text = read_text(_bundled(frame)).strip()
    return text.replace("{types}", ", ".join(asked)).replace("{analyses}", "\n\n".join(sections))


def _prompt(name: str, text: str) -> Prompt:
    return Prompt(name, text, digest(text)[:8])


def _bundled(name: str) -> Path:
    return data_path("prompts") / f"{name}.md"


def _text(home: Path | None, name: str) -> str:
    override = home / PROMPTS_FOLDER / f"{name}.md" if home else None
    path = override if override and os.path.exists(override) else _bundled(name)
    if text := read_text(path).strip():
        return text
    raise MindError(f"{path}: the prompt is empty; delete the file to use the bundled one")
