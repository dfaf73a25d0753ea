"""The handovers that a project's page holds, worded ahead of time for the opening hook to choose from."""

from datetime import timedelta

from mind_dag.stages.render.handover import wording
from mind_dag.stages.render.hook_pages.pages import Offer
from mind_dag.store.rows import HandoverRow

# These bound the time that a hook takes.
_MAX_PLACES, _MAX_CONVERSATIONS = 40, 15
_STILL_CURRENT = timedelta(days=3)


def offers(handovers: list[HandoverRow]) -> list[Offer]:
    """The latest first."""
    latest = sorted(handovers, key=lambda work: (work["ended_at"], work["thread_id"]), reverse=True)
    places: dict[object, list[HandoverRow]] = {}
    for work in latest:
        if work["state"] != "passing":
            places.setdefault(work["branch"] or (work["folder"],), []).append(work)
    leading = {id(works[0]): works for works in list(places.values())[:_MAX_PLACES]}
    found = []
    for number, work in enumerate(latest):
        works, recent = leading.get(id(work)), number < _MAX_CONVERSATIONS
        if works or recent:
            found.append(
                Offer(
                    thread=work["thread_id"],
                    branch=work["branch"],
                    folder=work["folder"],
                    ended=work["ended_at"].timestamp(),
                    state=work["state"],
                    lines=[*wording.handover(work), *_left_earlier(works)] if works else [],
                    own=wording.handover(work, own=True),
                    pointer=wording.pointer(work),
                    merged=wording.merged(work),
                )
            )
    return found


def _left_earlier(works: list[HandoverRow]) -> list[str]:
    """A small errand must not hide the task list before it, unless it went on with the same files."""
    last = works[0]
    if len(works) < 2 or last["state"] == "merged" or last["tasks_left"] or last["tasks_done"]:
        return []
    before = works[1]
    same_files = set((last["files"] or "").splitlines()) & set((before["files"] or "").splitlines())
    current = last["ended_at"] - before["ended_at"] < _STILL_CURRENT
    return [wording.unfinished(before)] if before["tasks_left"] and current and not same_files else []
