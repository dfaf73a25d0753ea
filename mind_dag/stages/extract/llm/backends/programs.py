"""Back ends that are programs: the user's own agent, or any command that reads a prompt and prints a reply."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from threading import Event
from typing import Any

from mind_dag.core.errors import MindError
from mind_dag.settings.config import Extract
from mind_dag.stages.extract.llm.backends.base import Backend, Reply, total_tokens
from mind_dag.stages.extract.llm.backends.child import Finished, run_child
from mind_dag.stages.extract.llm.backends.servers import ANTHROPIC_USAGE
from mind_dag.stages.extract.llm.failures import BadReply, Failure, TooLong, Transient

SYSTEM_PROMPT = "You analyse text and reply with JSON only."
# What a program prints may repeat the prompt, so it is only ever matched, never passed on.
_CAUSES: tuple[tuple[str, type[Failure], str], ...] = (
    (r"unknown option|(?:unexpected|unknown) argument|unrecognized", Failure, "it does not know an option; update it"),
    (r"usage limit|hit your .{0,20}limit|credit balance|quota", Failure, "its usage limit is reached"),
    (r"\b401\b|/login|logged in|unauthori[sz]ed|invalid api key|authenticat", Failure, "it is not logged in"),
    (r"auth method|authorization is required|api key not valid", Failure, "it is not logged in"),
    (
        r"prompt is too long|context (?:window|length)|input token count",
        TooLong,
        "the prompt is too long; lower extract.batch_tokens",
    ),
    (
        r"issue with the selected model|model_not_found|unknown model|model\b.{0,80}(?:does not exist|not supported)",
        Failure,
        "it does not know the model; check extract.model",
    ),
    (r"\b(?:429|50[0234]|529)\b|rate.?limit|overloaded", Transient, "its service is busy"),
    (r"connection|disconnected|timed out", Transient, "it could not reach its service"),
)


def without_mentions(prompt: str) -> str:
    """Claude Code and Gemini attach any file named as @path, tools or not. In JSON the escape reads the same."""
    return prompt.replace("@", "\\u0040")


class Command(Backend):
    capped = False

    def __init__(self, settings: Extract) -> None:
        program, *arguments = self.command_line(settings)
        found = shutil.which(os.path.expanduser(program))
        if not found:
            setting = "extract.command" if settings.backend == "command" else "extract.backend"
            raise MindError(f"{setting}: {program} is not a program on PATH")
        self._name = os.path.basename(program)
        self._command = [os.path.abspath(found), *arguments]
        self._seconds = settings.timeout_seconds

    def command_line(self, settings: Extract) -> list[str]:
        return list(settings.command)

    def complete(self, prompt: str, max_tokens: int, stop: Event) -> Reply:
        finished = run_child(self._command, prompt, {}, self._seconds, stop)
        if finished.status:
            raise self._failure(finished, prompt)
        return Reply(finished.output)

    def _failure(self, finished: Finished, prompt: str) -> Failure:
        echoed = set(prompt.split("\n"))
        said = "\n".join(line for line in f"{finished.errors}\n{finished.output}".split("\n") if line not in echoed)
        failed = f"{self._name} failed" + (f" with status {finished.status}" if finished.status else "")
        for pattern, kind, cause in _CAUSES:
            if re.search(pattern, said, re.I):
                return kind(f"{failed}: {cause}")
        return Failure(f"{failed}; run it by hand to see why")


class Codex(Command):
    def command_line(self, settings: Extract) -> list[str]:
        # Settings rather than --disable, which refuses a feature that this version does not have.
        features = (
            *("shell_tool", "unified_exec", "view_image", "browser_use", "computer_use"),
            *("apps", "plugins", "hooks", "multi_agent", "memories"),
            *("multi_agent_v2", "goals", "sleep_tool", "image_generation", "tool_suggest"),
        )
        overrides = [
            *(f"features.{name}=false" for name in features),
            *('web_search="disabled"', "skills.include_instructions=false", "agents.enabled=false"),
            *("include_permissions_instructions=false", "include_environment_context=false"),
            f'instructions="{SYSTEM_PROMPT}"',
        ]
        return [
            *("codex", "exec", "--ephemeral", "--ignore-user-config", "--skip-git-repo-check"),
            *("--sandbox", "read-only", "--color", "never", "--json"),
            *(word for override in overrides for word in ("-c", override)),
            *(("--model", settings.model) if settings.model else ()),
            "-",
        ]

    def complete(self, prompt: str, max_tokens: int, stop: Event) -> Reply:
        finished = run_child(self._command, prompt, {}, self._seconds, stop)
        # The last of each type. A finished item goes by its own.
        last: dict[str, dict[str, Any]] = {}
        for event in _objects(finished.output.split("\n")):
            fields = event["item"] if isinstance(event.get("item"), dict) else event
            last[str(fields.get("type"))] = fields
        if finished.status or "turn.failed" in last:
            raise self._failure(finished._replace(output=str(last.get("turn.failed") or last.get("error"))), prompt)
        if not isinstance(text := last.get("agent_message", {}).get("text"), str):
            raise BadReply("codex printed no message")
        return Reply(text, total_tokens(last.get("turn.completed", {}).get("usage"), "input_tokens", "output_tokens"))


class Claude(Command):
    def command_line(self, settings: Extract) -> list[str]:
        return [
            *("claude", "-p", "--output-format", "json", "--tools", "", "--strict-mcp-config"),
            *("--no-session-persistence", "--disable-slash-commands", "--settings", '{"disableAllHooks":true}'),
            *("--system-prompt", SYSTEM_PROMPT),
            *(("--model", settings.model) if settings.model else ()),
        ]

    def complete(self, prompt: str, max_tokens: int, stop: Event) -> Reply:
        prompt = without_mentions(prompt)
        env = {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}
        # Left alone, it tries a refused key for minutes. One more try lets it renew a login.
        env["CLAUDE_CODE_MAX_RETRIES"] = "1"
        finished = run_child(self._command, prompt, env, self._seconds, stop)
        result = _result(finished.output)
        if finished.status or result.get("is_error"):
            raise self._failure(finished._replace(output=str(result.get("result", finished.output))), prompt)
        if not isinstance(result.get("result"), str):
            raise BadReply("claude printed no result")
        used = total_tokens(result.get("usage"), *ANTHROPIC_USAGE)
        return Reply(result["result"], used, result.get("stop_reason") == "max_tokens")


def _result(output: str) -> dict[str, Any]:
    printed = _objects((output, *reversed(output.split("\n"))))
    return next((each for each in printed if each.get("type") == "result"), {})


def _objects(texts: Iterable[str]) -> Iterator[dict[str, Any]]:
    for text in texts:
        try:
            printed = json.loads(text)
        except (ValueError, RecursionError):
            continue
        # With `verbose` in the user's settings Claude Code prints every message, the result last.
        last = printed[-1] if isinstance(printed, list) and printed else printed
        if isinstance(last, dict):
            yield last
