"""The one model behind all three levels, and what each level keeps of it."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Level = Literal["verbose", "dense", "ultra"]
LEVELS: tuple[Level, ...] = ("verbose", "dense", "ultra")
REGIONS = ("active", "indexed", "cold", "offline")
PRESSURES = ("low", "medium", "high", "critical")
SYMBOLS = {"loaded": "✓", "hot": "◆", "ready": "●", "available": "○", "unavailable": "✗"}
STATUSES = {symbol: status for status, symbol in SYMBOLS.items()}
# A size stays as it was written, since "42K" says how exact it is.
QUANTITY = r"~?[0-9]{1,15}(?:,[0-9]{3}){0,4}(?:\.[0-9]{1,3})?[KM]?"

_TERSE_CHARACTERS = 12


class Resource(NamedTuple):
    region: str
    # `group/member` for one of several.
    name: str
    status: str = ""
    facts: tuple[str, ...] = ()
    size: str = ""
    tags: tuple[str, ...] = ()
    # Of the file that the member's name is the path to.
    checksum: str = ""
    notes: tuple[str, ...] = ()


class Link(NamedTuple):
    source: str
    target: str
    reason: str = ""


class MindMap(NamedTuple):
    resources: tuple[Resource, ...] = ()
    links: tuple[Link, ...] = ()
    used: str = ""
    window: str = ""
    pressure: str = "low"
    updated: str = ""
    active_size: str = ""
    version: str = "0.1"


def quantity(number: float) -> str:
    for unit, scale in (("M", 1_000_000), ("K", 1000)):
        if number >= scale * 0.9995:
            return f"{number / scale:.{int(number < 10 * scale)}f}".removesuffix(".0") + unit
    return f"{number:.0f}"


def number_of(written: str) -> float:
    return float(written.strip("~KM").replace(",", "")) * {"K": 1e3, "M": 1e6}.get(written[-1], 1)


def group_of(name: str) -> tuple[str, str]:
    group, _, member = name.partition("/")
    return (group, member) if group and member else (name, "")


def estimated_total(resources: Iterable[Resource]) -> str:
    """Of the active region. A group's size includes its members'."""
    sizes = {each.name: each.size for each in resources if each.size and each.region == "active"}
    counted = [size for name, size in sizes.items() if not (group_of(name)[1] and group_of(name)[0] in sizes)]
    return "~" + quantity(sum(map(number_of, counted))) if counted else ""


def carried(mind_map: MindMap, level: Level) -> MindMap:
    """What parsing gives back after the map was written at this level."""
    resources, links = sorted(mind_map.resources, key=lambda each: REGIONS.index(each.region)), mind_map.links
    if level != "verbose":
        resources = [each._replace(notes=()) for each in resources]
        if clock := re.match(r"[0-9-]{10}[T ]([0-9]{2}:[0-9]{2})", mind_map.updated):
            mind_map = mind_map._replace(updated=clock[1])
    if level == "ultra":
        resources = [each._replace(facts=_terse(each.facts), tags=(), checksum="") for each in resources]
        links = tuple(dict.fromkeys(link._replace(reason="") for link in links))
    return mind_map._replace(resources=tuple(resources), links=links)


def _terse(facts: tuple[str, ...]) -> tuple[str, ...]:
    """Short single words; failing those, the count that the first fact begins with."""
    words = tuple(fact for fact in facts if len(fact) <= _TERSE_CHARACTERS and " " not in fact)
    count = re.match(r"(~?)([0-9]{1,3}(?:,[0-9]{3}){0,3}|[0-9]{1,12}) ", facts[0]) if facts else None
    return words or ((count[1] + quantity(number_of(count[2])),) if count else ())
