"""`mind triggers`: what stops an agent before a command or an edit."""

import click

from mind_dag.cli.common import all_option, current_project, json_option, new_run, refresh, shown_columns
from mind_dag.core.errors import MindError


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--set",
    "mode",
    type=click.Choice(["once", "strict", "off"]),
    help="Stop once, every time, or never. Without an ID: every trigger in every project, future ones too.",
)
@all_option
@json_option
def triggers(ids: tuple[str, ...], mode: str | None, everywhere: bool, as_json: bool) -> None:
    """List the commands and edits at which memories stop an agent; make one strict, or turn one or all off."""
    import polars as pl

    from mind_dag.cli.terminal import print_json, say
    from mind_dag.settings.verdicts import add_verdicts, new_verdict
    from mind_dag.stages.memory.review import in_scope, is_observation, require_memory, verdict_on
    from mind_dag.stages.memory.triggers.describing import described
    from mind_dag.store.rows import TriggerRow, rows_of

    run = new_run()
    memories, snapshot = [require_memory(run, shown_id) for shown_id in ids], run.store.snapshot()
    if mode:
        if mode == "strict" and not ids:
            raise MindError("give the id of each memory to make strict; see `mind triggers`")
        for memory in memories:
            if memory["memory_id"] not in snapshot.read("triggers")["memory_id"]:
                raise MindError(f"{memory['memory_id']} has no trigger; see `mind triggers`")
            if mode == "strict" and is_observation(memory):
                raise MindError(f"{memory['memory_id']} is only an observation. Accept it in `mind review` first.")
        chosen = [verdict_on(snapshot, memory, "trigger", target=mode) for memory in memories]
        add_verdicts(run.home, chosen or [new_verdict("trigger", target=mode)])
        snapshot = refresh().store.snapshot()
    named = pl.col("memory_id").is_in([memory["memory_id"] for memory in memories])
    found = snapshot.read("triggers", where=named if ids else in_scope(current_project(run, everywhere)))
    found = found.join(snapshot.read("memories", columns=["memory_id", "text"]), on="memory_id")
    found = found.sort("project", "memory_id", "kind", "pattern")
    if as_json:
        print_json([shown_columns(row) for row in found.to_dicts()])
        return
    for (identity, text), own in found.group_by("memory_id", "text", maintain_order=True):
        say("\n    ".join([f"{identity}  {text}", *map(described, rows_of(own, TriggerRow))]))
    if not found.height:
        say('No memory has a trigger. A rule such as `mind remember "Use pnpm, not npm"` gets one.')


COMMANDS = (triggers,)
