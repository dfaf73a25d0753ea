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
# Markup that a sentence speaks of: "wrap dates in <time>...</time>".
_INLINE_PAIR = re.compile(r"\w <[A-Za-z]+>[^\s<]{0,40}</[A-Za-z]+>")
_LINE = re.compile(r"[^\n\r]+")
# How a line ends, or the next begins, when one sentence was wrapped over both.
_LINKS = "and|or|but|unless|except|without|until|when|if|on|in|into|to|for|from|with|of|that|which|before|after"
_OPEN_END = re.compile(rf"(?:,|\b(?:{_LINKS}|the|a|an))$")
_CARRIES_ON = re.compile(rf"(?:{_LINKS})\b")
_WRAP_WIDTH = 60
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
    # Its sentence goes on before it, or after it, in words that cannot be quoted with it.
    cut_before: bool = False
    cut_after: bool = False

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
        for line in _lines(text, start, end):
            content = line.of(text)[:_END_CHARACTERS]
            if _is_pasted(content):
                pasted += 1
            else:
                sentences += islice(_sentences(content, line.start), _MOST_SENTENCES)
                if sentences and sentences[-1].end >= line.start and _runs_into_a_paste(text, sentences[-1], end):
                    sentences[-1] = sentences[-1]._replace(cut_after=True)
    if len(sentences) > _MOST_SENTENCES:
        sentences[_MOST_SENTENCES * 3 // 4 : -_MOST_SENTENCES // 4] = []
    # Nobody types the same sentence twice in one turn, but logs do repeat.
    counts = Counter(span.of(text) for span in sentences)
    sentences = [span for span in sentences if counts[span.of(text)] == 1 or len(counts) == 1]
    head = text[:_END_CHARACTERS]
    return Prose(sentences, pasted, len(_HEADING.findall(head)) >= 3 or bool(_TEMPLATE.search(head)))


def _lines(text: str, start: int, end: int) -> list[Span]:
    """A sentence that was wrapped stays on one."""
    lines: list[Span] = []
    before = ""
    for line in _LINE.finditer(text, start, end):
        if _END_CHARACTERS < line.start() < len(text) - _END_CHARACTERS:
            continue
        if lines and text[lines[-1].end : line.start()] in ("\n", "\r\n") and _wraps(before, line[0].strip()):
            lines[-1] = Span(lines[-1].start, line.end())
        else:
            lines.append(Span(*line.span()))
        before = line[0]
    return lines


def _wraps(line: str, following: str) -> bool:
    line = line.rstrip()
    if not following[:1].islower() or not (line[-1:].isalnum() or line.endswith((",", "`", ")"))):
        return False
    is_sentence = line[0].isupper() and (len(line) >= _WRAP_WIDTH or following.endswith("."))
    linked = is_sentence or _CARRIES_ON.match(following) or _OPEN_END.search(line[-12:])
    return bool(linked) and not _is_pasted(line.lstrip()) and not _is_pasted(following)


def _runs_into_a_paste(text: str, sentence: Span, end: int) -> bool:
    """Whether a fence or a pair of tags, which begins at `end`, stands where the rest of the sentence should."""
    return end < len(text) and text[sentence.end - 1].isalnum() and text[sentence.end : end] in ("", " ")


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
            start = opened.pop(tag[2])
            if not _INLINE_PAIR.fullmatch(text, max(start - 2, 0), tag.end()):
                hidden.append((start, tag.end()))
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
                yield Span(
                    offset + piece_start + lead,
                    offset + piece_start + len(piece.rstrip()),
                    listed,
                    piece_start > start,
                    piece_end < end,
                )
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
