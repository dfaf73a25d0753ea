"""A model's analyses, by chunk. Each reply is a part as soon as it arrives, so that it is paid for once."""

from threading import Event

import msgspec

from mind_dag.pipeline.asking import asked_basis, conclude
from mind_dag.pipeline.chunks.folder import Folder, chunk_size, require_same
from mind_dag.stages.extract import llm, replies
from mind_dag.stages.extract.chunks import as_turn
from mind_dag.stages.extract.llm.backends.base import Reply
from mind_dag.stages.extract.llm.calls import FAILURES_IN_A_ROW
from mind_dag.stages.extract.llm.failures import Waiting
from mind_dag.stages.extract.replies import Outcome
from mind_dag.stages.extract.turns import Turn
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot
from mind_dag.store.schemas import Row
from mind_dag.store.transaction import frame_of

PREFIX = "ask"
_NOT_SENT = f"not sent after {FAILURES_IN_A_ROW} failures in a row: "


class _Work(msgspec.Struct):
    versions: dict[str, str]
    analyses: tuple[str, ...]
    turns: list[Turn]


class _Unsent(llm.Backend):
    metered = False

    def complete(self, prompt: str, max_tokens: int, stop: Event) -> Reply:
        raise Waiting("not sent")


def plan(run: Run, snapshot: Snapshot, folder: Folder) -> None:
    if not replies.uses_model(run):
        return
    versions, serial = replies.model_versions(run), 0
    for names, rows in replies.unanswered(run, snapshot).items():
        calls = _calls(run, names, rows)
        size = chunk_size(len(calls), run.config.extract.concurrency)
        for start in range(0, len(calls), size):
            turns = [turn for call in calls[start : start + size] for turn in call]
            folder.add(f"{PREFIX}_{serial:04}", _Work(versions, names, turns))
            serial += 1


def _calls(run: Run, names: tuple[str, ...], rows: list[Row]) -> list[tuple[Turn, ...]]:
    """The turns of each call that a local run would make. Chunks of whole calls give the model the same prompts."""
    prompts, in_order = llm.load_prompts(run.home), msgspec.structs.replace(run.config.extract, concurrency=1)
    answers = llm.ask(list(map(as_turn, rows)), [prompts[name] for name in names], _Unsent(), in_order, None)
    return [answer.turns for answer in answers]


def work(run: Run, folder: Folder, chunk: str, content: bytes) -> None:
    given = msgspec.msgpack.decode(content, type=_Work)
    require_same("back end or prompt", replies.model_versions(run), given.versions)
    # A worker that died may have had some replies.
    answered = {event for outcome in _outcomes(folder, chunk) if not outcome.error for event in outcome.event_ids}
    turns = [turn for turn in given.turns if turn.id not in answered]
    backend = llm.open_backend(run.config.extract, run.home)
    if backend.metered and (fault := _lasting_fault(folder)):
        folder.put(chunk, msgspec.msgpack.encode(Outcome([turn.id for turn in turns], [], _NOT_SENT + fault)))
        return
    for outcome in replies.ask_about(run, backend, given.analyses, turns):
        folder.put(chunk, msgspec.msgpack.encode(outcome))


def _lasting_fault(folder: Folder) -> str | None:
    """A chunk has too few calls to notice that the back end is down, so it looks at the latest of all workers."""
    errors = [o.error for o in _outcomes(folder, last=FAILURES_IN_A_ROW) if o.error and not o.waiting]
    return errors[-1].removeprefix(_NOT_SENT) if len(errors) == FAILURES_IN_A_ROW else None


def _outcomes(folder: Folder, chunks: str = f"{PREFIX}_*", last: int = 0) -> list[Outcome]:
    return [msgspec.msgpack.decode(part, type=Outcome) for part in folder.parts(chunks, last)]


def setbacks(folder: Folder) -> list[Outcome]:
    """What is left of the outcomes without a reply, given the replies that came at a second try."""
    outcomes = _outcomes(folder)
    answered = {event for outcome in outcomes if not outcome.error for event in outcome.event_ids}
    return [outcome for outcome in outcomes if not answered.issuperset(outcome.event_ids)]


def commit(run: Run, folder: Folder) -> None:
    if not (replies.uses_model(run) and (outcomes := _outcomes(folder))):
        return
    made = {row["key"]: row for outcome in outcomes for row in outcome.rows}
    with run.store.write() as transaction:
        if folder.is_void(transaction):
            return
        versions, waiting = replies.model_versions(run), replies.unanswered(run, transaction)
        wanted = {
            replies.reply_key(turn["event_id"], turn["text"], name, versions[name])
            for names, turns in waiting.items()
            for turn in turns
            for name in names
        }
        transaction.append("replies", frame_of("replies", (made[key] for key in sorted(wanted & made.keys()))))
        basis = asked_basis(run, transaction) if wanted <= made.keys() else None
        conclude(transaction, setbacks(folder), basis)
