"""The errors that a project has met, each with what to say when it comes again."""

import polars as pl

from mind_dag.stages.extract.habits import errors
from mind_dag.stages.extract.habits.shell import commands_in, only_looks
from mind_dag.stages.extract.habits.stage import roots_of
from mind_dag.stages.extract.mining.traps import ways_round
from mind_dag.stages.extract.sensitive import may_hold_a_credential
from mind_dag.stages.render.hook_pages.pages import Item, KnownError
from mind_dag.stages.render.inert import in_full

# It bounds the time that a hook takes.
_MOST = 200


def known_errors(
    project: str, actions: pl.DataFrame, evidence: pl.DataFrame, items: list[Item], forgotten: set[str]
) -> list[KnownError]:
    """`items` are the lines that agents are told. Of an error whose gotcha the user rejected, nothing is said."""
    if not actions["failed"].any():
        return []
    gotchas = {i["id"]: i["line"] for i in items if i.get("kind") == "gotcha" and errors.NO_WAY_ROUND not in i["line"]}
    cited = evidence.join(
        actions.filter("failed").drop_nulls(["command", "error"]), left_on="event_id", right_on="action_id"
    )
    known: dict[tuple[str, str], KnownError] = {}
    rejected = set()
    for memory_id, quote, command, error in sorted(cited.select("memory_id", "quote", "command", "error").iter_rows()):
        quoted = [line for line in error.split("\n") if quote in line or line in quote]
        for shape in filter(None, map(errors.shape_of, quoted)):
            if memory_id in forgotten:
                rejected.add(shape)
            elif memory_id in gotchas:
                new = KnownError(
                    shape=shape, programs=[], id=memory_id, line=gotchas[memory_id], failing="", instead=""
                )
                held = known.setdefault((memory_id, shape), new)
                if not errors.is_the_shells(shape):
                    ran = commands_in(command)
                    acting = [each for each in ran if not only_looks(each)] or ran
                    held["programs"] = sorted({*held["programs"], *(each.stem.partition(" ")[0] for each in acting)})
    for shape, remedy, text in ways_round(actions, roots_of(project, actions)):
        if shape not in rejected and not may_hold_a_credential(f"{text} {remedy.failing.text} {remedy.working.text}"):
            line = f"Observed: {in_full(text)}"
            programs = [] if remedy.how == "quoted" else [remedy.failing.stem.partition(" ")[0]]
            instead = "" if remedy.how in ("quoted", "moved") else remedy.working.text
            new = KnownError(
                shape=shape, programs=programs, id="", line=line, failing=remedy.failing.text, instead=instead
            )
            known.setdefault((line, shape), new)
    return list(known.values())[:_MOST]
