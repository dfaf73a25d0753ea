"""Find out whether a Markdown instruction file already states a rule."""

import re
from collections.abc import Iterator
from functools import lru_cache

from mind_dag.core.markdown import without_code
from mind_dag.stages.memory.compare.claims import Claim, claims_in, keys_of, parse
from mind_dag.stages.memory.compare.relation import repeats, roles_swapped, same_setting
from mind_dag.stages.memory.compare.words import read

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_BULLET = re.compile(r"(\s*)(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?(.*)")
_LABEL = re.compile(r"\*\*[^*]{1,40}(?::\*\*|\*\*\s*[:—–-])\s*")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_FORBIDDING = re.compile(
    r"\b(?:don['’]?ts?|do not|must not|never|avoid|forbidden"
    r"|prohibited|banned|not to|not allowed|anti-?patterns?)\b|禁止|❌",
    re.IGNORECASE,
)
_BOTH_WAYS = re.compile(r"\b(?:do['’]?s?|always)\s*(?:and|&|/|or|vs\.?)\s*(?:don|never)|\bforget\b", re.IGNORECASE)
_PLACE = re.compile(r"[\w.-]+/[\w./*-]*")
_PARAGRAPH = 10  # deeper than any heading, shallower than any bullet
_LONGEST_LEAD = 200  # a lead is read again for every bullet under it
_STANCES = frozenset(["NOT", "NOT_BARE", "NOT_AFTER", "STOP", "NEEDLESS", "MUST", "MAY"])


def stated_in(rule: str, document: str) -> bool:
    """Whether the document says everything that the rule says."""
    index = _index(document)
    claims = parse(rule).claims
    return bool(claims) and all(
        any(_covers(stated, claim) for key in claim.core for stated in index.get(key, ())) for claim in claims
    )


def _covers(stated: Claim, claim: Claim) -> bool:
    if repeats(stated, claim):
        return True
    if not same_setting(stated, claim) or stated.optional:
        return False
    if stated.wanted and not claim.wanted:  # "pnpm, not npm" says "never npm"
        return claim.core == stated.rejected and stated.scope <= claim.scope
    if stated.wanted != claim.wanted or not claim.rejected <= stated.rejected or roles_swapped(stated, claim):
        return False
    # A rule for everywhere covers the same rule for one place.
    return stated.core == claim.core and stated.scope <= claim.scope


@lru_cache(maxsize=32)
def _index(document: str) -> dict[str, list[Claim]]:
    index: dict[str, list[Claim]] = {}
    for claim in dict.fromkeys(claim for text in _statements(document) for claim in claims_in(text)):
        for key in keys_of(claim):
            index.setdefault(key, []).append(claim)
    return index


def _statements(document: str) -> Iterator[str]:
    """Each bullet and paragraph, completed with what its heading or lead-in says about it."""
    leads: list[tuple[int, str]] = []
    for depth, text in _blocks(document):
        while leads and leads[-1][0] >= depth:
            leads.pop()
        text = _LINK.sub(r"\1", text)
        if depth < _PARAGRAPH or text.rstrip("*_ ").endswith(":") or re.fullmatch(r"\*\*[^*]+\*\*", text):
            leads.append((depth, text[:_LONGEST_LEAD]))
            continue
        stances = [lead for _, lead in leads if _FORBIDDING.search(lead) or re.fullmatch(r"\W*(?i:do|always)\W*", lead)]
        lead = stances[-1] if stances else ""
        forbidden = text.startswith("❌") or (
            bool(_FORBIDDING.search(lead)) and not _BOTH_WAYS.search(lead) and not text.startswith("✅")
        )
        opening = "".join(f"in {place}, " for _, lead in leads for place in _PLACE.findall(lead) if place.endswith("/"))
        if leads and leads[-1][0] >= _PARAGRAPH and read(leads[-1][1])[:1] in (["BEFORE"], ["AFTER"], ["WHEN"], ["IN"]):
            opening += leads[-1][1].rstrip("*_: ") + ", "
        label = _LABEL.match(text)
        unlabelled = [text[label.end() :]] if label and not _FORBIDDING.search(label[0]) else []
        for wording in [text, *unlabelled]:
            if forbidden and _STANCES.isdisjoint(read(wording)[:2]):
                wording = "never " + wording
            yield opening + wording


def _blocks(document: str) -> Iterator[tuple[int, str]]:
    depth = _PARAGRAPH
    lines: list[str] = []
    for line in [*_COMMENT.sub("", without_code(document)).splitlines(), ""]:
        line = line.lstrip(">")
        heading, bullet, row = _HEADING.match(line), _BULLET.match(line), line.lstrip().startswith("|")
        if lines and (heading or bullet or row or not line.strip()):
            yield depth, " ".join(lines)
            depth, lines = _PARAGRAPH, []
        if heading:
            yield len(heading[1]), heading[2]
        elif bullet:
            depth, lines = _PARAGRAPH + 1 + len(bullet[1]), [bullet[2].strip()]
        elif row:
            yield _PARAGRAPH, line.strip("| \t").replace("|", ":")
        elif line.strip():
            lines.append(line.strip())
