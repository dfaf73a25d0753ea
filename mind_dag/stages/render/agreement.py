"""Lines from different tables are settled apart. Here it is made sure that those told together agree."""

from collections.abc import Sequence
from datetime import date

from mind_dag.stages.memory.compare import compare, overturns_part, topics
from mind_dag.stages.memory.compare.claims import parse
from mind_dag.stages.memory.compare.words import stem
from mind_dag.stages.memory.review import is_observation
from mind_dag.stages.memory.statements import TopicIndex
from mind_dag.store.rows import EntityRow, MemoryRow

# This is done after every turn, so only the latest decisions are compared.
MOST_DECISIONS = 200


def clash(older: str, newer: str) -> bool:
    return not topics(older).isdisjoint(topics(newer)) and (
        compare(older, newer) == "reversal" or overturns_part(older, newer)
    )


def agreeing(memories: list[MemoryRow], entities: list[EntityRow]) -> tuple[list[MemoryRow], list[EntityRow]]:
    """Where a noted decision clashes with a memory or another decision, the owner's latest word is told.

    The entities come oldest first.
    """
    decisions = [entity for entity in entities if entity["type"] == "decision"][-MOST_DECISIONS:]
    if not decisions:
        return memories, entities
    lines = [
        ((True, e["day"] or date.min), e["entity_id"], e["title"], e["event_id"] + str(e["day"])) for e in decisions
    ]
    lines += [(_standing(m), m["memory_id"], m["text"], "") for m in memories if not m["omitted"]]
    lines = sorted(lines, key=lambda line: line[0])[::-1]
    index, overruled = TopicIndex(), set()
    for number, (_, identity, text, occasion) in enumerate(lines):
        # Memories are settled among themselves, and what was decided in one breath does not clash.
        if any(lines[n][3] != occasion and clash(text, lines[n][2]) for n in index.alike(text)):
            overruled.add(identity)
        else:
            index.add(number, text)
    return (
        [memory for memory in memories if memory["memory_id"] not in overruled],
        [entity for entity in entities if entity["entity_id"] not in overruled],
    )


def _standing(memory: MemoryRow) -> tuple[bool, date]:
    return not is_observation(memory), max(memory["last_said"], memory["changed_at"]).astimezone().date()


def unopposed(memories: list[MemoryRow], of_user: Sequence[MemoryRow]) -> list[MemoryRow]:
    """A project's memories, without the observations that go against what the owner wants everywhere."""
    return [m for m in memories if not (is_observation(m) and any(clash(u["text"], m["text"]) for u in of_user))]


def banned_programs(memories: list[MemoryRow]) -> set[str]:
    """The stems of what the owner has ruled out everywhere in a project, as in "never use npm"."""
    claims = [c for m in memories if not (m["omitted"] or is_observation(m)) for c in parse(m["text"]).claims]
    outright = (c for c in claims if not (c.scope or c.relation or c.optional or c.gated))
    return {name for c in outright if len(banned := c.rejected if c.wanted else c.core) == 1 for name in banned}


def runs_one_of(command: str, programs: set[str]) -> bool:
    return stem(command.partition(" ")[0].lower()) in programs
