"""Text at any of the three levels, back to the model."""

import re

from mind_dag.core.errors import MindError
from mind_dag.core.markdown import fences
from mind_dag.stages.render.mindmark.model import PRESSURES, QUANTITY, REGIONS, STATUSES, Level, Link, MindMap, Resource
from mind_dag.stages.render.mindmark.spelling import expand, unescape

# Patterns are compiled on first use, so that a hook pays only for the level that it reads.
_SYMBOL = f"[{''.join(STATUSES)}]"
_SIZE = rf"(?i)({QUANTITY})(?:B| tokens?)?"
_SUM = r"(?i)crc32:([0-9a-f]{8})"
_BULLET = r"[-*+•]\s+(.*)"
_STATUS_WORDS = {
    **{status: status for status in STATUSES.values()},
    "active": "hot",
    "connected": "ready",
    "cold": "available",
    "idle": "available",
    "error": "unavailable",
    "unknown": "",
}
_MAX_LINE = 100_000


class _Fault(Exception):
    """What is wrong with the line being read."""


def parse(text: str, origin: str) -> tuple[MindMap, Level]:
    """The map, and the level that it was written at. Errors name `origin` and the line."""
    # A map copied from a chat or a page often keeps its fence. Some editors turn symbols into emoji.
    blocks = fences(text)
    edges = {fence.lines[0] for fence in blocks} | {fence.lines[-1] for fence in blocks if fence.closed}
    lines = [
        (number, line.rstrip().replace("\ufe0f", "").replace("\u00a0", " ").expandtabs(4))
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and number - 1 not in edges and not re.fullmatch(r"-{3,}|<!--.*-->", line.strip())
    ]
    if not lines:
        raise MindError(f"{origin}:1: the file is empty; a map begins with `# Mind Map v0.1` or `@MM0.1`")
    reader = _Ultra() if lines[0][1].lstrip().startswith("@MM") else _Markdown()
    for (number, line), (_, following) in zip(lines, [*lines[1:], (0, "")], strict=True):
        try:
            if len(line) > _MAX_LINE:
                raise _Fault(f"the line is longer than {_MAX_LINE:,} characters")
            reader.read(line, following)
        except _Fault as fault:
            raise MindError(f"{origin}:{number}: {fault}") from None
    ordered = sorted(reader.resources, key=lambda each: REGIONS.index(each.region))
    return reader.head._replace(resources=tuple(ordered), links=tuple(dict.fromkeys(reader.links))), reader.level


def _expect(pattern: str, text: str, wanted: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, text.strip()):
        return found
    raise _Fault(f"expected {wanted}, found {text.strip()[:60]!r}")


def _version(written: str) -> str:
    if not written.startswith("0."):
        raise _Fault(f"this is MindMark {written}, and this mind-dag reads 0.x")
    return written


def _with_state(head: MindMap, context: str, pressure: str, updated: str) -> MindMap:
    found = _expect(rf"({QUANTITY}|\?) */ *({QUANTITY}|\?)", context.upper(), "context use such as 42K/200K")
    level = _expect("|".join(PRESSURES), pressure.lower(), f"a pressure ({', '.join(PRESSURES)})")[0]
    return head._replace(
        used=found[1].strip("?"), window=found[2].strip("?"), pressure=level, updated=unescape(updated)
    )


def _name(name: str) -> str:
    if not name:
        raise _Fault("a name is missing")
    return name


def _split_facts(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(unescape, text.split(";" if ";" in text else ", "))))


def _annotated(resource: Resource, text: str) -> tuple[Resource, str]:
    """Takes the size, symbol, checksum and tags off the end of a line, in whatever order they stand."""
    while text := text.rstrip():
        word, (before, bracket, inside) = text.rpartition(" ")[2], text.removesuffix("]").rpartition("[")
        if word.startswith("#") and word[1:]:
            resource, text = resource._replace(tags=(unescape(word[1:]), *resource.tags)), text.removesuffix(word)
        elif text[-1] in STATUSES and not resource.status:
            resource, text = resource._replace(status=STATUSES[text[-1]]), text[:-1]
        elif not (bracket and text.endswith("]")):
            break
        elif inside.lower().startswith("crc32"):
            resource, text = resource._replace(checksum=_checksum(inside)), before
        elif re.match("~?[0-9]", inside) and not resource.size:
            resource, text = resource._replace(size=_expect(_SIZE, inside, "a size such as 18K")[1].upper()), before
        else:
            break
    if re.search(r"\[~?[0-9][^\[\]]*\Z", text):
        raise _Fault("a size has no closing `]`")
    return resource, text


def _checksum(text: str) -> str:
    return _expect(_SUM, text, "crc32: and eight hexadecimal digits")[1].lower()


def _with_field(resource: Resource, text: str) -> Resource | None:
    """For the bullets whose label means something: status, size, tags and checksum."""
    label, colon, value = text.partition(":")
    label, value = label.strip().lower() if colon else "", value.strip()
    if label == "status":
        marked, words = _annotated(resource._replace(status=""), value)
        status = marked.status or _STATUS_WORDS.get(re.split(r"\W", words.lower())[0], "")
        says_more = words and words.lower() not in (status or "unknown", "connected")
        return marked._replace(status=status, facts=(*marked.facts, unescape(words)) if says_more else marked.facts)
    if label in ("size", "total size", "estimated size") and (size := re.match(rf"{_SIZE}(?: |\Z)", value)):
        rest = value[size.end() :]
        return resource._replace(size=size[1].upper(), notes=(*resource.notes, text) if rest else resource.notes)
    if label == "tags":
        return resource._replace(
            tags=tuple(unescape(tag.lstrip("#").removesuffix("," * ("#" not in tag))) for tag in value.split())
        )
    return resource._replace(checksum=_checksum(value)) if label == "checksum" else None


class _Reader:
    level: Level

    def __init__(self) -> None:
        self.head = MindMap(version="")
        self.resources: list[Resource] = []
        self.links: list[Link] = []
        self._places: dict[tuple[str, str], int] = {}

    def add(self, resource: Resource) -> int:
        if (resource.region, resource.name) in self._places:
            raise _Fault(f"{resource.name[:60]!r} is listed twice in the {resource.region} region")
        self._places[resource.region, resource.name] = len(self.resources)
        self.resources.append(resource)
        return len(self.resources) - 1


class _Markdown(_Reader):
    level: Level = "dense"

    def __init__(self) -> None:
        super().__init__()
        self.has_state = False
        self.region = self.group = ""
        # Where in `resources` the heading's own entry and its latest member are, and how far that member is indented.
        self.whole: int | None = None
        self.member: int | None = None
        self.indent = 0

    def read(self, line: str, following: str) -> None:
        text = line.strip()
        if not self.head.version:
            title = _expect(r"(?i)# *Mind Map +v([0-9]+(?:\.[0-9]+)+)", text, "`# Mind Map v0.1` or `@MM0.1`")
            self.head = MindMap(version=_version(title[1]))
            if not following:
                raise _Fault("the `@state` line is missing")
        elif not self.has_state:
            self._state(text)
        elif text.startswith("###") and self.region in REGIONS:
            self.level, self.group, self.whole, self.member = "verbose", _name(unescape(text[3:])), None, None
            if not following or following.lstrip().startswith("#"):
                self._whole()
        elif text.startswith("#") or not self.region:
            self._heading(text)
        elif self.region == "links":
            self._link(text)
        elif not self.group:
            self._dense(_expect(_BULLET, text, "a resource such as `- name: facts [2K] ●`")[1])
        elif text.startswith(">"):
            held = self.resources[at := self._whole()]
            self.resources[at] = held._replace(notes=(*held.notes, *filter(None, [unescape(text[1:])])))
        else:
            indent, next_indent = (len(each) - len(each.lstrip()) for each in (line, following))
            nests = next_indent > indent and bool(re.match(_BULLET, following.lstrip()))
            self._verbose(_expect(_BULLET, text, "a bullet, a `>` note or a heading")[1], indent, nests)

    def _state(self, text: str) -> None:
        fields: dict[str, str] = {}
        for field in _expect(r"(?i)@state *\|(.*)", text, "`@state|ctx:…|pressure:…|updated:…`")[1].split("|"):
            found = _expect("(?i)(ctx|pressure|updated) *:(.*)", field, "ctx, pressure or updated")
            if fields.setdefault(found[1].lower(), found[2]) != found[2]:
                raise _Fault(f"{found[1]} is given twice")
        self.head = _with_state(self.head, fields.get("ctx", ""), fields.get("pressure", ""), fields.get("updated", ""))
        self.has_state = True

    def _heading(self, text: str) -> None:
        pattern = rf"(?i)## *({'|'.join(REGIONS)}|links)( +context| +resources)? *(?:\[(.*)\])?"
        found = _expect(pattern, text, "`## Active`, `## Indexed`, `## Cold`, `## Offline` or `## Links`")
        self.region, self.group = found[1].lower(), ""
        if found[2]:
            self.level = "verbose"
        if self.region == "active" and found[3]:
            self.head = self.head._replace(active_size=_expect(_SIZE, found[3], "a size such as 32K")[1].upper())

    def _link(self, text: str) -> None:
        text = re.sub(r"^[-*+]\s+", "", text).replace("->", "→")
        found = _expect(r"([^→]+)→([^→(]+)(?:\((.*)\))?", text, "a link such as `a → b (why)`")
        for target in found[2].split(","):
            self.links.append(Link(_name(unescape(found[1])), _name(unescape(target)), unescape(found[3] or "")))

    def _dense(self, text: str) -> None:
        found = _expect(r"(.+?):(?: (.*))?|([^:]+):(.*)", text, "a resource such as `- name: facts [2K] ●`")
        name, rest = _name(unescape((found[1] or found[3]).strip("*"))), found[2] or found[4] or ""
        # `ws: A✓ B✓ [3K]` lists a group's members.
        members = re.match(rf"(?:[^\s,;]+{_SYMBOL}(?: +|\Z)){{2,}}", rest)
        resource, facts = _annotated(Resource(self.region, name), rest[members.end() if members else 0 :])
        self.add(resource._replace(facts=_split_facts(facts)))
        for member in members[0].split() if members else ():
            self.add(Resource(self.region, f"{name}/{unescape(member[:-1])}", STATUSES[member[-1]]))

    def _whole(self) -> int:
        if self.whole is None:
            self.whole = self.add(Resource(self.region, self.group))
        return self.whole

    def _verbose(self, text: str, indent: int, nests: bool) -> None:
        labelled = re.fullmatch(r"\*\*([^*]+?)(?::\*\*|\*\*:)(.*)", text)
        plain = f"{labelled[1]}:{labelled[2]}" if labelled else text
        if self.member is not None and indent > self.indent:
            held = self.resources[self.member]
            self.resources[self.member] = _with_field(held, plain) or held._replace(
                notes=(*held.notes, unescape(plain))
            )
            return
        self.member, self.indent = None, indent
        if labelled and not _with_field(Resource("", ""), plain):
            name = f"{self.group}/{_name(unescape(labelled[1]))}"
            member, facts = _annotated(Resource(self.region, name), labelled[2])
            if nests or member.status or member.size:
                facts = "" if facts.strip().lower() == member.status else facts  # as in `Loaded ✓`
                self.member = self.add(member._replace(facts=_split_facts(facts)))
                return
        held = self.resources[at := self._whole()]
        self.resources[at] = _with_field(held, plain) or held._replace(facts=(*held.facts, unescape(plain)))


class _Ultra(_Reader):
    level: Level = "ultra"

    def read(self, line: str, following: str) -> None:
        if not self.head.version:
            found = _expect(
                r"@MM([0-9]+(?:\.[0-9]+)+) *\|([^:|]*):([^|]*)(?:\|([^|]*))?", line, "`@MM0.1|42K/200K:low`"
            )
            self.head = _with_state(MindMap(version=_version(found[1])), found[2], found[3], found[4] or "")
            return
        found = _expect(rf"@(?:A({QUANTITY})?|[ICOL]) *:(.*)", line, "`@A:`, `@I:`, `@C:`, `@O:` or `@L:`")
        region = next((region for region in REGIONS if region[0] == found[0][1].lower()), "")
        self.head = self.head._replace(active_size=found[1] or self.head.active_size)
        for entry in filter(None, map(str.strip, found[2].split("|"))):
            if region:
                self._entry(region, entry)
            else:
                source, targets = _expect(
                    "([^→]+)→([^→]+)", entry.replace("->", "→"), "a link such as `a→b,c`"
                ).groups()
                self.links += [Link(expand(source.strip()), _name(expand(to.strip()))) for to in targets.split(",")]

    def _entry(self, region: str, entry: str) -> None:
        plain = rf"[^\[\]{''.join(STATUSES)}]"
        found = _expect(rf"({plain}+)(?:({_SYMBOL})({plain}*)|\[({QUANTITY})\])?", entry, "an entry such as `name●2K`")
        name, *facts = map(str.strip, found[1].split(":"))
        if turns := re.fullmatch("C([0-9]+t)", name):
            name, facts = "C", [turns[1], *facts]
        size = (found[3] or found[4] or "").strip()
        if not re.fullmatch(QUANTITY, size):
            size, facts = "", [*facts, size]
        status = STATUSES.get(found[2], "")
        self.add(Resource(region, _name(expand(name, region)), status, tuple(filter(None, map(unescape, facts))), size))
