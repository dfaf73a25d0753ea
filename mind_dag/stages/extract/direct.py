"""Running an extractor on turns from a file, with no store."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

import msgspec

from mind_dag.core.errors import MindError
from mind_dag.core.redact import redact
from mind_dag.settings.config import Extract
from mind_dag.sources.items import Problem
from mind_dag.sources.reading import Reading
from mind_dag.stages.extract import llm, local
from mind_dag.stages.extract.turns import Finding, Judgement, Turn

Warn = Callable[[str], None]


class SampleTurn(TypedDict):
    """A turn to try a judge on. One that is labelled says what should be found in it."""

    id: str
    text: str
    previous: NotRequired[str]
    source: NotRequired[str]
    label: NotRequired[str]
    quotes: NotRequired[list[str]]
    types: NotRequired[list[str]]


def read_turns(path: Path, warn: Warn) -> Iterator[SampleTurn]:
    """The records of a JSON Lines file that have an `id` and a `text`."""
    reading = Reading(path)
    try:
        for item in reading.json_lines(msgspec.json.Decoder(dict[str, Any]).decode):
            if isinstance(item, Problem):
                warn(f"{path}:{item.line}: {item.reason}")
                continue
            record = {key.lower(): value for key, value in item[1].items()}
            if record.get("id") is None or not isinstance(record.get("text"), str):
                warn(f'{path}:{item[0]}: a turn needs an "id" and a "text"')
            else:
                yield cast(SampleTurn, record)
        if 0 < reading.bookmark.offset < path.stat().st_size:
            warn(f"{path}:{reading.bookmark.line}: the last line is cut short")
    except OSError as error:
        raise MindError(f"{path}: cannot read: {error.strerror}") from error


def judge_records(
    records: Sequence[SampleTurn], settings: Extract, home: Path | None, warn: Warn, prompts: Sequence[llm.Prompt] = ()
) -> list[Judgement]:
    """One judgement for each record. A turn that the model has not answered has no findings."""
    turns = [Turn(str(n), redact(r["text"]), redact(str(r.get("previous") or ""))) for n, r in enumerate(records)]
    if settings.backend == "local":
        return local.judge(turns, settings)
    judged: dict[str, Judgement] = {}
    backend = llm.open_backend(settings, home)
    for answer in llm.ask(turns, prompts or llm.turn_prompts(home), backend, settings, home):
        if answer.judgements is None:
            warn(f"{settings.backend}: {answer.error}")
        else:
            judged.update(zip((turn.id for turn in answer.turns), answer.judgements, strict=True))
    return [judged.get(turn.id, Judgement(0.0)) for turn in turns]


def shown(judgement: Judgement) -> list[Finding]:
    return [finding for finding in judgement.findings if finding.status in ("active", "candidate")]
