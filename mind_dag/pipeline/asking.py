"""Asking the chosen model about what it has not seen, with no lock held, and keeping its replies."""

import os
from collections.abc import Iterable

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.core.home import CLUSTER_FOLDER
from mind_dag.pipeline import stamps
from mind_dag.stages.extract.replies import FAILURES, Outcome, ask_about, model_versions, unanswered, uses_model
from mind_dag.stages.memory.pairs import ask_about_pairs, pair_version
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot, Transaction
from mind_dag.store.transaction import frame_of


def ask_model(run: Run) -> None:
    if run.consult and os.path.isdir(run.home / CLUSTER_FOLDER):
        from mind_dag.pipeline.chunks.results import recover

        recover(run)
    if not (run.consult and uses_model(run)):
        return
    snapshot = run.store.snapshot()
    if stamps.held(snapshot, stamps.ASKED) != (basis := asked_basis(run, snapshot)):
        with run.store.sole("consulting") as alone:
            if alone:  # two processes would pay for the same turns twice
                _ask(run, basis)


def asked_basis(run: Run, snapshot: Snapshot) -> str:
    return digest(snapshot.version("raw_events"), model_versions(run))


def _ask(run: Run, basis: str) -> None:
    from mind_dag.stages.extract import llm
    from mind_dag.stages.extract.chunks import as_turn

    waiting, settings, setbacks = unanswered(run, run.store.snapshot()), run.config.extract, []
    try:
        backend = llm.open_backend(settings, run.home)
    except MindError as error:
        run.reporter.warn(f"{error}; the local back end stands in")
        return
    with run.reporter.progress(f"Asking {settings.backend}", sum(map(len, waiting.values()))) as advance:
        for names, rows in waiting.items():
            for outcome in ask_about(run, backend, names, list(map(as_turn, rows))):
                if outcome.error:
                    setbacks.append(outcome)
                    warn_of(run, outcome)
                else:
                    with run.store.write() as transaction:
                        transaction.append("replies", frame_of("replies", outcome.rows))
                advance(len(outcome.event_ids))
    with run.store.write() as transaction:
        conclude(transaction, setbacks, None if setbacks else basis)


def warn_of(run: Run, setback: Outcome) -> None:
    run.reporter.warn(f"{run.config.extract.backend}: {setback.error}; these turns are asked about again later")


def conclude(transaction: Transaction, setbacks: Iterable[Outcome], basis: str | None) -> None:
    """Note the failures, and with a basis that nothing is left to ask about it."""
    failed = {event: outcome.error for outcome in setbacks if not outcome.waiting for event in outcome.event_ids}
    transaction.put_state(FAILURES, failed)
    if basis:
        stamps.put(transaction, stamps.ASKED, basis)


def compare_rules(run: Run) -> bool:
    """Whether there are new replies."""
    snapshot = run.store.snapshot()
    basis = f"{snapshot.version('conflicts')}:{pair_version(run)}"
    if not (run.consult and uses_model(run)) or stamps.held(snapshot, stamps.COMPARED) == basis:
        return False
    try:
        rows = ask_about_pairs(run, snapshot)
    except MindError as error:
        run.reporter.warn(f"{error}; the local back end stands in")
        return False
    with run.store.write() as transaction:
        transaction.append("replies", frame_of("replies", filter(None, rows)))
        if all(rows):
            stamps.put(transaction, stamps.COMPARED, basis)
    return any(rows)
