"""Opening a hit: the turns around it."""

from pathlib import Path

from tantivy import Order

from mind_dag.core.errors import MindError
from mind_dag.core.files import printable
from mind_dag.stages.search.hits import Hit, event_behind, hit_of
from mind_dag.stages.search.lexical import FIRST_TURN, THREAD_SPAN, Reader, Record, between, tagged
from mind_dag.stages.search.opening import reading

_SHORTEST_ID = 4


def open_hit(home: Path, id: str, *, before: int = 3, after: int = 3) -> list[Hit]:
    """In order, and the turn itself has score 1. A memory, entity or facet is opened at its latest evidence."""

    def turns(reader: Reader) -> list[Hit]:
        if not (record := _named(reader, printable(id).strip())):
            return []
        event = event_behind(reader, record)
        # An entity says more than the whole notes file that it stands in.
        if event is None or (record.kind == "entity" and event.source == "notes"):
            return [hit_of(reader, record, 1.0)]
        start = event.place // THREAD_SPAN * THREAD_SPAN
        earlier = _turns(reader, start + FIRST_TURN, event.place, before, Order.Desc)
        later = _turns(reader, max(event.place + 1, start + FIRST_TURN), start + THREAD_SPAN, after, Order.Asc)
        return [hit_of(reader, each, float(each is event)) for each in (*reversed(earlier), event, *later)]

    if hits := reading(home, turns):
        return hits
    raise MindError(f"nothing in the search index has the id {id}")


def _named(reader: Reader, shown: str) -> Record | None:
    """By its id, or the start of it. A memory may share its id with a facet, and then the memory is meant."""
    found = [reader.record(address) for address in reader.find(tagged(f"id:{shown}"), 8)]
    if not found and len(shown) >= _SHORTEST_ID:
        tags = [tag for tag, _ in reader.searcher.terms_with_prefix("tags", f"id:{shown}", limit=50)]
        found = [reader.record(address) for address in reader.find(tagged(*tags), 100)]
        # A facet's id starts as its event's does.
        if len({record.event_id for record in found}) > 1:
            raise MindError(f"{shown} could be any of {', '.join(sorted({record.id for record in found})[:6])}")
    return min(found, key=lambda record: (record.kind != "memory", record.id, record.place), default=None)


def _turns(reader: Reader, low: int, high: int, count: int, order: Order) -> list[Record]:
    if count < 1 or low >= high:
        return []
    found = reader.searcher.search(between("place", low, high), min(count, reader.size), False, "place", order=order)
    return [reader.record(address) for _, address in found.hits]
