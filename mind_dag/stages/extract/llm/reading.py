"""The first pass: asking a model what is worth remembering in parts of digests, and checking what it cites."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mind_dag.core.redact import redact
from mind_dag.settings.config import Extract
from mind_dag.stages.extract.claims import Cite, Claim
from mind_dag.stages.extract.entries import Entry
from mind_dag.stages.extract.llm import evidence
from mind_dag.stages.extract.llm.backends.base import Backend
from mind_dag.stages.extract.llm.batches import Form, item, pack
from mind_dag.stages.extract.llm.calls import Calls
from mind_dag.stages.extract.llm.failures import BadReply, Failure
from mind_dag.stages.extract.llm.prompts import FACET_TYPES, Prompt, instructions
from mind_dag.stages.extract.llm.replies import entries
from mind_dag.stages.extract.segments import Segment
from mind_dag.stages.extract.shorten import GAP
from mind_dag.stages.extract.tokens import count_tokens

# The rest of the day's budget is left to the second pass, without which a long history would show nothing for days.
_BUDGET_SHARE = 0.85
_EARLIER_CHARACTERS = 200


class Answer(NamedTuple):
    segments: list[Segment]
    # For each segment, or None with a failure.
    claims: list[list[Claim]] | None
    failure: Failure | None


def ask(
    segments: Sequence[Segment], prompts: Sequence[Prompt], backend: Backend, settings: Extract, home: Path | None
) -> Iterator[Answer]:
    """Every segment comes back in exactly one answer, as its batch finishes."""
    by_item, kinds = _items(segments), {FACET_TYPES[prompt.analysis] for prompt in prompts}
    for outcome in Calls(_form(prompts), _findings, backend, settings, home, _BUDGET_SHARE).run(list(by_item)):
        asked = [segment for line in outcome.items for segment in by_item[line]]
        if outcome.values is None:
            yield Answer(asked, None, outcome.failure)
            continue
        claims = []
        for line, findings in zip(outcome.items, outcome.values, strict=True):
            for segment in by_item[line]:
                # A name may have been spelt out in another of the project's conversations.
                source = " ".join(_words(other) for other in asked if other.shard == segment.shard)
                claims.append([claim for found in findings if (claim := _claim(found, segment, kinds, source))])
        yield Answer(asked, claims, None)


def calls_for(segments: Sequence[Segment], settings: Extract) -> list[list[Segment]]:
    by_item = _items(segments)
    return [
        [s for line in batch for s in by_item[line]]
        for batch, _ in pack(list(by_item), settings.batch_limit(digests=True))
    ]


def estimate_tokens(segments: Sequence[Segment], prompts: Sequence[Prompt], settings: Extract) -> int:
    """About how many prompt tokens `ask` would send."""
    form = _form(prompts)
    return sum(
        count_tokens(form.render(batch))
        for batch, _ in pack(list(_items(segments)), settings.batch_limit(digests=True))
    )


def _form(prompts: Sequence[Prompt]) -> Form:
    return Form(instructions("digests", prompts), "digests")


def _labelled(segment: Segment) -> dict[str, Entry]:
    return {f"{entry.speaker}{number}": entry for number, entry in enumerate(segment.entries, 1) if entry.text}


def _words(segment: Segment) -> str:
    return " ".join(
        [segment.project or "", f"{segment.folder}/", segment.earlier, *(entry.text for entry in segment.entries)]
    )


def _items(segments: Sequence[Segment]) -> dict[str, list[Segment]]:
    by_item: dict[str, list[Segment]] = {}
    for segment in segments:
        about = {
            "project": segment.project,
            "folder": segment.folder,
            "day": f"{segment.entries[0].ts:%Y-%m-%d}",
            "earlier": segment.earlier[:_EARLIER_CHARACTERS],
        }
        said = {label: entry.text for label, entry in _labelled(segment).items()}
        by_item.setdefault(item(**{name: value for name, value in about.items() if value}, **said), []).append(segment)
    return by_item


def _findings(reply: str, count: int) -> list[list[dict[str, Any]]]:
    listed = entries(reply, "findings", count)
    if listed and not any("quotes" in entry and "type" in entry for _, entry in listed):
        raise BadReply("the reply's findings have no quotes or no type")
    findings: list[list[dict[str, Any]]] = [[] for _ in range(count)]
    for position, entry in listed:
        findings[position].append(entry)
    return findings


def _claim(found: dict[str, Any], segment: Segment, kinds: set[str], source: str) -> Claim | None:
    kind, quotes, text = found.get("type"), found.get("quotes"), redact(evidence.one_line(found.get("line")))
    if not (
        isinstance(kind, str) and kind in kinds and isinstance(quotes, dict) and 0 < len(text) <= evidence.MAX_RULE
    ):
        return None
    labelled = _labelled(segment)
    cites = [cite for label, quote in quotes.items() if (cite := _cite(labelled, label, str(quote)))]
    if not cites:
        return None
    unverified, status = evidence.invents(text, source), evidence.status_of(found)
    if status == "active" and (unverified or len(cites) < len(quotes)):
        status = "candidate"
    return Claim(kind, text, status, evidence.confidence_of(found, status), tuple(dict.fromkeys(cites)), unverified)


def _cite(labelled: dict[str, Entry], label: str, quote: str) -> Cite | None:
    """Models miscount, so words that are not under their label are looked for under the others."""
    longest = max(quote.split(GAP), key=len)
    for entry in [*([labelled[label]] if label in labelled else []), *labelled.values()]:
        if passage := evidence.locate(longest, entry.text):
            return Cite(entry.event_id, passage[: evidence.MAX_QUOTE].rstrip())
    return None
