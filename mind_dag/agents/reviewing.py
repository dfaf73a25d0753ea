"""What an agent may change. It can suggest; only an answer that its client got from the user decides."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from mind_dag.agents.answers import Answers, within_budget
from mind_dag.agents.dialogs import dialogs
from mind_dag.agents.sending import send
from mind_dag.core.errors import MindError
from mind_dag.core.repositories import name_of
from mind_dag.settings import outbox
from mind_dag.settings.verdicts import Verdict, new_verdict
from mind_dag.sources.channels import PERSONAL
from mind_dag.stages.extract.grounding import facet_id
from mind_dag.stages.memory.review import (
    evidence_for,
    find_memory,
    keeping_both,
    list_memories,
    require_memory,
    review_queue,
    verdict_on,
)
from mind_dag.stages.render.inert import inline
from mind_dag.stages.run import Run
from mind_dag.store.rows import ConflictRow, MemoryRow

# The `via` of what the agent did by itself, and of what the user answered in the client's own dialog.
BY_AGENT, BY_USER = "mcp", "mcp-elicitation"
_INDEXING_SECONDS = 12


class Question(NamedTuple):
    memory: MemoryRow
    # The wording that the user is shown, and that is stored if they accept.
    text: str
    rival: ConflictRow | None
    # Shown one after another, and the last one asks. None at all if it would take too many.
    dialogs: list[str]


def _run(answers: Answers) -> Run:
    return Run(answers.home, embed=False, consult=False)


def _verdicts(run: Run) -> list[Verdict]:
    return [*run.verdicts, *(verdict for verdicts in outbox.waiting(run.home).values() for verdict in verdicts)]


def suggest(answers: Answers, text: str, named: str | None) -> str:
    run, project = _run(answers), answers.project(named)
    if project is None and not named:
        raise MindError('this is not a registered project: name one, or give project="all" for the user themselves')
    verdict = new_verdict("suggest", text, project=project, via=BY_AGENT)
    hidden = answers.hidden()
    for memory in list_memories(run.store.snapshot(), project):
        same = memory["text"].casefold() == verdict.text.casefold() and memory["project"] in (project, None)
        if same and memory["memory_id"] not in hidden:
            return f"Not added: that is memory {memory['memory_id']}, which is {memory['status']}."
    repeats = (v for v in _verdicts(run) if (v.action, v.text, v.project) == ("suggest", verdict.text, project))
    if not (earlier := next((v for v in repeats if not v.quotes), None)):
        send(run.home, [verdict])
    return (
        f"Saved as candidate {_id_of(earlier or verdict)} for {name_of(project) if project else 'the user'}, "
        "marked as yours. It takes effect once the user accepts it, through `review` or `mind review`."
    )


def _said(answers: Answers, memory: MemoryRow, owner: str) -> Iterator[str]:
    """`owner` is what to call the user: these lines go to the agent, or to the user themselves."""
    for said in evidence_for(answers.store.snapshot(), memory["memory_id"])[-2:]:
        if answers.personal or said.event["source"] not in PERSONAL:
            is_cut, excerpt = said.excerpt()
            who = f"{owner} said" if said.event["role"] == "user" else "An agent wrote"
            yield f"{who} on {said.event['ts'].astimezone():%Y-%m-%d}: “{'…' * is_cut}{inline(excerpt, 400)}”"


def _rivalry(rival: ConflictRow) -> str:
    return f"It may {'contradict' if rival['relation'] == 'conflict' else 'repeat'}: {inline(rival['older'], 300)}"


def queue(answers: Answers, named: str | None, limit: int) -> str:
    run, hidden = _run(answers), answers.hidden()
    # What was decided a moment ago may not have been indexed yet.
    decided = {v.memory_id: v.at for v in _verdicts(run) if v.action in ("accept", "edit", "forget")}
    waiting = [
        item
        for item in review_queue(run.store.snapshot(), answers.project(named))
        if item.memory["memory_id"] not in hidden
        and not ((at := decided.get(item.memory["memory_id"])) and at > item.memory["changed_at"])
    ]
    if not waiting:
        return "Nothing awaits review."
    entries = []
    for item in waiting[:limit]:
        memory = item.memory
        where = inline(name_of(memory["project"]), 60) if memory["project"] else "about the user"
        details = [*_said(answers, memory, "The user"), *([_rivalry(item.rival)] if item.rival else [])]
        head = f"[{memory['memory_id']}] {where}" + (f" ({memory['note']})" if memory["note"] else "")
        entries.append("\n  ".join([f"{head}: {inline(memory['text'], 1000)}", *details]))
    return within_budget([f"Awaiting review: {len(waiting)}, best first. None is in force yet.", *entries], "ask again")


def _id_of(suggestion: Verdict) -> str:
    return facet_id(suggestion.said[0].event_id, suggestion.text)


def _once_indexed(run: Run, shown_id: str) -> MemoryRow:
    """`review` often follows `remember` at once, before the candidate is in the tables."""
    deadline = time.monotonic() + _INDEXING_SECONDS
    if any(v.action == "suggest" and not v.quotes and _id_of(v) == shown_id for v in _verdicts(run)):
        while not find_memory(run, shown_id):
            if time.monotonic() > deadline:
                raise MindError("this candidate is saved, but the store is busy; try again in a minute")
            time.sleep(0.25)
    return require_memory(run, shown_id)


def question(answers: Answers, shown_id: str, wording: str | None) -> Question:
    run = _run(answers)
    memory = _once_indexed(run, shown_id.strip())
    if memory["memory_id"] in answers.hidden():
        raise MindError("this memory comes from mail or messages; the user can review it with `mind review`")
    if memory["status"] not in ("active", "candidate"):
        raise MindError(f"this memory is {memory['status']}; the user can look at it with `mind why`")
    text = new_verdict("suggest", wording).text if wording else memory["text"]
    waiting = review_queue(run.store.snapshot(), memory["project"])
    rival = next((item.rival for item in waiting if item.memory["memory_id"] == memory["memory_id"]), None)
    where = f"for {name_of(memory['project'])}" if memory["project"] else "about you"
    reworded = text != memory["text"]
    what = "the agent's rewording" if reworded else "this"
    needed = [
        f"{'Keep remembering' if memory['status'] == 'active' else 'Remember'} {what} {where}?",
        f"“{inline(text, 3000)}”",
        *([_rivalry(rival)] if rival else []),
    ]
    background = [
        *([f"It was: “{inline(memory['text'], 400)}”"] if reworded else []),
        *([f"({memory['note']})"] if memory["note"] else []),
        *_said(answers, memory, "You"),
    ]
    return Question(memory, text, rival, dialogs(needed, background))


def record(answers: Answers, asked: Question, decision: str | None) -> str:
    """`decision` is the user's, or None when they were not asked."""
    run, memory = _run(answers), asked.memory
    snapshot, identity, reworded = run.store.snapshot(), memory["memory_id"], asked.text != memory["text"]
    if decision is None:
        candidate = memory["status"] == "candidate"
        if reworded and candidate:
            send(run.home, [verdict_on(snapshot, memory, "suggest", asked.text, via=BY_AGENT)])
        accept = f"`mind review --accept {identity}`" if candidate else f"`mind review --edit {identity} TEXT`"
        return (
            f"{'It is too long for a dialog. ' * (not asked.dialogs)}"
            f"{'Your wording is saved as a suggestion. ' * (reworded and candidate)}The user was not asked, so "
            f"nothing is decided. They can decide in a terminal, with {accept} or `mind forget {identity}`."
        )
    if decision == "skip":
        return "The user did not decide. Nothing changed."
    if decision == "reject":
        send(run.home, [verdict_on(snapshot, memory, "forget", via=BY_USER)])
        return "The user rejected it. It is forgotten."
    verdicts = [verdict_on(snapshot, memory, "edit" if reworded else "accept", asked.text, via=BY_USER)]
    if asked.rival and decision == "replace":
        verdicts.append(verdict_on(snapshot, require_memory(run, asked.rival["older_id"]), "forget", via=BY_USER))
    elif asked.rival:
        verdicts.append(keeping_both(asked.rival, asked.text, BY_USER))
    send(run.home, verdicts)
    return f"The user accepted it{' in place of the older one' * (decision == 'replace')}: {inline(asked.text, 1000)}"
