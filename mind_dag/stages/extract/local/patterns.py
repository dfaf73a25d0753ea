"""Sentence shapes that speak for or against a lasting statement, with their weight in log-odds."""

import re
from functools import cache
from typing import NamedTuple

from mind_dag.stages.extract.local.lexicon import PACKAGE_MANAGERS, Reading

# The start of the sentence or of a clause, after any filler.
OPEN = r"(?:^|[,:(!]|FILLER|REMEMBER|TOLD|FOREVER|LATER) (?:PAST )?"
_START = r"^ (?:FILLER |REMEMBER |, )*"
_SUBJECT = r" (?:(?:YOU|WE) (?:MUST|SHOULD)|(?:ENSURE|REMEMBER)(?: to| YOU| WE)?) |^ (?:FILLER )*WE "
CRAFT = "(?:PROCESS|STYLE|TALK|TOOL|LANGUAGE|COMPAT|CONSENT)"
# Any one class of the same clause.
_ANY = r"(?:[^ ,]+ )"
# A verb in the imperative, as far as its class can tell.
_VERB = "(?:x|z|USE|TASK|PROCESS|TALK|STYLE|TOOL|ENSURE|CONSENT|run|keep|write|put|make|do|be|check|work|have)"
# Nothing in the sentence points at the job in hand.
_GENERAL = r"(?!.* (?:THIS|IT|NOW|UI|BUG|HEDGE|\?) )"
_KIN = r"(?:FAMILY|PERSON|(?:MY|OUR) (?:\w+ )?(?:PERSON|ROLE))"
_ORDER = "(?:DONT|NEVER|ALWAYS|STOP|USE|MUST|SHOULD|ENSURE|REMEMBER|LANGUAGE|CONSENT|PROCESS|TALK)"


class Pattern(NamedTuple):
    name: str
    weight: float
    # The pattern is tried only on sentences that have one of these classes.
    needs: str
    regex: str = ""
    # If any are given, the sentence must also have one of these words.
    words: frozenset[str] = frozenset()


# The sentence says outright that it is meant to last. Nothing is published without one of these.
OUTRIGHT = (
    Pattern("from-now-on", 3.0, "FOREVER"),
    Pattern("next-time", 2.0, "LATER", rf"{_START}LATER (?!IT |the |WE SHOULD|I |WANT)(?:\S+ ){{0,5}}{_ORDER} "),
    Pattern("always-or-never", 2.0, "ALWAYS NEVER", rf"(?:{OPEN}|{_SUBJECT})(?:ALWAYS|NEVER) {_VERB} "),
    Pattern(
        "always-about-craft",
        1.5,
        "ALWAYS NEVER",
        rf"(?:{OPEN}|{_SUBJECT}| YOU are )(?:ALWAYS|NEVER) (?!xs |xed |BUG |x in )(?:\S+ ){{0,4}}{CRAFT} "
        rf"| {CRAFT} (?:\w+ )?(?:(?:SHOULD |MUST |z )(?:ALWAYS|NEVER)|NEVER {_VERB}) (?!BUG)",
    ),
    Pattern(
        "plain-order",
        2.5,
        "ALWAYS NEVER",
        rf"{_START}(?:ENSURE (?:to |YOU ))?(?:ALWAYS|NEVER) {_VERB} (?!.*(?:UI|NUMBER|WHEN (?!YOU)))"
        rf"|{_START}USE (?:ALWAYS|NEVER) (?!.*UI)",
    ),
    Pattern(
        "you-must",
        2.0,
        "ALWAYS NEVER",
        rf"{OPEN}(?:YOU|AGENT) (?:MUST |SHOULD )?(?:ALWAYS|NEVER) (?:{_VERB}|ACCESS) ",
        frozenset(("should", "must")),
    ),
    Pattern(
        "not-ever",
        3.0,
        "SHOULD MUST",
        rf"^(?!.* UI ).* (?:SHOULD|MUST) (?:NOT )?be xed {_ANY}{{0,3}}(?:$|,|!)",
        frozenset(("ever",)),
    ),
    Pattern("where-it-goes", 1.5, "LIVES", rf"{_START}(?:\w+ ){{1,2}}(?:ALWAYS|NEVER) LIVES "),
    Pattern(
        "given-up",
        2.0,
        "CEASED",
        rf"{OPEN}(?:(?:WE|I) (?:CEASED (?:USE|PROCESS)|DONT USE {_ANY}{{1,3}}CEASED)"
        rf"|DONT (?!{_ANY}*(?:the|IT|THIS|UI) ){_ANY}{{2,7}}CEASED) ",
    ),
    Pattern(
        "house-style",
        1.5,
        "USE STYLE",
        rf"{_START}USE (?!the |THIS |IT |a |an |that )(?:{_ANY}{{1,5}}EVERYWHERE|(?:NUMBER |x )?(?:STYLE|PROCESS)"
        rf" (?:\w+ STYLE )?(?:FILLER )?$)|{_START}one \w+ (?:\w+ )?STYLE (?:FILLER )?$",
    ),
    Pattern("my-habit", 1.5, "I", rf"{OPEN}I (?:ALWAYS|NEVER|USUALLY) (?:USE|PROCESS|WANT|work|write) "),
    Pattern("my-tool", 2.0, "USE", rf"{OPEN}(?:I|IAM) (?:UNLESS |FILLER )?USE (?:TOOL|OS) (?!to |FILLER (?:IT|I|BUG))"),
    Pattern(
        "before-every-commit",
        1.0,
        "BEFORE",
        r" (?:ENSURE|REMEMBER|MUST|SHOULD) (?:to |YOU )?(?:run|PROCESS) (?:\S+ ){0,6}BEFORE (?:YOU )?PROCESS ",
    ),
    Pattern(
        "on-an-occasion",
        2.0,
        "BEFORE WHEN",
        rf"^{_GENERAL}(?:{_START}(?:(?:ENSURE|REMEMBER) (?:to )?)?(?:run|PROCESS|ENSURE the) (?:the )?"
        rf"(?:PROCESS|TOOL|CODE) {_ANY}{{0,3}}BEFORE (?:YOU )?(?:(?:x|xing|TASK) a )?PROCESS $"
        rf"|{_START}(?:BEFORE|WHEN) (?:YOU (?:TASK|x) (?:a|an)|xing (?:xs|a|an)) {_ANY}{{0,2}}, "
        rf"(?:REMEMBER|ENSURE|TASK|run) {_ANY}{{0,4}}PROCESS "
        rf"|{_START}CONSENT xing (?:ALL |new )?(?:PROCESS|xs) $)",
    ),
    Pattern(
        "every-one-needs",
        2.5,
        "ALL new PROCESS",
        rf"^{_GENERAL}{_START}(?:(?:ALL|new) (?:\w+ ){{1,2}}(?:MUST|SHOULD) (?:have|USE) (?:a |an )?{CRAFT}"
        rf"|ALL PROCESS (?:xs|need) (?:a|an) {CRAFT}) ",
    ),
    Pattern(
        "as-a-habit",
        1.5,
        "USUALLY",
        rf"^{_GENERAL}(?:{_START}USUALLY (?:, )?(?:USE|DONT) {_ANY}{{0,2}}{CRAFT} "
        rf"|{_START}(?:WANT to )?(?:USE|DONT) {_ANY}{{0,2}}{CRAFT} (?:FILLER \w+ )?USUALLY $)",
    ),
    Pattern("only-this-tool", 2.0, "UNLESS", rf"{_START}UNLESS USE TOOL (?:$|in PROJECT |here )", frozenset(("only",))),
    Pattern("never-want", 2.0, "NEVER", rf"^{_GENERAL}{_START}(?:I|WE) NEVER x to .*{CRAFT} ", frozenset(("want",))),
    Pattern(
        "code-layout",
        2.5,
        "STYLE",
        rf"{_START}(?:USE (?:NUMBER \w+|STYLE) (?:for|as) (?:\w+ )?STYLE|keep STYLE x NUMBER xs) $",
    ),
    Pattern(
        "after-each-change",
        1.5,
        "WHENEVER",
        rf"^{_GENERAL}{_START}YOU (?:SHOULD|MUST) (?:run )?(?:the )?(?:PROCESS|TOOL|CODE) WHENEVER (?!I )",
    ),
    Pattern(
        "in-a-folder",
        2.5,
        "PATH",
        rf"^{_GENERAL}{_START}(?:in|for|x) PATH (?:, )?(?:(?:ALWAYS|NEVER) {_VERB}|(?:WE )?USE TOOL) ",
    ),
    Pattern("told-before", 1.5, "TOLD", rf" TOLD (?:\S+ ){{0,4}}(?:{_ORDER}|NOT|{CRAFT}) "),
    Pattern(
        "remember",
        1.5,
        "REMEMBER",
        rf"{OPEN}REMEMBER (?:: |(?:[,:] )?(?:\S+ ){{0,4}}(?:WE|YOU|IAM|OUR|PROJECT|OS|TOOL|ALL|BEFORE|DONT|NEVER"
        rf"|ALWAYS|USE|MUST|LIVES) )"
        r"|BEFORE .* REMEMBER ",
    ),
    Pattern("prefer", 2.0, "PREFER", r" PREFER (?!(?:the|a|an|THIS|IT|that|NUMBER|x NUMBER|x NAME) )"),
    Pattern("taste", 1.5, "LIKE NOWANT", rf" (?:LIKE|NOWANT) (?:(?:x|xed|xing|USE|ALL) ){{0,2}}(?:{CRAFT}|xs|YOU) "),
    Pattern(
        "we-do",
        1.5,
        "WE PROJECT",
        rf"{OPEN}(?:WE|PROJECT) (?:FILLER |UNLESS |USUALLY |are |is )?"
        r"(?:USE (?!THIS|IT|the |that )|(?:DONT|are NOT|NOT) (?:USE|PROCESS|do|write) (?!the |IT |THIS )"
        r"|(?:ALWAYS|NEVER) (?!get|have|x x $))"
        r"|^ USE TOOL PROJECT |^ PROJECT z TOOL z USE |^ (?:WE|PROJECT) (?:z )?ALWAYS "
        r"|^ WE PROCESS (?:to|on|with|via|from) ",
    ),
    Pattern(
        "in-this-project",
        1.0,
        "PROJECT",
        rf"{OPEN}(?:in |for |x )?PROJECT (?:, )?(?:\S+ ){{0,2}}(?:WE|{_ORDER}) |{_START}in PROJECT (?:, )?ALL ",
    ),
    Pattern(
        "whenever",
        1.5,
        "WHENEVER",
        rf" WHENEVER (?:YOU (?!x to|have|MUST)|(?!I |WE )(?:\S+ ){{0,5}}PROCESS (?!BUG|z BUG))"
        rf"|{OPEN}(?:run |write |TASK )(?:\w+ )?(?:PROCESS|TOOL) WHENEVER (?!I )|{OPEN}PROCESS {_ANY}?WHENEVER (?!I )",
    ),
    Pattern(
        "all-of-a-kind",
        1.0,
        "SHOULD MUST",
        rf"{OPEN}(?:ALL (?:\w+ ){{0,2}}(?:PROCESS|STYLE)|ALL new \w+|STYLE|PROCESS(?= SHOULD USE)) (?:SHOULD"
        rf"|MUST) (?!x $)|{_START}(?:ALL {_ANY}{{1,3}}|PROCESS )MUST USE (?:STYLE|PROCESS) ",
    ),
    Pattern(
        "stop-doing", 1.5, "STOP", rf"{OPEN}STOP (?:xing|USE|STYLE|TALK|CONSENT|z) | (?:USE|{CRAFT}|z) STOP (?:,|!|$)"
    ),
    Pattern(
        "forbid-craft",
        1.5,
        "DONT NOT",
        rf"{OPEN}(?:YOU )?DONT (?:(?!the |THIS |IT )\w+ ){{0,3}}(?:STYLE|TOOL) |^ NOT STYLE (?!xed|is|are)",
    ),
    Pattern(
        "forbid-habit",
        0.7,
        "DONT",
        rf"{OPEN}DONT (?:USE (?:the (?=CODE|ALL))?(?:IDENT|CODE|FLAG|QUOTE|NAME|ALL|xs) "
        rf"|(?:PROCESS|x \w+) (?:x )?(?:to|in|on) PROCESS "
        r"|(?:run|TASK) PROCESS ,|(?:x|z|TASK|write|make) PROCESS (?:$|z |,))"
        r"| PROCESS z PROCESS (?:z )?DONT ",
    ),
    Pattern(
        "only-by-consent",
        2.0,
        "CONSENT",
        r"(?<! I) (?:DONT|NEVER|ALWAYS|UNLESS) (?:\S+ ){1,9}CONSENT | (?:DONT|NEVER|ALWAYS|STOP) CONSENT (?!THEN)"
        r"| CONSENT (?:\S+ ){0,3}(?:DONT|BEFORE) ",
    ),
    Pattern(
        "package-manager",
        1.5,
        "USE",
        r"^ (?:FILLER |NOT |[,!] |YOU |SHOULD |MUST )*USE (?:TOOL ){1,2}(?:$|!|FILLER|,|NOT|INSTEAD|for |here|run|to )",
        PACKAGE_MANAGERS,
    ),
    Pattern(
        "this-tool-not-that",
        2.0,
        "TOOL",
        r" (?:USE|IT) TOOL (?:\w+ )?(?:, )?(?:FILLER )?(?:NOT|INSTEAD) (?:TOOL|IDENT|CODE) | IT TOOL here "
        r"| TOOL INSTEAD TOOL z USE ",
    ),
    Pattern(
        "language",
        2.5,
        "LANGUAGE",
        r"^(?!.* (?:TASK|UI) | the )(?:.* (?:TALK|STYLE|write (?:ALL )?PROCESS) (?:\S+ ){0,3}LANGUAGE "
        r"|.* LANGUAGE (?:\S+ ){0,2}TALK )"
        r"|^ (?:FILLER |USE |z )+LANGUAGE $",
    ),
    Pattern(
        "no-compatibility",
        2.5,
        "COMPAT",
        r" (?:DONT|NEVER|LIKE|NOWANT|WE have) (?:\S+ ){0,4}COMPAT | COMPAT (?:\S+ ){0,2}(?:NOT|DONT) |^ NOT COMPAT ",
    ),
    Pattern(
        "about-me",
        2.5,
        "IAM I MY",
        rf"{OPEN}(?:IAM (?:(?!(?:NOT |x )?xing ){_ANY}{{0,3}}(?:SKILL|ROLE)|(?:(?:on|USE|xing|a) ){{0,3}}OS)"
        rf"|I (?:z )?(?:USE|work on) (?:a |z )?OS"
        rf"|I (?:\w+ ){{0,2}}SKILL|MY {_ANY}{{0,2}}is (?:a )?OS) ",
    ),
    Pattern(
        "about-someone",
        1.5,
        "PERSON ROLE",
        r" (?:is|are) (?:MY |OUR )(?:\w+ )?(?:PERSON|ROLE) | NAME is PERSON | PERSON NAME | PERSON is NAME ",
    ),
    Pattern(
        "introduction",
        3.0,
        "PERSON ROLE FAMILY",
        rf"{_START}(?:(?:x|xs|NAME) (?:NAME )?(?:is|,) {_KIN} (?:$|,|FILLER)|{_KIN} is NAME (?:NAME )?(?:$|,)"
        rf"|PERSON NAME $|{_KIN} (?:, )?NAME (?:, )?(?:is a|is an|LIVES|xs (?:at|in|for) ))",
    ),
    Pattern(
        "years-of", 2.5, "I", rf"{_START}I (?:have )?been (?:xing|USE) {_ANY}{{1,3}}for \S+ xs ", frozenset(("years",))
    ),
    Pattern("answer-style", 2.0, "TALK", rf"{_START}(?:keep (?:YOU |ALL )?TALK |be |TALK USUALLY )TALK "),
    Pattern(
        "names-the-tool",
        1.5,
        "PROCESS",
        rf"{_START}(?:the |OUR )?PROCESS (?:here )?(?:is TOOL |(?:is |are )?LIVES (?:TOOL|CODE) )(?!BUG|xing)",
    ),
    Pattern("private", 2.0, "PRIVATE", rf"{_START}(?:(?:IAM|I) (?:\w+ ){{0,2}})?PRIVATE "),
    Pattern("what-i-am", 2.0, "PRIVATE", rf"{_START}(?:IAM (?:a )?PRIVATE|PRIVATE (?:a|an|NAME)) "),
    Pattern("family", 1.0, "FAMILY", rf"{_START}FAMILY (?:NAME |is |xs )| is FAMILY "),
    Pattern(
        "write-it-down",
        3.0,
        "MEMO",
        r" (?:TASK|write|put|REMEMBER|x) (?:\w+ ){0,3}MEMO (?:\w+ ){0,3}(?:that|:|QUOTE|ALWAYS|NEVER|DONT) (?!IT)",
    ),
)

PERSONAL = frozenset(("about-me", "about-someone", "introduction", "years-of", "private", "what-i-am", "family"))

HINTS = (
    Pattern("project", 0.5, "PROJECT EVERYWHERE"),
    Pattern("habit", 0.5, "USUALLY"),
    Pattern("access", 1.5, "ACCESS", r" YOU (?:\w+ ){0,2}ACCESS "),
    Pattern("where-things-live", 1.0, "LIVES"),
    Pattern(
        "our-setup",
        1.0,
        "OUR MY",
        rf"{OPEN}(?:\w+ ){{0,2}}(?:OUR|MY) (?:\w+ ){{1,3}}(?:is|are|has|USE|LIVES) (?!BUG|NOT|THEN|xing)",
    ),
    Pattern("while-working", 1.0, "WHEN BEFORE", r" (?:WHEN|BEFORE) (?:YOU (?:\w+ )?PROCESS|PROCESS|xing) "),
    Pattern("forbid-process", 1.0, "DONT", rf"{OPEN}(?:YOU )?DONT {_ANY}{{0,4}}(?:PROCESS|TALK) "),
    Pattern("use", 0.7, "USE", rf"{OPEN}(?:YOU |SHOULD |MUST |can )*USE (?!the |THIS |IT |a )"),
    Pattern("for-all", 0.7, "ALL", rf" ALL (?:\w+ )?{CRAFT} (?:\w+ )?(?:SHOULD|MUST|to) | for ALL "),
    Pattern("style", 0.7, "STYLE"),
    Pattern("workflow", 0.4, "TOOL OS PROCESS"),
    Pattern("we", 0.6, "WE OUR"),
    Pattern("firm", 0.6, "DONT NEVER MUST ENSURE INSTEAD SHOULD"),
    Pattern("particulars", -0.6, "IDENT NUMBER"),
    Pattern("heap-of-names", -0.5, "IDENT PATH CODE NAME", r"(?: (?:IDENT|PATH|CODE|NAME)\b.*){3}"),
    Pattern("now", -2.0, "NOW"),
    Pattern("question", -2.0, "?", r"^(?! (?:FILLER |, )*(?:STOP|DONT) ).* \? (?:! )?$"),
    Pattern("request", -0.7, "ASK TASK WH", r"^ (?:FILLER |, |THEN )*(?:ASK|TASK|WH) "),
    Pattern("interface", -1.0, "UI"),
    Pattern("bug", -0.7, "BUG", rf"^(?!{_START}(?:ALWAYS|NEVER) {_VERB} )"),
    Pattern("pointing", -0.5, "THIS IT"),
    Pattern("hedge", -0.5, "HEDGE"),
    Pattern("report", -1.0, "I", r"^ (?:FILLER |, )*I (?:NOT (?!USE)|xed |PAST )"),
    Pattern("past", -0.3, "PAST"),
    Pattern("one-code-path", -1.0, "WHEN", r" (?:ALWAYS|NEVER) (?:\w+ ){1,3}WHEN (?:the|IT|there) "),
    Pattern("sequence", -0.5, "THEN"),
)


# A long sentence that orders nothing and speaks of nobody describes something, as a README or a review does.
_VOICE = frozenset(
    "ALWAYS NEVER DONT STOP MUST SHOULD ENSURE USE LIVES I IAM MY WE OUR YOU WANT NOWANT LIKE PROJECT z".split()  # noqa: SIM905
)
_SHORT = 12
_PROSE = -1.0


class Evidence(NamedTuple):
    log_odds: float
    # The names of the OUTRIGHT patterns that fit.
    outright: frozenset[str]


def evidence(reading: Reading) -> Evidence:
    present, shape = frozenset(reading.classes), reading.shape
    outright = [pattern for pattern in _worth_trying(OUTRIGHT, present) if _fits(pattern, reading, shape)]
    hints = sum(pattern.weight for pattern in _worth_trying(HINTS, present) if _fits(pattern, reading, shape))
    # Several ways of saying "this lasts" are mostly the same evidence.
    weights = sorted((pattern.weight for pattern in outright), reverse=True)
    stated = sum(weight / 2**rank for rank, weight in enumerate(weights))
    is_prose = not outright and len(reading.classes) > _SHORT and present.isdisjoint(_VOICE)
    return Evidence(stated + hints + _PROSE * is_prose, frozenset(pattern.name for pattern in outright))


_NEEDS = {pattern.name: frozenset(pattern.needs.split()) for pattern in (*OUTRIGHT, *HINTS)}


def _worth_trying(patterns: tuple[Pattern, ...], present: frozenset[str]) -> list[Pattern]:
    return [pattern for pattern in patterns if not present.isdisjoint(_NEEDS[pattern.name])]


def _fits(pattern: Pattern, reading: Reading, shape: str) -> bool:
    return not (pattern.words and pattern.words.isdisjoint(reading.words)) and matches(pattern.regex, shape)


def matches(regex: str, shape: str) -> bool:
    return _compiled(regex).search(shape) is not None


@cache
def _compiled(regex: str) -> re.Pattern[str]:
    """Compiled on first use, since a run with a few new turns needs few of them."""
    return re.compile(regex)
