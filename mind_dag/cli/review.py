"""Correcting memory: `mind review`, `remember`, `forget`, `pin`, `undo` and `tag`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from mind_dag.cli.common import all_option, current_project, json_option, new_run, refresh, shown_columns
from mind_dag.core.errors import MindError

if TYPE_CHECKING:
    from mind_dag.settings.verdicts import Action
    from mind_dag.stages.memory.review import Citation, ReviewItem
    from mind_dag.stages.run import Run

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")


def _decide_all(ids: tuple[str, ...], action: Action, said: str, text: str | None = None) -> None:
    from mind_dag.cli.terminal import say
    from mind_dag.stages.memory.review import copies_in_projects, decide, require_memory

    run = new_run()
    for memory in [require_memory(run, shown_id) for shown_id in ids]:
        decide(run, memory, action, text)
        say(f"{said}: {text or memory['text']}")
        for copy in copies_in_projects(run.store.snapshot(), memory) if action == "forget" else ():
            say(f"  {copy['project']} keeps its own: mind forget {copy['memory_id']}")
    refresh()


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--user", "--all", "for_user", is_flag=True, help="About you, for every project, not just this one.")
def remember(words: tuple[str, ...], for_user: bool) -> None:
    """Remember something, in your words."""
    from mind_dag.cli.terminal import say
    from mind_dag.core.repositories import checkout_of, within
    from mind_dag.settings.verdicts import add_verdicts, new_verdict
    from mind_dag.stages.extract.folders import spelt_out
    from mind_dag.stages.memory.review import require_memory

    run = new_run()
    text, project = " ".join(words), current_project(run, for_user)
    if project:
        here = os.getcwd()
        text = spelt_out(text, within(here, project) or within(here, str(checkout_of(here) or here)) or "")
    verdict = new_verdict("remember", text, project=project)
    add_verdicts(run.home, [verdict])
    memory = require_memory(refresh(), verdict.said[0].event_id)
    say(f"Remembered as {memory['memory_id']}, for {memory['project'] or 'you (it stays out of project files)'}.")
    if project and not memory["project"]:
        say("It tells of a person, and a project's file gets committed. For the project, word it without them.")


@click.command()
@_ids
def forget(ids: tuple[str, ...]) -> None:
    """Forget a memory, and any rewording of it that is said later; or a line from notes, comments or commits."""
    from mind_dag.cli.terminal import say
    from mind_dag.settings.verdicts import add_verdicts
    from mind_dag.stages.memory.review import entity_named, forgetting, require_memory

    run = new_run()
    entities = {shown_id: entity for shown_id in ids if (entity := entity_named(run, shown_id))}
    memories = [require_memory(run, shown_id)["memory_id"] for shown_id in ids if shown_id not in entities]
    for entity in entities.values():
        add_verdicts(run.home, [forgetting(entity)])
        say(f"Forgotten: {entity['title']}")
    _decide_all(tuple(memories), "forget", "Forgotten")


@click.command()
@_ids
@click.option("--off", is_flag=True, help="Unpin.")
def pin(ids: tuple[str, ...], off: bool) -> None:
    """Keep a memory first in the block; it never fades."""
    _decide_all(ids, "unpin" if off else "pin", "Unpinned" if off else "Pinned")


@click.command()
@click.argument("shown_id", metavar="[ID]", required=False)
def undo(shown_id: str | None) -> None:
    """Take back your latest verdict, or the latest on one memory."""
    from mind_dag.cli.terminal import say
    from mind_dag.stages.memory.review import undo_last

    verdict = undo_last(new_run(), shown_id)
    say(f"Undid {verdict.action}: {verdict.text}")
    refresh()


@click.command()
@click.argument("thread")
@click.option("--agent", required=True, help="The agent's name, such as reviewer.")
def tag(thread: str, agent: str) -> None:
    """Say which of your agents a conversation was with."""
    from mind_dag.settings.verdicts import add_verdicts, new_verdict

    run = new_run()
    ids = run.store.snapshot().read("threads", columns=["thread_id"])["thread_id"]
    fitting = [thread] if thread in ids else ids.filter(ids.str.starts_with(thread)).to_list()
    if len(fitting) != 1:
        raise MindError(f'{thread} names {len(fitting)} conversations; see `mind sql "from threads"`')
    add_verdicts(run.home, [new_verdict("tag", agent, target=fitting[0])])
    refresh()


@click.command()
@click.option("--accept", multiple=True, metavar="ID", help="Accept without asking. Repeatable.")
@click.option("--reject", multiple=True, metavar="ID", help="Reject without asking. Repeatable.")
@click.option("--edit", type=(str, str), metavar="ID TEXT", help="Accept in these words.")
@all_option
@json_option
def review(
    accept: tuple[str, ...], reject: tuple[str, ...], edit: tuple[str, str] | None, everywhere: bool, as_json: bool
) -> None:
    """Accept, edit or reject candidates and observations, best first."""
    from mind_dag.cli.terminal import print_rows
    from mind_dag.stages.memory.review import review_queue

    if accept:
        _decide_all(accept, "accept", "Accepted")
    if reject:
        _decide_all(reject, "forget", "Rejected")
    if edit:
        _decide_all(edit[:1], "edit", "Accepted", edit[1])
    if not (accept or reject or edit):
        run = new_run()
        queue = review_queue(run.store.snapshot(), current_project(run, everywhere))
        if as_json or not queue:
            rows = [shown_columns(item.memory) | {"rival": item.rival} for item in queue]
            print_rows(rows, as_json=as_json, empty="Nothing awaits review.")
        else:
            try:
                review_interactively(run, queue)
            finally:
                refresh()


def _key() -> str:
    import sys

    from mind_dag.cli.terminal import at_terminal

    if at_terminal():
        return click.getchar().lower()
    line = sys.stdin.readline()
    return line.strip().lower()[:1] if line else "q"


def _new_wording(text: str) -> str:
    import contextlib

    with contextlib.suppress(ImportError):
        import readline

        def offer_text() -> None:
            readline.insert_text(text)
            readline.set_startup_hook(None)

        readline.set_startup_hook(offer_text)
    try:
        return input("  > ").strip()
    except EOFError:
        return ""


def _cited(said: Citation) -> str:
    from mind_dag.stages.timeline.cited import ACTION

    event, (is_cut, excerpt) = said.event, said.excerpt()
    who = {"user": "you", "assistant": "the agent"}.get(event["role"]) or event["author"] or "the agent"
    # A command's first line is the command, and the rest its error.
    excerpt = excerpt.replace("\n", " → ", 1) if event["kind"] == ACTION and not is_cut else excerpt
    more = "…" * (not event["text"].endswith(said.excerpt()[1]))
    return f"{event['ts'].astimezone():%Y-%m-%d}, {who}: “{'…' * is_cut}{' '.join(excerpt.split())}{more}”"


def _show(run: Run, item: ReviewItem, place: str) -> None:
    from pathlib import Path

    from mind_dag.cli.terminal import plain, say, wrapped
    from mind_dag.core.plurals import counted
    from mind_dag.stages.kinds import KINDS, OBSERVED
    from mind_dag.stages.memory.reasons import NoteKind
    from mind_dag.stages.memory.review import evidence_for, is_observation

    memory, rival = item.memory, item.rival
    kind = KINDS[memory["kind"]].label if memory["kind"] in KINDS else "Rule"
    where = f" in {Path(memory['project']).name}" if memory["project"] else " (all projects)"
    how = f"{'observed' if memory['origin'] == OBSERVED else 'said'} in {counted(memory['support'], 'conversation')}"
    note = f"  [{memory['note']}]" if memory["note"] and memory["note_kind"] != NoteKind.OBSERVED else ""
    say(f"\n{place}  {memory['memory_id']}  {kind}{where}, {how}{note}")
    click.secho(wrapped(plain(memory["text"]), "  "), bold=True)
    for said in evidence_for(run.store.snapshot(), memory["memory_id"])[-2:]:
        click.secho(wrapped(plain(_cited(said)), "    "), dim=True)
    if is_observation(memory):
        told = "Agents are told it already, as an observation" if memory["status"] == "active" else "Not yet told"
        say(wrapped(f"{told}. Accepting moves it into the block.", "  "))
    if rival:
        say(f"  It may {'contradict' if rival['relation'] == 'conflict' else 'repeat or change'}: {rival['older']}")
    say(
        "  "
        + ("[a]ccept both  [o]nly this one" if rival else "[a]ccept")
        + "  [e]dit  [r]eject  [s]kip  [u]ndo  [q]uit"
    )


def review_interactively(run: Run, queue: list[ReviewItem]) -> None:
    """Records verdicts. The caller indexes."""
    from mind_dag.cli.terminal import say
    from mind_dag.settings.verdicts import Verdict, add_verdicts, new_verdict
    from mind_dag.stages.memory.review import keeping_both, require_memory, verdict_on

    snapshot, position, done = run.store.snapshot(), 0, list[tuple[int, list[Verdict]]]()
    try:
        while position < len(queue):
            memory, rival = queue[position].memory, queue[position].rival
            _show(run, queue[position], f"{position + 1}/{len(queue)}")
            key, verdicts = _key(), []
            if key in ("q", "\x1b"):
                break
            if key == "u" and done:
                position, undone = done.pop()
                add_verdicts(run.home, [new_verdict("undo", target=verdict.id) for verdict in undone])
            elif key == "e" and (text := _new_wording(memory["text"])):
                verdicts = [verdict_on(snapshot, memory, "edit", text)]
            elif key in ("a", "r") or (key == "o" and rival):
                verdicts = [verdict_on(snapshot, memory, "forget" if key == "r" else "accept")]
                if rival and key == "a":
                    verdicts.append(keeping_both(rival, memory["text"]))
                elif rival and key == "o":
                    verdicts.append(verdict_on(snapshot, require_memory(run, rival["older_id"]), "forget"))
            if verdicts:
                add_verdicts(run.home, verdicts)
                done.append((position, verdicts))
            position += bool(verdicts) or key == "s"
    finally:
        say(f"\nReviewed {len(done)} of {len(queue)}.")


COMMANDS = (review, remember, forget, pin, undo, tag)
