"""The part of `mind status` that says whether memory works."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

from mind_dag.agents.interventions import FAILURE, STOP, TOUCH, interventions_since
from mind_dag.core.plurals import counted
from mind_dag.pipeline.effect import PERIOD, WEEKS, advice, known_repeats, often_broken
from mind_dag.stages.run import Run

_OCCASIONS = {STOP: "before a command or edit", FAILURE: "after a failure", TOUCH: "with a line for a file"}


def effect_lines(run: Run, project: str | None) -> Iterator[str]:
    snapshot, now = run.store.snapshot(), datetime.now(UTC)
    repeats, earlier = (known_repeats(snapshot, project, until) for until in (now, now - PERIOD))
    paths = [project, *(old for old, new in run.registry.aliases.items() if new == project)] if project else None
    logged = interventions_since(run.home, (now - PERIOD).timestamp(), paths)
    by_event = {event: Counter(each.memory_id for each in logged if each.event == event) for event in _OCCASIONS}

    yield f"The last {WEEKS} weeks"
    active = f" ({repeats['active'].sum()} while it was active)" if repeats.height else ""
    before = f"{earlier.height} in the {WEEKS} weeks before"
    yield f"  You repeated a known line {counted(repeats.height, 'time')}{active}; {before}."
    occasions = ", ".join(f"{ids.total()} {_OCCASIONS[event]}" for event, ids in by_event.items() if ids)
    yield f"  Hooks stepped in {counted(len(logged), 'time')}" + (f": {occasions}." if occasions else ".")
    if broken := often_broken(snapshot, project, repeats, by_event[STOP], by_event[FAILURE]):
        yield "\nOften broken"
    for line in broken:
        counts = zip(("said again", "stopped a call", "failed"), line[1:], strict=True)
        how = ", ".join(f"{what} {counted(times, 'time')}" for what, times in counts if times)
        yield f"  {line.memory['memory_id']}  {line.memory['text']}  [{how}]\n    {advice(line)}"
