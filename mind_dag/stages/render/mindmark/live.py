"""What only the moment can tell: context use, and the instruction files as they now are."""

from datetime import datetime
from pathlib import Path

from mind_dag.hosts.loading import content_of, located
from mind_dag.stages.render.mindmark.instruction_files import (
    LOADED,
    UNLOADED,
    InstructionFiles,
    checksum,
    estimated,
)
from mind_dag.stages.render.mindmark.model import (
    Level,
    Link,
    MindMap,
    Resource,
    estimated_total,
    group_of,
    number_of,
    quantity,
)
from mind_dag.stages.render.mindmark.pressure import Usage, pressure_at, usage_of
from mind_dag.stages.render.mindmark.writing import render

_LEVELS: dict[str, Level] = {"low": "verbose", "medium": "dense", "high": "ultra", "critical": "ultra"}
# Hosts cut a hook's output at 10,000 characters, and the map shares those with the memories.
_MAX_CHARACTERS = 5000


def local_time(moment: datetime | str | None) -> str:
    try:
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        return f"{moment.astimezone():%Y-%m-%dT%H:%M:%S}" if moment else ""
    except (ValueError, OverflowError, OSError):
        return ""


def with_live_state(stored: MindMap, project: str | None, transcript: Path | None) -> MindMap:
    usage = usage_of(transcript)
    agent = usage.agent if usage else _agent_of(transcript)
    mind_map = _with_files(stored, project, agent)
    mind_map = mind_map._replace(active_size=estimated_total(mind_map.resources))
    return _with_conversation(mind_map, usage) if usage else mind_map


def at_its_pressure(mind_map: MindMap) -> str:
    """The map at the level that its pressure calls for, or the next one that is short enough to inject."""
    if mind_map.pressure == "critical":
        mind_map = _summary(mind_map)
    level = _LEVELS[mind_map.pressure]
    text = render(mind_map, level)
    if len(text) > _MAX_CHARACTERS and level == "verbose":
        text = render(mind_map, "dense")
    return text if len(text) <= _MAX_CHARACTERS else render(_summary(mind_map), "ultra")


def _agent_of(transcript: Path | None) -> str | None:
    """A session that has only just begun has no reply to tell by, and often no file."""
    if transcript is None or ".cursor" in transcript.parts:
        return None
    if ".gemini" in transcript.parts:
        return "gemini"
    if transcript.name.startswith("rollout-"):
        return "codex"
    return "claude-code" if transcript.parent.parent.name == "projects" else None


def _changed(file: Resource) -> Resource:
    return file._replace(facts=("changed",), notes=("It differs from the file that was last indexed",))


def _rechecked(file: Resource, root: str) -> Resource:
    content = content_of(located(group_of(file.name)[1], root))
    if content is None:
        return Resource("offline", file.name, "unavailable", ("gone",))
    if checksum(content) == file.checksum:
        return file
    return _changed(file._replace(size=estimated(len(content)), checksum=checksum(content)))


def _with_files(stored: MindMap, project: str | None, agent: str | None) -> MindMap:
    """The stored map lists the files of the agents that the block is written for; this agent may load others."""
    if agent is None:
        rechecked = (_rechecked(each, project or "") if each.checksum else each for each in stored.resources)
        return stored._replace(resources=tuple(rechecked))
    before = {each.name: each.checksum for each in stored.resources if each.checksum}
    files = [
        each if before.get(each.name, each.checksum) == each.checksum else _changed(each)
        for each in InstructionFiles().resources(project, [agent])
    ]
    kept = [each for each in stored.resources if group_of(each.name)[0] not in (LOADED, UNLOADED)]
    return stored._replace(resources=(*files, *kept))


def _with_conversation(mind_map: MindMap, usage: Usage) -> MindMap:
    files = number_of(mind_map.active_size or "0")
    size = "~" * bool(files) + quantity(usage.used - files) if usage.used and usage.used > files else ""
    facts = (usage.agent, usage.model[:60], "" if usage.used else "just compacted")
    conversation = Resource("active", "conv", "hot", tuple(filter(None, facts)), size)
    recall = [Link("conv", each.name, "earlier sessions") for each in mind_map.resources if each.name == "search"]
    used = quantity(usage.used) if usage.used else ""
    return mind_map._replace(
        resources=(conversation, *mind_map.resources),
        links=(*recall, *mind_map.links),
        used=used,
        active_size=used or mind_map.active_size,
        window=quantity(usage.window) if usage.window else "",
        pressure=pressure_at(usage.used, usage.window),
        updated=max(mind_map.updated, local_time(usage.time)),
    )


def _summary(mind_map: MindMap) -> MindMap:
    """One entry for each group, with the cold region and the links paged out."""
    groups: dict[tuple[str, str], Resource] = {}
    for each in mind_map.resources:
        if each.region != "cold":
            name, member = group_of(each.name)
            entry = Resource(each.region, name, each.status, size="" if member else each.size)
            groups.setdefault((each.region, name), entry)
    return mind_map._replace(resources=tuple(groups.values()), links=())
