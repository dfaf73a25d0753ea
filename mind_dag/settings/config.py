"""Settings: the defaults, then `MIND_HOME/config.toml`, then what a project's `.mind/config.toml` may change."""

import difflib
import os
import re
import reprlib
import tomllib
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from mind_dag.core.errors import MindError
from mind_dag.core.files import read_text, write_atomic
from mind_dag.core.home import CONFIG_FILE
from mind_dag.core.nested import MALFORMED
from mind_dag.hosts import INSTRUCTION_NAMES

Count = Annotated[int, Meta(ge=0, le=100_000)]
Span = Annotated[float, Meta(gt=0, le=1_000_000)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Daemon(Struct, frozen=True):
    inactivity_minutes: Span = 30
    check_interval_seconds: Span = 60
    debounce_ms: Count = 100
    log_level: Literal["debug", "info", "warning", "error"] = "info"


class Parser(Struct, frozen=True):
    confidence_threshold: Share = 0.3
    include_low_confidence: bool = True


class Context(Struct, frozen=True):
    max_decisions: Count = 5
    max_open_loops: Count = 3
    max_gotchas: Count = 5
    max_rules: Count = 15
    max_procedures: Count = 8
    max_facts: Count = 5
    show_stale_after_days: Count = 14
    targets: tuple[str, ...] | None = None
    single_block: bool = False


class Feedback(Struct, frozen=True):
    enabled: bool = True
    vague_decision_threshold: Share = 0.6
    stale_issue_days: Count = 7


class Sources(Struct, frozen=True):
    discover: bool = True
    own_addresses: tuple[str, ...] = ()


class Ignore(Struct, frozen=True):
    projects: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    people: tuple[str, ...] = ()


class Extract(Struct, frozen=True):
    backend: Literal[
        "local", "claude", "codex", "gemini", "command", "openai", "anthropic", "transformers", "exchange"
    ] = "local"
    # The local back end.
    publish_threshold: Share = 0.7
    review_threshold: Share = 0.4
    cues: tuple[str, ...] = ()
    muted_cues: tuple[str, ...] = ()
    # The others.
    model: str = ""
    command: tuple[str, ...] = ()
    url: str = ""
    api_key_env: str = ""
    reasoning_effort: str = ""
    exchange_dir: str = ""
    batch_tokens: Annotated[int, Meta(ge=200, le=200_000)] | None = None
    concurrency: Annotated[int, Meta(ge=1, le=32)] = 2
    timeout_seconds: Span = 300
    daily_token_budget: Annotated[int, Meta(ge=0)] = 500_000

    def batch_limit(self, *, digests: bool) -> int:
        """The most tokens of data in a prompt. A model that the user runs may have a small context."""
        roomy = digests and self.backend not in ("command", "openai", "transformers")
        return self.batch_tokens or (24_000 if roomy else 12_000)


class Search(Struct, frozen=True):
    semantic: bool = True
    # A name on the Hugging Face hub, or a folder.
    model: str = "Xenova/all-MiniLM-L6-v2"
    engine: Literal["onnx", "transformers"] = "onnx"


class Hooks(Struct, frozen=True):
    mind_map: bool = False
    prompt_memories: Annotated[int, Meta(ge=0, le=20)] = 3


class Config(Struct, frozen=True):
    daemon: Daemon = Daemon()
    parser: Parser = Parser()
    context: Context = Context()
    feedback: Feedback = Feedback()
    sources: Sources = Sources()
    ignore: Ignore = Ignore()
    extract: Extract = Extract()
    search: Search = Search()
    hooks: Hooks = Hooks()


# A project's file arrives with a clone, so it may tune limits and nothing else.
_PROJECT_SECTIONS = ("daemon", "parser", "context", "feedback")


def read_toml(path: Path) -> dict[str, Any]:
    if not os.path.exists(path):
        return {}
    try:
        return tomllib.loads(read_text(path))
    except MALFORMED as error:
        raise MindError(f"{path}: not valid TOML: {error}") from error


def load_config(home: Path) -> Config:
    config, faults = _overlay(Config(), home / CONFIG_FILE, Config.__struct_fields__)
    if faults:
        raise MindError("\n".join(faults))
    return config


def with_settings(config: Config, section: str, values: dict[str, object]) -> Config:
    changed = getattr(config, section)
    try:
        for key, value in values.items():
            changed = _with_value(changed, section, key, value)
    except ValueError as error:
        raise MindError(str(error)) from error
    return msgspec.structs.replace(config, **{section: changed})


def save_settings(home: Path, section: str, values: dict[str, object]) -> None:
    """Change some settings, and keep the rest of the file as the user wrote it. Callers hold the writer lock."""
    import tomlkit

    path = home / CONFIG_FILE
    with_settings(load_config(home), section, values)
    document = tomlkit.parse(read_text(path) if os.path.exists(path) else "")
    table = document.setdefault(next((name for name in document if name.lower() == section), section), {})
    for key, value in values.items():
        table[next((name for name in table if name.lower().replace("-", "_") == key), key)] = value
    write_atomic(path, tomlkit.dumps(document).encode())


def load_project_config(base: Config, project: Path) -> tuple[Config, list[str]]:
    """The project's settings, and a message for each one that was ignored."""
    try:
        return _overlay(base, project / ".mind" / "config.toml", _PROJECT_SECTIONS)
    except MindError as error:
        return base, [str(error)]


def _overlay(config: Config, path: Path, allowed: tuple[str, ...]) -> tuple[Config, list[str]]:
    faults = []
    for name, values in read_toml(path).items():
        section = name.lower()
        if section not in Config.__struct_fields__ or not isinstance(values, dict):
            faults.append(f"{path}: {_unknown(name)}")
        elif section not in allowed:
            faults.append(f"{path}: [{name}] can only be set in config.toml under MIND_HOME")
        else:
            for key, value in values.items():
                try:
                    changed = _with_value(getattr(config, section), section, key, value)
                    config = msgspec.structs.replace(config, **{section: changed})
                except ValueError as error:
                    faults.append(f"{path}: {error}")
    return config, faults


def _with_value(section: Struct, name: str, key: str, value: object) -> Struct:
    field = key.lower().replace("-", "_")
    if field not in section.__struct_fields__:
        raise ValueError(_unknown(f"{name}.{key}"))
    if field == "log_level" and isinstance(value, str):
        value = value.lower()
    try:
        checked = getattr(msgspec.convert({field: value}, type(section)), field)
    except msgspec.ValidationError as error:
        cause = re.sub(r" - at `.*", "", str(error)).replace("`", "")
        raise ValueError(f"{name}.{key} = {reprlib.repr(value)}: {cause[0].lower()}{cause[1:]}") from error
    if field == "targets":
        checked = tuple(map(checked_target, checked))
    return msgspec.structs.replace(section, **{field: checked})


def checked_target(target: str) -> str:
    """An instruction file inside the project, spelled as agents look for it."""
    path = PurePosixPath(target.replace("\\", "/"))
    spelled = {name.lower(): name for name in INSTRUCTION_NAMES}.get(path.name.lower())
    if not spelled or PureWindowsPath(target).anchor or {"..", ".git"} & {part.lower() for part in path.parts}:
        names = ", ".join(INSTRUCTION_NAMES)
        raise ValueError(f"context.targets: {target!r} is not one of {names} inside the project")
    return str(path.with_name(spelled))


def _unknown(name: str) -> str:
    defaults = Config()
    sections = Config.__struct_fields__
    known = [f"{section}.{key}" for section in sections for key in getattr(defaults, section).__struct_fields__]
    moved = [key for key in known if key.endswith("." + name.lower().rpartition(".")[2])]
    close = moved or difflib.get_close_matches(name.lower(), [*known, *sections], n=1)
    return f"unknown setting {name}" + (f" (did you mean {close[0]}?)" if close else "")
