"""An agent's turn: its prose, and the tool calls rendered amid it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from mind_dag.core import markdown
from mind_dag.sources.answers import Answer, answer_of
from mind_dag.sources.claude_code.shapes import Block
from mind_dag.sources.claude_code.tools import ending_of, is_refusal, rejection_reason
from mind_dag.sources.error_lines import hints_at_failure
from mind_dag.sources.outcomes import Ending, hides_status, runs_a_program, shell_ending
from mind_dag.sources.specstory.layout import element_end, fence_end
from mind_dag.sources.thread import command_of, object_of, path_of_uri

_TOOL = re.compile(r'data-tool-name="([^"]+)"|Tool use: \*\*([^*]+)\*\*|(Edit|Read) file: ')
_SHELL_TOOL = re.compile(r"bash|shell|terminal|exec_command|^execute$", re.IGNORECASE)
_INLINE_COMMAND = re.compile(r"^`([^`].*)`$", re.MULTILINE)
_FILE = re.compile(r"(?:Edit|Read) file: `?([^`<\n]+)|^ `([^`\n]+)`$|\]\((file://[^)#\s]+)", re.MULTILINE)
_WRITTEN = re.compile(r"The file (.+?) has been updated|File created successfully at: (.+?)(?: \(|$)")
_FAILED = re.compile(
    r"(?:Error: )?Exit code:? [1-9]|<tool_use_error>|Error: |The user doesn't want|Permission (?:for|to) "
)
_QUESTION = re.compile(r"^\*\*(?!Answer)(.+?)\*\*(?: _\(.*\)_)?\s*\n\s*Options:\n((?:- .*\n)+)", re.MULTILINE)
_OPTION = re.compile(r"^- \*\*(.+?)\*\*(?: - (.*))?", re.MULTILINE)
_ANSWER = re.compile(r"^\*\*Answer:\*\* (.*?)\s*(?:\" selected preview:|</details>|\Z)", re.MULTILINE | re.DOTALL)


class Call(NamedTuple):
    tool: str
    given: dict[str, Any]
    output: str | None
    answers: tuple[Answer, ...] = ()

    @property
    def expands_as_user(self) -> bool:
        return self.tool in ("Skill", "SlashCommand") and not _FAILED.match(self.output or "")

    def _as_claudes(self) -> Block:
        output = self.output or ""
        return Block(is_error=bool(_FAILED.match(output)), content=msgspec.Raw(msgspec.json.encode(output)))

    def ending(self, *, from_claude: bool) -> Ending | None:
        """Only Claude Code's output always says when a command failed. Of the others, a clean output is a success."""
        command = command_of(self.given)
        if isinstance(code := object_of(self.given.get("terminalCommandState")).get("exitCode"), int):
            printed = str(object_of(self.given.get("terminalCommandOutput")).get("text") or "")
            return shell_ending(printed, failed=code != 0, hidden=hides_status(command))
        if self.output is None:
            return None
        if from_claude:
            return ending_of(self._as_claudes(), hidden=hides_status(command))
        runs = bool(command and runs_a_program(command))
        ending = ending_of(self._as_claudes(), hidden=runs)
        unsure = ending.outcome == "ok" and (not command or hints_at_failure(self.output))
        return None if unsure else ending

    def is_refused(self) -> bool:
        return is_refusal(self._as_claudes())

    def reason_for_rejection(self) -> str:
        return rejection_reason(self._as_claudes())


def pieces_of(lines: list[str]) -> Iterator[str | Call]:
    """Each tool call, and each line of prose."""
    number = 0
    while number < len(lines):
        line, end = lines[number], element_end(lines, number)
        if end is None and line.startswith(("Tool use: **", "Read file: ")):
            end = _next_rule(lines, number)
        if end is not None:
            if not line.startswith("<think") and (call := _call("\n".join(lines[number : end + 1]))):
                yield call
        else:
            end = fence_end(lines, number) or number
            yield from lines[number : end + 1] if line.strip() != "---" else ()
        number = end + 1


def _next_rule(lines: list[str], number: int) -> int:
    while number < len(lines) and lines[number].strip() != "---":
        number = (element_end(lines, number) or fence_end(lines, number) or number) + 1
    return number


def _call(text: str) -> Call | None:
    if not (named := _TOOL.search(text, 0, 300)):
        return None
    tool = named[1] or named[2] or named[3]
    fences = [(fence.language, fence.code.strip()) for fence in markdown.fences(text) if fence.closed]
    before = text.partition("\n```")[0]
    given = object_of(fences[0][1]) if fences and fences[0][0] == "json" else {}
    if _SHELL_TOOL.search(tool):
        if inline := _INLINE_COMMAND.search(before):
            given = {"command": inline[1]}
        elif fences and fences[0][0] in ("bash", "sh", "shell", "powershell"):
            given = {"command": fences.pop(0)[1]}
    elif (file := _FILE.search(before)) and file[1] != "undefined":
        given = {"path": path_of_uri((file[1] or file[2] or file[3]).strip())}
    output = fences[-1][1] if fences and fences[-1][0] in ("", "text") else None
    if not given and (written := _WRITTEN.match(output or "")):
        given = {"path": written[1] or written[2]}
    return Call(tool, given, output, _answers(text) if tool == "AskUserQuestion" else ())


def _answers(text: str) -> tuple[Answer, ...]:
    """One answer is shown however many questions were asked, so it goes to the question that has it as an option."""
    if not (given := _ANSWER.search(text)):
        return ()
    readings = [
        answer_of(question, dict(_OPTION.findall(options)), given[1]) for question, options in _QUESTION.findall(text)
    ]
    return tuple(sorted(readings, key=lambda answer: not answer.picked)[:1])
