"""The sentences that a person typed, apart from what they pasted."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mind_dag.core.markdown import typed_fences

LONGEST_QUOTE = 400
# People type before and after what they paste, so of a huge turn only the two ends are read.
_END_CHARACTERS = 6000
_MOST_SENTENCES = 40

_TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,40})(?: [^<>\n]{0,200})?>")
_LINE = re.compile(r"[^\n\r]+")
_PASTED_LINE = re.compile(
    r"""\s*(?:[>|$❯➜⏺●⎿│┃╭╰┌└├✓✔✗✘×⚠@]\s|[│┃╭╰┌└├{}<]|//|/\*|\*/|\#{1,6}\s|\#!|@@|[+-]{3}\s|\+\s|PS\s|at\s\S+[(:]
        |\[[^\]]{1,40}\](?!\()(?<!\#\d\])(?<!\[[ x]\])
        |\d{1,4}[-/:]\d\d[-/:]\d\d|\d+\s*[|→]|File\s"|Traceback|npm\s(?:ERR|WARN)
        |(?i:error|warning|warn|fatal|hint|help|info|debug|assistant|claude|codex)(?:\[\w+\])?:|E\s{3}
        |(?:def|class|import|using|const|let|var|func|fn|return|public|private|export)\s.*[={};]\s*$
        |(?:def|class)\s\w+[(:]|(?:from\s[\w.]+\s)?import\s[\w.]+\s*$|[📀-🛿])""",
    re.VERBOSE,
)
_MACHINE_TEXT = re.compile(
    r"\x1b\[|\w(?:Error|Exception|Warning):|\b(?:error|warning) [A-Z]+\d+|\.\w{1,4}[:(]\d+[:,]\d+"
    r"|\b(?:DEBUG|INFO|WARN|ERROR)\b[ :\]]|\S {5,}\S|[{}]\s*$|\);\s*$| [=!]==? | := |\t\S+\t"
    r"|^(?:\(\S{1,30}\) )?[\w.-]+@[\w.-]+\S{0,80}(?: \S{1,80} ?)?[$%#>]|\w\(\w+ \w+, "
    r"|\s--?[a-z][\w=-]* (?:\S+ )?--?[a-z][\w=-]* (?:\S+ )?--?[a-z]"
)
_BREAK = re.compile(r"(?<![.!?])[.!?]++[\"'”)*]*+(?:\s+|$)|[。！？]+\s*|\u3000+")
_ABBREVIATION = re.compile(r"(?i)\b(?:e\.g|i\.e|eg|ie|vs|cf|approx|dr|mr|mrs|ms|z\.b|p\.ej)$|^\W*\d+$")
_VERBATIM = re.compile(r"`[^`]{1,200}`|\"[^\"]{1,300}\"|“[^”]{1,300}”")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)、])\s")
_HEADING = re.compile(r"^(?:#{1,6} |\*\*[^*\n]{2,60}\*\*:?[ \r]*$| {0,8}(?:[-*]|\d+\.) \*\*)", re.MULTILINE)
_TEMPLATE = re.compile(
    r"^\W{0,4}(?:you are (?:an?|the) [\w -]{0,40}(?:agent|assistant|reviewer|expert|engineer|developer|specialist"
    r"|architect)"
    r"|your (?:task|job|role|goal) is|act as an? |implement the following plan|this session is being continued"
    r"|base directory for this skill|acceptance criteria|output format|(?:high|medium|low) severity"
    r"|verify each finding|prompt for ai agents|potential issue|nitpick|suggested (?:fix|change)|in @?\S+ around lines?"
    r"|你是一[个名位]|あなたは.{0,30}です)",
    re.IGNORECASE | re.MULTILINE,
)


class Span(NamedTuple):
    start: int
    end: int
    listed: bool = False

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Prose(NamedTuple):
    sentences: list[Span]
    pasted_lines: int
    # Laid out or worded as templates, review bots and agents write.
    templated: bool


def prose_of(text: str) -> Prose:
    sentences: list[Span] = []
    pasted = 0
    for start, end in _unfenced(text):
        for line in _LINE.finditer(text, start, end):
            if _END_CHARACTERS < line.start() < len(text) - _END_CHARACTERS:
                continue
            content = line[0][:_END_CHARACTERS]
            if _is_pasted(content):
                pasted += 1
            else:
                sentences += islice(_sentences(content, line.start()), _MOST_SENTENCES)
    if len(sentences) > _MOST_SENTENCES:
        sentences[_MOST_SENTENCES * 3 // 4 : -_MOST_SENTENCES // 4] = []
    # Nobody types the same sentence twice in one turn, but logs do repeat.
    counts = Counter(span.of(text) for span in sentences)
    sentences = [span for span in sentences if counts[span.of(text)] == 1 or len(counts) == 1]
    head = text[:_END_CHARACTERS]
    return Prose(sentences, pasted, len(_HEADING.findall(head)) >= 3 or bool(_TEMPLATE.search(head)))


def masked(line: str) -> str:
    """The line with code spans and quotations blanked, so that their punctuation ends nothing."""
    return _VERBATIM.sub(lambda match: "x" * len(match[0]), line)


def _unfenced(text: str) -> Iterator[tuple[int, int]]:
    """The stretches outside code fences and outside pairs of tags."""
    hidden = [(fence.start, fence.end) for fence in typed_fences(text)]
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        if not tag[1]:
            opened.setdefault(tag[2], tag.start())
        elif tag[2] in opened:
            hidden.append((opened.pop(tag[2]), tag.end()))
    at = 0
    for start, end in sorted(hidden):
        if start > at:
            yield at, start
        at = max(at, end)
    yield at, len(text)


def _is_pasted(line: str) -> bool:
    line = line[:LONGEST_QUOTE]
    if _PASTED_LINE.match(line) or (line.startswith(("    ", "\t")) and not _LIST_ITEM.match(line)):
        return True
    line = _VERBATIM.sub("", line) if line[0] != '"' else line
    return bool(_MACHINE_TEXT.search(line)) or sum(map(str.isalpha, line)) < len(line.strip(" !")) * 0.45


def _sentences(line: str, offset: int) -> Iterator[Span]:
    listed = bool(_LIST_ITEM.match(line))
    plain = masked(line)
    ends = [
        match.end()
        for match in _BREAK.finditer(plain)
        if not _ABBREVIATION.search(plain[max(0, match.start() - 8) : match.start()])
    ]
    start = 0
    for end in [*ends, len(line)]:
        for piece_start, piece_end in _within_limit(line, start, end):
            piece = line[piece_start:piece_end]
            if any(map(str.isalpha, piece)):
                lead = len(piece) - len(piece.lstrip())
                yield Span(offset + piece_start + lead, offset + piece_start + len(piece.rstrip()), listed)
        start = end


def _within_limit(line: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cuts a run-on sentence at its commas, or failing that its spaces."""
    while end - start > LONGEST_QUOTE:
        limit = start + LONGEST_QUOTE
        cut = max(line.rfind(mark, start, limit) for mark in (", ", "; ", "，"))
        if cut <= start:
            cut = line.rfind(" ", start, limit)
        cut = cut + 1 if cut > start else limit
        yield start, cut
        start = cut
    yield start, end
