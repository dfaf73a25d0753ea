"""Whether a line has a clause about the speaker or another person.

What may be said of somebody is endless, so the lists here name what is harmless, and all else is a remark.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from mind_dag.stages.extract.local.lexicon import read
from mind_dag.stages.extract.sensitive import touches_private_life

_CODE = re.compile(r"`[^`]*`|\S+://\S+|<[^<>]*>|\bi\.e\b|\bI/O\b|\w*[/\\_][\w./\\-]+")
_CLAUSE_END = re.compile(r"[,;:.!?](?:\s+|$)|[()\n，。；—]|\s[-–]+\s|\s(?=(?:because|since|as|cause|so|but)\s)")
_OWNER = r"the\ (?:owner|maintainer)"
_SPEAKER = re.compile(
    rf"(?ix)(?<![\w.-])(?:i|im|ive|my|me|myself|mine|{_OWNER}|the\ user(?='s|\ (?:is|has|was)\b))(?![\w-])"
)
_AUXILIARY = r"""(?:'d|'ll|'ve|\ (?:would|will|can|could|do|did|have|had|not|don'?t|didn'?t|haven'?t
    |really|just|always|never|already|also|explicitly|specifically|usually|generally|strongly|much|only|still|actually))*"""
# The speaker as the one who directs the work.
_AT_WORK = re.compile(
    rf"""(?ix)\b(?:i|{_OWNER}){_AUXILIARY}\ (?:
        (?:prefer|rather|ask|say|said|tell\ you|told\ you|mean|meant|think|expect|approve|confirm|request|review|merge
          |commit|push|deploy|test|run|paste|specif(?:y|ie)|mention|give\ you|agree|decide|handle|manage)(?:s|e?d)?
        |(?:want|like|need|hate|love|dislike|use)s?(?!\ (?:to|a|an|time|being|having)\b)
        |(?:want|like|need)s?\ to\ (?:see|review|read|check|know|test|approve|use|keep|run|understand))\b
    |\b(?:ask|tell|show|give|let|remind|warn|notify|send|asking|telling|showing|giving|walk|talk)
        \ (?:me|{_OWNER})\b(?!')
    |\b(?:with|to|by|from|wait\ for)\ (?:me|{_OWNER})\b(?!')|\bmyself\b
    |\bfor\ (?:me|{_OWNER})\ to\ (?:review|approve|check)
    |\b(?:my|{_OWNER}'s)\ (?:(?:explicit|own|local|prior|exact|existing|uncommitted)\ )?
        (?:approval|permission|ok|go-ahead|confirmation|consent|review|instruction|request|question|code|change|edit|commit
        |branch|branches|file|comment|repo|project|test|machine|config|setting|style|preference|prompt|work|pr|input)s?\b"""
)
_THIRD_PERSON = re.compile(
    r"(?i)\b(?:he|she|him|his|hers?|himself|herself|mrs?|dr)\b(?!-)|(?<![\w/])@[a-z]+ (?:is|has|was)\b"
    r"|\b(?:the|our|that) (?:\w+ )?(?:intern|boss|ceo|cto|founder|contractor|freelancer|colleague|teammate|guy|junior"
    r"|hire|designer|(?:team|tech) lead)s?\b|\b(?:doctor|dentist|nurse|lawyer|landlord|physio)s?\b"
)
_NAME = re.compile(r"(?<![\w.@#-])[^\W\d_a-z](?:'[A-Z])?[^\W\d_A-Z]+(?:-[A-Z][a-z]+)?(?![\w-]|\.\w)")
_UNCAPITALISED_NAME = re.compile(
    r"\b(?:ask|ping|cc|trust|bother|tell|assign \S+ to) ([a-z]{3,})(?: for| about| on| to|$)"
)
# Where a tool, a place or a label stands.
_BEFORE_A_THING = re.compile(
    r"(?i)(?:\b(?:the|an?|each|every|any|all|new|us(?:e|es|ing)|prefers?|not|over|in|into|on|at|via|with|than|of|like|as|to|for"
    r"|install|import|run|start|pin|update|upgrade|or|and|is|are|under|called|named) |[\"'/“*] ?)$"
)
# Only people are on the receiving end of these.
_ADDRESSED = re.compile(
    r"(?i)\b(?:ask|ping|tell|e-?mail|cc|tag|bother|disturb|trust|invite|notify|message|page|blame|let|loop in|thank"
    r"|(?:assign|mention|talk|speak|send|give|forward|explain|escalate|reviews?|prs?|code|commits?|anything|work)"
    r"\w*(?: \S+){0,3} (?:to|from|by)|(?:check|pair|meetings?|calls?|argue|share\w*(?: \S+){0,3}) with|wait for)\s$"
)
# The name is what the clause is about: it owns something, or a verb follows.
_SPOKEN_OF = re.compile(
    r"(?:'s\b|(?: (?:just|always|never|often|still|only|usually|really|already))?"
    r" (?:is|was|has|had|does|did|will|won|can|cannot|got|left|quit|went|took|broke|lost|and I|who)(?:n?'t|nt)?\b"
    r"|(?: (?:just|always|never|often|still|only|usually|really|already))?"
    r" (?!as |its |this |plus )[a-z]+(?:[^s\W]s|ed) \w)"
)
_LEADS_A_CLAUSE = re.compile(r"(?i)\b(?:as|and|or) $")
_COMMON_NOUN = re.compile(r"\w{3,}(?:ing|tion|sion|ment|ness|ity|ware|base|age|ure|put|[^aeiuos]s|[^l]es)$")
_PRODUCTS_AND_DAYS = frozenset(
    "claude codex cursor gemini copilot chrome chromium safari firefox vercel netlify heroku railway render stripe "  # noqa: SIM905
    "supabase firebase cloudflare azure google apple slack jira sentry redis postgres kafka nginx keycloak github "
    "gitlab jenkins terraform kubernetes prisma django flask rails react vue angular svelte next node python java rust "
    "go swift kotlin ruby vite webpack playwright jest tailwind excel windows linux android "
    "monday tuesday wednesday thursday friday saturday sunday "
    "it this that there what which each every all one everything nothing the a an new no only".split()
)
_OTHER_LANGUAGES = re.compile(
    r"(?i)\b(?:estoy|tengo|soy|estou|tenho|sou|suis|j'ai|ich (?:bin|habe|muss)|sono|ho|ik (?:ben|heb)|mis?|minha|meu"
    r"|mon|mes|meine?[mnr]?|ella|elle|ela|меня|мо[йяеи]|она?)\b(?![-.]\w)|我(?![们們])|[他她](?![们們])(?<!其他)|私|僕|彼女|さん|제가|내가|저는"
)
_WORD = re.compile(r"[^\W_]{4,}")


def _stands_for_a_person(before: str, after: str) -> bool:
    """An unknown name does, unless it stands where a thing would."""
    if _ADDRESSED.search(before) or after.startswith("'s"):
        return True
    if not before:
        return bool(re.match(r" [a-z]", after))
    if _BEFORE_A_THING.search(before):
        return bool(_LEADS_A_CLAUSE.search(before) and _SPOKEN_OF.match(after))
    # The second word of a longer name goes with the first.
    return not re.search(r" [A-Z]\w* $", before)


def _is_about_somebody(clause: str, *, opens: bool) -> bool:
    if _SPEAKER.search(_AT_WORK.sub(" ", clause)) or _THIRD_PERSON.search(clause) or _OTHER_LANGUAGES.search(clause):
        return True
    if "FAMILY" in read(clause).classes and re.search(r"(?i)\b(?:our|with|'s)\b", clause):
        return True
    for name in _NAME.finditer(clause):
        word, before = name[0].lower(), clause[: name.start()]
        if word in _PRODUCTS_AND_DAYS or read(word).classes[0] not in ("x", "xs", "xed", "xing", "PERSON"):
            continue
        after = clause[name.end() :]
        if re.search(r"(?i)\b(?:the|an?|each|every) $", before):
            continue
        if opens and not before:
            # At the start of a sentence a capital says nothing, so the verb decides.
            if not _COMMON_NOUN.match(word) and _SPOKEN_OF.match(after):
                return True
        elif _stands_for_a_person(before, after):
            return True
    addressed = _UNCAPITALISED_NAME.search(clause)
    return bool(addressed and read(addressed[1]).classes == ["x"] and addressed[1] not in _PRODUCTS_AND_DAYS)


@lru_cache(maxsize=4096)
def _remarks(text: str) -> tuple[str, ...]:
    plain, found = _CODE.sub("§", text.replace("’", "'")), []
    for sentence in re.split(r"(?<=[.!?])\s+", plain):
        for number, clause in enumerate(map(str.strip, _CLAUSE_END.split(sentence))):
            if touches_private_life(clause) or _is_about_somebody(clause, opens=not number):
                found.append(clause)
    return tuple(found)


def remarks_on_somebody(text: str) -> bool:
    return bool(_remarks(text)) or touches_private_life(text)


def keeps_a_remark(line: str, quotes: Iterable[str]) -> bool:
    """A model may reword "I have a clinic visit then" as "because of a clinic visit", which names nobody."""
    if remarks_on_somebody(line):
        return True
    kept = _words(line)
    for quote in quotes:
        remarked = _words(" ".join(_remarks(quote)))
        rest = _words(quote) - remarked
        # Where the whole quote is in the first person, it is the rule itself that was put that way.
        if len(rest & kept) > 0 and remarked & kept:
            return True
    return False


def _words(text: str) -> set[str]:
    return {word[:6] for word in _WORD.findall(text.lower())}
