"""Verdicts and settings from the workbench. Each reaches the blocks before it returns."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from mind_dag.core.errors import MindError
from mind_dag.pipeline.running import index
from mind_dag.settings.config import save_settings
from mind_dag.settings.verdicts import Action, Quote, Verdict, add_verdicts, new_verdict
from mind_dag.stages.memory.review import Citation, require_memory, verdict_on
from mind_dag.stages.run import Run
from mind_dag.store.rows import ConflictRow, FacetRow, MemoryRow

Keep = Literal["older", "newer", "both"]

_VIA = "workbench"
_ON_WORDS = ("accept", "edit", "forget", "pin", "unpin")


def quick_run(home: Path) -> Run:
    """It calls no model, so no click costs anything unless its button says so."""
    return Run(home, embed=False, consult=False, origin=_VIA)


def refresh(home: Path) -> list[Path]:
    """The projects' files that changed."""
    index(run := quick_run(home))
    if run.reporter.failures:
        raise MindError(f"Saved, but not everything could be updated: {'; '.join(run.reporter.warnings)}")
    return [path for path in run.reporter.written if not path.is_relative_to(home)]


def verdicts_by_quote(run: Run) -> dict[Quote, Verdict]:
    """The latest verdict on each quote."""
    return {quote: verdict for verdict in run.verdicts if verdict.action in _ON_WORDS for quote in verdict.quotes}


def latest_verdict(verdicts: dict[Quote, Verdict], cited: Iterable[Citation]) -> Verdict | None:
    passed = (verdicts.get(Quote(said.event["event_id"], said.quote)) for said in cited)
    return max(filter(None, passed), key=lambda verdict: verdict.at, default=None)


def record(home: Path, verdicts: Iterable[Verdict]) -> list[Path]:
    add_verdicts(home, verdicts)
    return refresh(home)


def _on_memory(run: Run, memory_id: str, action: Action, text: str | None = None) -> Verdict:
    return verdict_on(run.store.snapshot(), require_memory(run, memory_id), action, text, via=_VIA)


def decide_memory(home: Path, memory_id: str, action: Action, text: str | None = None) -> list[Path]:
    return record(home, [_on_memory(quick_run(home), memory_id, action, text)])


def decide_facet(
    home: Path, facet: FacetRow, memory: MemoryRow | None, action: Action, text: str | None = None
) -> list[Path]:
    """It holds for the facet's whole memory. A near miss has none, and gains one."""
    text = facet["text"] if text is None else text
    if memory:
        return decide_memory(home, memory["memory_id"], action, text)
    quotes = [Quote(facet["event_id"], facet["quote"])]
    verdict = new_verdict(action, text, kind=facet["facet_type"], quotes=quotes, project=facet["project"], via=_VIA)
    return record(home, [verdict])


def undo(home: Path, *verdicts: Verdict) -> list[Path]:
    return record(home, [new_verdict("undo", target=verdict.id) for verdict in verdicts])


def settling(home: Path, conflict: ConflictRow, keep: Keep) -> list[Verdict]:
    run = quick_run(home)
    if keep == "both":
        compatible = new_verdict("keep_both", conflict["newer"], target=conflict["older"], via=_VIA)
        return [_on_memory(run, conflict["newer_id"], "accept"), compatible]
    sides = {"older": conflict["older_id"], "newer": conflict["newer_id"]}
    return [_on_memory(run, memory_id, "accept" if age == keep else "forget") for age, memory_id in sides.items()]


def save_extract_settings(home: Path, **values: object) -> list[Path]:
    with quick_run(home).store.lock():
        save_settings(home, "extract", values)
    return refresh(home)
