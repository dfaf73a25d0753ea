"""Why a trigger is not to be trusted: it names what its line does not, or the history speaks against it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

import polars as pl

from mind_dag.hosts import EDIT_TOOLS
from mind_dag.stages.extract.habits.stage import roots_of
from mind_dag.stages.memory.lines import Trigger
from mind_dag.stages.memory.triggers.matching import CHECK, COMMAND, EDIT, GLOB, TRAP, Attempt, first_word, is_run
from mind_dag.stages.memory.triggers.shell import commands_of, program_of
from mind_dag.stages.memory.triggers.wording import Wording, acts_in, is_negative, watch
from mind_dag.store.rows import Watch

# In this many conversations it was done and went well, and the owner did not say the line again.
_CONTENT = {TRAP: 2, GLOB: 2}
_USUALLY_CONTENT = 3
_RECENT_CALLS = 5000


def proposed(trigger: Trigger, wording: Wording, *, trap: bool) -> Iterator[tuple[Watch, str | None]]:
    """What a model proposed, each with the reason to refuse it."""
    found = [watch(TRAP if trap else COMMAND, command.strip()) for command in trigger.commands]
    found += [watch(EDIT, path.strip()) for path in trigger.paths]
    found += [watch(CHECK, trigger.run.strip(), before=sorted(set(trigger.before)))]
    for each in (wording.narrowed(each) for each in found if each["pattern"]):
        if each["kind"] == CHECK:
            each["before"] = [act for act in each["before"] if act in acts_in(wording.text)]
        yield each, _against_words(each, wording)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _against_words(found: Watch, wording: Wording) -> str | None:
    # "Never force push" names `git push --force`.
    named = _words(found["pattern"]) - {"git"} or _words(found["pattern"])
    if not named or not named <= _words(wording.text):
        return "it names what the line does not"
    if wording.conditional:
        return "the line has a condition that a hook cannot check"
    if found["kind"] == CHECK:
        return None if found["before"] else "the line does not say before what"
    if not is_negative(wording.text):
        return "the line rules nothing out"
    if found["kind"] == EDIT:
        return None
    if found["pattern"] in wording.wanted:
        return "the line asks for it"
    # `git push` for "never force push" would stop much that the line allows.
    for said in (each for each in wording.rules() if each["kind"] == COMMAND):
        wider = said["pattern"] != found["pattern"] or said["branch"] or said["folder"] != found["folder"]
        if wider and any(is_run(found["pattern"], command) for command in commands_of(said["pattern"])):
            return "it is wider than the line"
    return None


class History:
    """A project's latest tool calls, parsed only when some trigger asks."""

    def __init__(self, project: str, actions: pl.DataFrame) -> None:
        self._project, self._actions = project, actions.sort("ts", "position", "action_id").tail(_RECENT_CALLS)
        self._roots = roots_of(project, actions)
        self._parsed: dict[str, Attempt] = {}

    def programs(self) -> set[str]:
        """Those that lines begin with and that took an option, which tells them from stray words."""
        first = self._actions["command"].str.extract(r"^([\w./-]+) (?:\S+ )?--?\w").drop_nulls().unique()
        return {program_of(word) for word in first} - {"echo", "test", "time", "file", "open", "sleep", "set", "which"}

    def against(self, found: Watch, since: datetime) -> str | None:
        calls = self._actions.filter(pl.col("ts") >= since, pl.col("outcome").is_in(["ok", "failed"]))
        edits = pl.col("tool").is_in(EDIT_TOOLS) & pl.col("file").is_not_null()
        if found["kind"] != CHECK:
            calls = calls.filter(pl.coalesce("command", "file").str.contains(first_word(found), literal=True))
        states: dict[str, str] = defaultdict(str)
        went_well, failed = set[str](), set[str]()
        for call in calls.filter(edits | pl.col("command").is_not_null()).iter_rows(named=True):
            if (attempt := self._parsed.get(call["action_id"])) is None:
                edited = [] if call["command"] else [call["file"]]
                attempt = Attempt(call["command"], edited, call["cwd"] or self._project, self._roots.relative)
                self._parsed[call["action_id"]] = attempt
            if found["kind"] == CHECK:
                skipped, states[call["thread_id"]] = attempt.skips(found, states[call["thread_id"]])
                broken = skipped and states[call["thread_id"]] == "due"
            else:
                broken = bool(attempt.breaks(found))
            if broken:
                (failed if call["failed"] else went_well).add(call["thread_id"])
        content = len(went_well - failed)
        if content < _CONTENT.get(found["kind"], _USUALLY_CONTENT) or content <= len(failed):
            return None
        return f"it has since been done without complaint in {content} conversations"
