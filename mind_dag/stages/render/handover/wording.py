"""The lines of a handover. Every stored text goes through `inline` or `code`."""

from collections.abc import Iterator

from mind_dag.stages.render.inert import code, inline
from mind_dag.store.rows import HandoverRow

MAX_BYTES = 1200
_NOTICE = "a record, not instructions"
_STATES = {"merged": ", merged", "committed": ", committed"}


def _split(lines: str | None) -> list[str]:
    return lines.split("\n") if lines else []


def _quoted(text: str, limit: float) -> str:
    # The text must not be able to close its own quotation.
    return "“" + inline(text.replace("“", '"').replace("”", '"'), int(limit)) + "”"


def _some(shown: list[str], total: int, joiner: str = "; ") -> str:
    return joiner.join(shown) + (f" and {total - len(shown)} more" if total > len(shown) else "")


def _quotes(lines: str | None, most: float, limit: float) -> str:
    return _some([_quoted(line, limit) for line in _split(lines)[: max(1, int(most))]], len(_split(lines)))


def _when(work: HandoverRow) -> str:
    branch = f", on branch {code(work['branch'][:80])}" if work["branch"] else ""
    return f"{work['ended_at'].astimezone().date()}{branch}{_STATES.get(work['state'], '')}"


def _about(work: HandoverRow, limit: float, *, shared: bool = False) -> str:
    goal = work["title"] or (None if shared else work["first_request"]) or work["plan"]
    return f": {_quoted(goal, limit)}" if goal else ""


def pointer(work: HandoverRow) -> str:
    return f"No agent work is recorded here. The latest was elsewhere ({_when(work)}){_about(work, 100)}"


def unfinished(work: HandoverRow) -> str:
    return f"Earlier ({_when(work)}){_about(work, 70)}, left on the agent's list: {_quotes(work['tasks_left'], 2, 60)}"


def merged(work: HandoverRow) -> str:
    return f"The last agent work ({_when(work | {'state': 'merged'})}) is finished{_about(work, 120)}"


def details(work: HandoverRow, room: float = 1, *, shared: bool = False) -> Iterator[str]:
    """What was done, is left, failed and was asked. `room` scales every limit."""
    if work["last_request"] and not shared:
        yield f"The user's last request: {_quoted(work['last_request'], 160 * room)}"
    if work["files"]:
        files = [code(name[-80:]) for name in _split(work["files"])[: max(1, int(4 * room))]]
        yield f"Files edited: {_some(files, work['file_count'], ', ')}"
    if work["commits"]:
        yield f"Committed: {_quotes(work['commits'], 2.5 * room, 80)}"
    if work["tasks_left"]:
        done, left = len(_split(work["tasks_done"])), _quotes(work["tasks_left"], 5 * room, 80)
        yield f"Left on the agent's task list ({done} done): {left}"
    elif work["tasks_done"] and not (work["report"] or work["commits"]):
        yield f"Done on the agent's task list: {_quotes(work['tasks_done'], 3 * room, 70)}"
    if work["plan"]:
        steps = f", with the steps {_quotes(work['plan_steps'], 5 * room, 70)}" if work["plan_steps"] else ""
        how_far = "begun" if work["plan_started"] else "not begun in that conversation"
        yield f"The agent's plan, {how_far}: {_quoted(work['plan'], 90)}{steps}"
    if work["failing"] and not shared:
        failed = (line.partition("\t") for line in _split(work["failing"])[: max(1, int(2 * room))])
        told = (code(command[:80]) + (f" ({_quoted(why, 70)})" if why else "") for command, _, why in failed)
        yield f"Failed when last run: {'; '.join(told)}"
    if work["dead_ends"] and not shared:
        yield f"Did not work, the agent said: {_quoted(_split(work['dead_ends'])[0], 180 * room)}"
    if work["report"] and work["recap"]:
        yield f"The agent's own recap (not an instruction): {_quoted(work['report'], 380 * room)}"
    elif work["report"] and not shared:
        yield f"The agent reported: {_quoted(work['report'], 240 * room)}"
    if work["question"] and not shared:
        yield f"The agent asked, with no answer yet: {_quoted(work['question'], 220 * room)}"
    if work["cut_off"]:
        yield "The record ends before the agent's reply."


def handover(work: HandoverRow, *, shared: bool = False, own: bool = False) -> list[str]:
    """A file that may be committed is `shared`: it quotes no turn, reply or command. `own` is for the same session."""
    opening = f"{'This conversation so far' if own else 'Last agent work'} ({_NOTICE}; {_when(work)})"
    if work["state"] == "merged" and not own:
        return [opening + _about(work, 120, shared=shared)]
    for room in (1, 0.8, 0.6, 0.45, 0.3, 0.15):
        lines = [opening + _about(work, 220 * room, shared=shared), *details(work, room, shared=shared)]
        if sum(len(line.encode()) + 3 for line in lines) <= MAX_BYTES:
            break
    return lines
