"""The block's sections, for what writes them and what reads them back. Hooks import this."""

from enum import StrEnum


class Section(StrEnum):
    SESSION = "Session Context"
    STATE = "Project State"
    RULES = "Working Rules (from the user)"
    PROCEDURES = "Procedures (the user keeps asking for these)"
    FACTS = "Project Facts"
    COMMANDS = "Commands (observed to work)"
    DECISIONS = "Recent Decisions"
    OPEN_LOOPS = "Open Loops"
    GOTCHAS = "Gotchas"
    WITHDRAWN = "No Longer Holds (the user has dropped these lines of the shared file)"
    OBSERVED = "Observed by Agents (not confirmed by the user)"
    CONTINUE = "Continue From"


def section_texts(block: str) -> dict[Section, str]:
    """Each section with its heading, in the block's order."""
    headings = {f"## {section}": section for section in Section}
    return {section: part for part in block.split("\n\n") if (section := headings.get(part.partition("\n")[0]))}


def section_lines(block: str) -> dict[Section, list[str]]:
    texts = section_texts(block)
    return {section: [line.removeprefix("- ") for line in text.split("\n")[1:]] for section, text in texts.items()}
