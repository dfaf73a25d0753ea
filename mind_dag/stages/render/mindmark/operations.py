"""Comparing, merging and checking maps."""

import os
from collections import Counter
from collections.abc import Iterator

from mind_dag.hosts.loading import content_of, located
from mind_dag.stages.render.mindmark.instruction_files import checksum
from mind_dag.stages.render.mindmark.model import (
    Level,
    MindMap,
    Resource,
    carried,
    estimated_total,
    group_of,
    number_of,
)
from mind_dag.stages.render.mindmark.pressure import pressure_at
from mind_dag.stages.render.mindmark.spelling import escape
from mind_dag.stages.render.mindmark.writing import dense_line, link_line, state_line


def differences(old: MindMap, new: MindMap, level: Level) -> Iterator[str]:
    """Lines as in a diff, for what this level carries. Order and the time of the update do not count."""
    old, new = (carried(each._replace(updated=""), level) for each in (old, new))
    if state_line(old) != state_line(new):
        yield from (f"- {state_line(old)}", f"+ {state_line(new)}")
    before, after = _keyed(old, new), _keyed(new, old)
    for key in before | after:
        if (was := before.get(key)) != (now := after.get(key)):
            for sign, one, other in (("-", was, now), ("+", now, was)):
                if one:
                    yield f"{sign} {one.region.capitalize()} | {dense_line(one)}"
                    yield from (f"{sign}     {escape(n)}" for n in one.notes if not other or n not in other.notes)
    yield from (f"- Links | {link_line(link)}" for link in old.links if link not in new.links)
    yield from (f"+ Links | {link_line(link)}" for link in new.links if link not in old.links)


def merged(old: MindMap, new: MindMap) -> MindMap:
    """New resources and links are appended, updated ones replaced, and the newer state is kept."""
    resources = tuple((_keyed(old, new) | _keyed(new, old)).values())
    updated = {link[:2] for link in new.links}
    links = (*(link for link in old.links if link[:2] not in updated), *new.links)
    state = new if new.used or not old.used else old
    active = [each for each in resources if each.region == "active"]
    # A total that either map gave holds only while the region is still that map's.
    totals = [one.active_size for one in (new, old) if {*active} == {r for r in one.resources if r.region == "active"}]
    return state._replace(
        resources=resources,
        links=links,
        updated=new.updated or old.updated,
        active_size=totals[0] if totals else estimated_total(active),
    )


def _keyed(mind_map: MindMap, other: MindMap) -> dict[tuple[str, str], Resource]:
    """By name, so that a resource can move between regions, unless a map uses that name in several."""
    uses = Counter(each.name for each in mind_map.resources) | Counter(each.name for each in other.resources)
    return {(each.name, each.region if uses[each.name] > 1 else ""): each for each in mind_map.resources}


def contradictions(mind_map: MindMap) -> Iterator[str]:
    if mind_map.used and mind_map.window:
        used, window = number_of(mind_map.used), number_of(mind_map.window)
        # The figures are rounded, so near a threshold both sides are right.
        fitting = {pressure_at(max(used + sign * _slack(mind_map.used), 0), window) for sign in (-1, 0, 1)}
        if mind_map.pressure not in fitting:
            right = pressure_at(used, window)
            yield f"pressure is {mind_map.pressure}, but {mind_map.used}/{mind_map.window} is {right}"


def _slack(written: str) -> float:
    return number_of("0.05" + written[-1] if "." in written else "0.5" + written[-1]) if written[-1] in "KM" else 0


def drift(mind_map: MindMap, root: str) -> Iterator[str]:
    """The files that no longer match their checksums. Relative names start from `root`."""
    for resource in mind_map.resources:
        if resource.checksum:
            name = group_of(resource.name)[1] or resource.name
            content = content_of(path := located(name, root))
            if content is None:
                yield f"{escape(name)} {'cannot be read' if os.path.lexists(path) else 'is gone'}"
            elif checksum(content) != resource.checksum:
                yield f"{escape(name)} has changed (crc32:{resource.checksum} is now crc32:{checksum(content)})"
