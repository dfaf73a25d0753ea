"""Finding the few lines of a command's output that say what went wrong."""

import re

from mind_dag.core.redact import redact, without_private

_KEPT, _LINE, _LONGEST = 3, 200, 2000
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|</?(?:tool_use_)?error>")
# Every line that the patterns below can match holds one of these, in lower case. They are far quicker to look for.
_HINT = re.compile(
    r"err|fail|fatal|panic|exception|not |no |n't|denied|refused|invalid|unknown|unrecognized|unable|missing|timed"
    r"|rejected|already|usage|conflict|undefined|illegal|requires|must |abort|fault|killed|unexpected|unsupported"
    r"|forbidden|unauthorized|exceeded|✗|✘|✖|×|⨯"
)
# How programs report a fault. Prose and code that only mention one do not look like this.
_REPORT = re.compile(
    r"^\W{0,4}(?:(?i:error|fatal(?: error)?|type error|panic)(?:\[\w+\]| TS\d+)?:|ERROR\b|ERR_[A-Z_]+\b)"
    r"|^npm (?:ERR!|error) "
    r"|^(?:E +|\[|Caused by: |Uncaught )?[\w.]*[a-z](?:Error|Exception)(?: \[\w+\])?: "
    r"|^\S+?[:(]\d+[:,\d)]*:? (?:- )?(?:fatal )?error\b|^e: |^error \S|^CONFLICT \(|^! \[(?:remote )?rejected\]"
    r"|^[\w./()-]+:(?: line)? ?(?:\d+:)? (?:[^\s:]+: )?(?:command not found|No such file or|Permission denied"
    r"|no matches found|[Oo]peration not permitted|(?:illegal|invalid|unrecognized|unknown) (?:option|flag|command))"
    r"|^[\w.-]+: error: |^\S+: No module named"
)
# That something failed, but not why.
_VERDICT = re.compile(
    r"^(?:--- )?FAIL(?:ED|URE)?\b|^\W*BUILD FAILED|^\*\* \w+ FAILED|^make(?:\[\d+\])?: \*\*\*|^\W*ELIFECYCLE"
    r"|^(?:=+ |Tests?:? +|Test (?:Files|Suites):? +)?[1-9]\d* failed\b|^test result: FAILED|^Failed to compile"
    r"|^Found [1-9]\d* errors?\b|^✖ \d+ problems? \([1-9]|^\W*(?:error:? )?Command failed|^\S* ?ERROR task failed"
    r"|^error: (?:could not compile|script \S+ exited|[Rr]ecipe \S+ failed|aborting due|failed to push some)"
    r"|^npm (?:ERR!|error) (?:code|Lifecycle script|command failed)"
)
_CAUSE = re.compile(
    r"\b(?:not found|no such|cannot|can't|could not|couldn't|unable to|failed to|denied|refused|not permitted"
    r"|not allowed|not (?:a|an|installed|recognized|supported|set|running|defined|available|logged)|does not|doesn't"
    r"|no (?:module|matches|rule|space|tests?)|invalid|unknown|unrecognized|unsupported|unexpected|undefined|illegal"
    r"|missing|timed out|already (?:exists|in use)|requires|must be|forbidden|unauthorized|exceeded|rejected"
    r"|segmentation fault)\b",
    re.IGNORECASE,
)
_MENTION = re.compile(r"\b(?:errors?|failed|failure|fatal|aborted|killed|usage:)(?!\w)|^[✗✘✖×⨯]", re.IGNORECASE)
# Stack frames, quoted source, passing tests, warnings, and pointers to a log.
_NOISE = re.compile(
    r"^(?:at |File \"|\d+\s*[|:→]|[|>+✓✔√#?]|//|(?:raise|throw|return|if|except|ok|PASS|hint:|note:)\s)"
    r"|^(?:\[|npm )?(?i:warn)"
    r"|\b(?:0|[Nn]o) (?:errors?|fail)|: warning\b|PASSED|A complete log of|^npm (?:ERR!|error)\s*(?:$|path |at )"
)
_REPORTED, _CAUSED, _JUDGED, _MENTIONED = range(4)


def plain(output: str) -> str:
    return _COLOUR.sub("", output)


def shows_failure(output: str) -> bool:
    return any(rank in (_REPORTED, _JUDGED) for rank, _ in _ranked(output))


def hints_at_failure(output: str) -> bool:
    return bool(_ranked(plain(output)))


def telling_lines(output: str) -> str | None:
    """The most telling first. None when no line says anything of a fault."""
    ranked = sorted(_ranked(without_private(output)), key=lambda pair: pair[0])
    lines = [line for rank, line in ranked if rank < _MENTIONED] or [line for _, line in ranked]
    # Redacted before the cut, which might leave half a secret.
    return "\n".join(" ".join(redact(line).split())[:_LINE] for line in list(dict.fromkeys(lines))[:_KEPT]) or None


def _ranked(output: str) -> list[tuple[int, str]]:
    found = []
    for whole in output.splitlines():
        line = whole.strip()
        start = line[: 2 * _LINE]
        if len(line) > _LONGEST or not _HINT.search(start.lower()) or _NOISE.search(start):
            continue
        if _VERDICT.match(start):
            found.append((_JUDGED, line))
        elif _REPORT.match(start):
            found.append((_REPORTED, line))
        elif _CAUSE.search(start):
            found.append((_CAUSED, line))
        elif _MENTION.search(start):
            found.append((_MENTIONED, line))
    return found
