"""A block's text as lines under headings, to compare and to join. Hooks import this."""

from collections.abc import Iterable, Mapping, Sequence

from mind_dag.stages.render.headings import Section

AGENTS_IMPORT = "@AGENTS.md"
NOTES_HINT = (
    "To remember something for later sessions, add a line to `.mind/MEMORY.md` under a `## YYYY-MM-DD` heading: "
    "`decided: X because Y`, `problem:`, `fixed:`, `learned:` or `next:`."
)
# What a shared file holds.
LASTING = (Section.RULES, Section.PROCEDURES, Section.FACTS, Section.DECISIONS, Section.GOTCHAS)

Lines = dict[Section, list[str]]


def key_of(line: str) -> str:
    """The same for a line that a formatter has escaped or reflowed."""
    return "".join(line.replace("\\", "").replace("*", "_").split())


def keys_in(lines: Lines) -> set[str]:
    return {key_of(line) for each in lines.values() for line in each}


def lines_of(block: str | None) -> Lines:
    """The items under each heading of ours, also after a formatter has been over them."""
    headings = {f"## {section}": section for section in Section}
    found: Lines = {}
    lines: list[str] = []
    in_item = False
    for line in (block or "").split("\n"):
        if line.startswith("#"):
            section, in_item = headings.get(line.strip()), False
            lines = found.setdefault(section, []) if section else []
        elif line[:2] in ("- ", "* ", "+ "):
            lines.append(line[2:].strip())
            in_item = True
        elif in_item := in_item and line.startswith(" ") and bool(line.strip()):
            lines[-1] += f" {line.strip()}"
    return found


def remarks_of(block: str) -> list[str]:
    """The paragraphs that follow the sections."""
    return [part for part in block.split("\n\n") if part and not part.startswith(("## ", "- ", AGENTS_IMPORT))]


def text_of_lines(lines: Mapping[Section, Sequence[str]], remarks: Iterable[str] = (), *, imports: bool = False) -> str:
    """Empty when there are no lines."""
    parts = [f"## {title}\n" + "\n".join(f"- {line}" for line in lines[title]) for title in Section if lines.get(title)]
    return "\n\n".join([*[AGENTS_IMPORT] * imports, *parts, *remarks]) if parts else ""


def joined(*many: Lines) -> Lines:
    """Each line once, where it first stands."""
    found: dict[Section, dict[str, str]] = {}
    for lines in many:
        for section, each in lines.items():
            for line in each:
                found.setdefault(section, {}).setdefault(key_of(line), line)
    return {section: list(each.values()) for section, each in found.items()}


def without(lines: Lines, keys: set[str]) -> Lines:
    return {section: [line for line in each if key_of(line) not in keys] for section, each in lines.items()}


def in_stable_order(lines: Lines, pinned: set[str]) -> Lines:
    """An order that no count or date moves, and that puts two people's new lines in different places."""
    return {
        section: sorted(each, key=lambda line: (key_of(line) not in pinned, key_of(line).casefold(), line))
        for section, each in lines.items()
    }


def whole(blocks: Iterable[str]) -> str:
    """All that a project's blocks say, as one."""
    blocks = list(blocks)
    remarks = dict.fromkeys(remark for block in blocks for remark in remarks_of(block))
    return text_of_lines(joined(*map(lines_of, blocks)), remarks)
