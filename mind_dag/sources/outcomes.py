"""How a shell command went, judged from its output. Only a failure's telling lines are kept of that."""

import re
from typing import TYPE_CHECKING, NamedTuple

from mind_dag.sources.error_lines import plain, shows_failure, telling_lines

if TYPE_CHECKING:  # a hook imports this module
    from mind_dag.sources.items import Result

# Only the start is looked at: a missing program says so at once, and later lines may be quoting something.
OUTPUT_HEAD = 400

_MISSING = re.compile(
    r"command not found|: not found\b|is not recognized as|[Mm]issing script|No rule to make target"
    r"|unrecognized (?:sub)?command|[Uu]nknown command|no such (?:sub)?command|no task \S+ found|No module named"
    r"|Command \\?\"[^\"]+\" not found|Script not found|No version is set for command|does not contain recipe"
    r"|externally-managed-environment|Failed to spawn|^Exit code 127"
)
_QUOTED = re.compile(r"""<<-?\s*['"]?(\w+)['"]?.*?(?:\n\1\b|\Z)|"(?:[^"\\]|\\.)*"|'[^']*'|\\\n""", re.DOTALL)
_GOES_ON = re.compile(r"[|;\n]\s*\S")
# What these print is a file, a log or a page, and an error in that is not theirs.
_SHOWS_TEXT = re.compile(
    r"(?:^|&&|\|\||[;\n(]|\b(?:do|then|xargs|-exec)\s)\s*(?:\w+=\S*\s+)*(?:sudo |\S*/)?"
    r"(?:cat|bat|[ef]?grep|rg|ag|head|tail|less|sed|awk|jq|nl|diff|find|strings|curl|journalctl|dmesg|Get-Content"
    r"|git(?: -C \S+| --\S+)* (?:diff|log|show|grep|blame)|gh (?:api|\w+ (?:view|diff|list))"
    r"|(?:[\w.-]+ ){1,3}(?:logs?|logcat|capture-pane))(?:\s|$)"
)
_SHELL_COMPLAINS = re.compile(r"\s*(?:\(eval\)|(?:/\S*/)?(?:ba|z|da)?sh):(?: line)? ?\d*:? \S")


class Ending(NamedTuple):
    outcome: "Result | None"
    error: str | None = None


def runs_a_program(command: str) -> bool:
    """Whether an error in its output would be its own."""
    return not _SHOWS_TEXT.search(_QUOTED.sub("''", command))


def hides_status(command: str | None) -> bool:
    """Whether it may fail and yet exit with 0, as `make | tail` and `make || true` do."""
    return bool(command and _GOES_ON.search(command) and _GOES_ON.search(_QUOTED.sub("''", command))) and (
        runs_a_program(command or "")
    )


def shell_ending(output: str, *, failed: bool, hidden: bool = False) -> Ending:
    """With `hidden`, the exit code says nothing, and the output decides."""
    if not (failed or hidden) and _SHELL_COMPLAINS.match(output):
        # The shell's complaint in the very first words counts whatever was run. The rest may be a file's text.
        failed, output = True, output.lstrip().partition("\n")[0]
    if not (failed or hidden):
        return Ending("ok")
    output = plain(output)
    missing = _MISSING.search(output, 0, OUTPUT_HEAD if failed else 80)
    if not (failed or missing or shows_failure(output)):
        return Ending("ok")
    return Ending("missing" if missing else "failed", telling_lines(output))
