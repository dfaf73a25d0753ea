"""Parse a rule into claims: what is wanted or forbidden, in place of what, and where."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from mind_dag.stages.memory.compare import english
from mind_dag.stages.memory.compare.alternatives import GROUP_OF
from mind_dag.stages.memory.compare.words import fold_case, read, stem, terms_of

_ACTIONS = terms_of(english.ACTIONS)
_VERBS = frozenset(["USE", "RUN", "WRITE", "KEEP"])
_MODALS = frozenset(["MUST", "NOT", "STOP", "NEEDLESS", "MAY"])
_OPENERS = _VERBS | _MODALS
_CONDITIONS = frozenset(["BEFORE", "AFTER", "WITHOUT", "UNTIL", "EXCEPT"])
_SCOPES = _CONDITIONS | {"IN", "WHEN"}
_BREAKS = frozenset(["END", "COMMA", "COLON", "AND", "OR", "BUT"])
_REQUEST = re.compile(r"\b(?:(?:can|could|would|will) (?:you|we)|please|how many times|ok(?:ay)?\?)")
_REPORT = re.compile(
    r"(?:\w+[,.!] )?(?:why\b|you(?:'ve| have| just)? (?:\w+(?<!e)ed|keep|kept|did|ran|wrote|made|forgot|broke)\b"
    r"|(?:we|i) used to\b|(?:the|my|our) [\w ]{1,40} (?:don|doesn|didn|won)'?t \w+$"
    r"|(?!we |you )[\w ]{1,40} (?:is|are)(?: not|n'?t) \w+ing$)"
)
_LONGEST_LIST = 12
_NOTHING: frozenset[str] = frozenset()
_CODE = stem("code")
_LINE_LIMIT = terms_of("line max")


class Claim(NamedTuple):
    wanted: bool
    optional: bool  # "you may", "no need to"
    additive: bool  # "also"
    gated: bool  # about permission: unwanted is "ask first", wanted is "no need to ask"
    verb: str  # RUN, WRITE, KEEP or nothing
    core: frozenset[str]
    scope: frozenset[str]
    terms: frozenset[str]  # core and scope together
    rejected: frozenset[str]
    relation: str  # before, after, without or except
    anchor: frozenset[str]  # what the relation refers to
    order: tuple[str, ...]
    fragment: bool  # a bare phrase, with no verb or stance of its own


@dataclass(slots=True)
class _Clause:
    joint: str
    negations: int = 0
    modal: bool = False
    optional: bool = False
    additive: bool = False
    only: bool = False
    first: bool = False
    contrast: bool = False  # a bare "not X"
    instead: bool = False
    verb: str = ""
    relation: str = ""
    core: list[str] = field(default_factory=list)
    scope: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    anchor: list[str] = field(default_factory=list)
    order: list[str] = field(default_factory=list)

    @property
    def wanted(self) -> bool:
        return self.negations % 2 == 0


def _split(tokens: list[str]) -> list[tuple[str, list[str]]]:
    """Each clause with the mark that joins it to the one before. Reasons are left out."""
    pieces: list[tuple[str, list[str]]] = []
    joint, in_reason = "END", False
    piece: list[str] = []
    for token in [*tokens, "END"]:
        if token in _BREAKS:
            if piece and not _is_remark(piece, pieces):
                pieces.append((joint, piece))
                joint = token
            elif joint != "END":
                joint = token
            piece = []
            in_reason = in_reason and token in ("AND", "OR")
        elif token == "BECAUSE":
            in_reason = True
        elif not in_reason:
            piece.append(token)
    return pieces


def _is_remark(piece: list[str], earlier: list[tuple[str, list[str]]]) -> bool:
    """ "No, ..." before a rule, or "..., it's too slow" after one."""
    if piece in (["NOT"], ["NOT_BARE"], ["STOP"]):
        return not earlier
    if piece[0] == "even":  # "..., even the small ones" only stresses what came before
        return bool(earlier)
    return (
        piece[0] in ("IT", "THAT")
        and any(not token.isupper() for _, tokens in earlier for token in tokens)
        and not any(token in GROUP_OF or token in ("MUST", "MAY", "ONLY") or token in _CONDITIONS for token in piece)
    )


def _read_clause(joint: str, tokens: list[str]) -> _Clause:
    clause = _Clause(joint)
    if "PREFER" in tokens or "SWITCH" in tokens:
        tokens = _spell_out_choice(tokens)
    if "NOT_BARE" in tokens:
        clause.contrast = tokens[0] == "NOT_BARE" and _OPENERS.isdisjoint(tokens) and _ACTIONS.isdisjoint(tokens[1:2])
        tokens = ["NOT" if token == "NOT_BARE" else token for token in tokens]
    target = clause.core
    for at, token in enumerate(tokens):
        following = tokens[at + 1] if at + 1 < len(tokens) else ""
        if not token.isupper() or token == "ASK":
            target.append(token.lower())
            if target is not clause.rejected:
                clause.order.append(token)
            continue
        if token in _OPENERS and target is not clause.core:
            if target and (not clause.core or target is clause.rejected):
                target = clause.core  # "in tests use X": the opening condition is over
            elif token == "NOT" and target and following not in _OPENERS and tokens[at - 1] in GROUP_OF:
                target = clause.rejected
                continue
            elif token in ("NOT", "STOP") and not (target and following == ""):
                target.append("not")  # "if it is not covered" leaves the rule's own polarity alone
                continue
            elif token == "WRITE" and target is clause.anchor:
                target.append("write")
                continue
            elif token in _VERBS:
                continue
        if token in _VERBS:
            if clause.verb in ("", "USE") and not (clause.verb and clause.core):
                clause.verb = token
            elif token not in ("USE", clause.verb):
                clause.core.append(token.lower())
        elif token == "NOT" and clause.core and clause.wanted and _names_a_rival(clause, tokens, at):
            target = clause.rejected
        elif token == "STOP" and (clause.negations or clause.modal or following in _SCOPES):
            target.append("stop")
        elif token in ("NOT", "STOP", "NOT_AFTER", "NEEDLESS"):
            repeated = clause.negations and (token == "NOT_AFTER" or tokens[at - 1] == "NOT") and following != "RUN"
            clause.negations += 0 if repeated and following != "enabl" else 1
            clause.optional |= token == "NEEDLESS"
            clause.modal = True
        elif token in ("MUST", "MAY"):
            clause.optional |= token == "MAY"
            clause.modal = True
        elif token in ("OVER_OR_ABOVE", "UNDER") and following[:1].isdigit():
            target = clause.core
            target.append("max" if token == "UNDER" else "abov")
        elif token == "OVER" and following in _SCOPES:
            clause.relation, target = "EXCEPT", clause.anchor
        elif token == "OVER" or (token == "OVER_OR_ABOVE" and clause.wanted and clause.verb in ("", "USE")):
            target = clause.rejected
        elif token in ("THIS", "THAT"):
            # "This file" is not every file; "commits that are pushed" points at nothing.
            if following.islower() and (token == "THIS" or not target or (len(target) == 1 and _leads(clause))):
                target.append("this")
        elif token == "REPLACED_BY":
            clause.rejected, clause.core = clause.core[-1:], clause.core[:-1]
            target = clause.core
        elif token in _CONDITIONS:
            if clause.relation:
                clause.anchor.append(token.lower())
            clause.relation, target = clause.relation or token, clause.anchor
        elif token in ("IN", "WHEN", "UNDER"):
            if token == "IN" and (following[:1].isdigit() or _is_style(following)):
                target = target if target is clause.rejected else clause.core
            elif target is not clause.anchor:
                target = clause.scope
            clause.order.append("IN")
        elif token in ("TO", "FROM", "VIA", "OVER_OR_ABOVE"):
            if token == "FROM":
                target.append("from")
            clause.order.append(token)
        else:
            clause.only |= token == "ONLY"
            clause.first |= token == "FIRST"
            clause.additive |= token == "ALSO"
            clause.instead |= token == "INSTEAD"
    return clause


def _spell_out_choice(tokens: list[str]) -> list[str]:
    """Rewrite "prefer X to Y" and "switch from Y to X" as "use X over Y"."""
    start = next(at for at, token in enumerate(tokens) if token in ("PREFER", "SWITCH"))
    head, rest = tokens[:start], tokens[start + 1 :]
    to = rest.index("TO") if "TO" in rest else 0
    if tokens[start] == "SWITCH":
        if not to:
            return [*head, "NOT", "USE", *rest]
        end = next((at for at in range(to, len(rest)) if rest[at] in _SCOPES), len(rest))
        return [*head, "USE", *rest[to + 1 : end], "OVER", *rest[:to], *rest[end:]]
    if to and _OPENERS.isdisjoint(rest) and _SCOPES.isdisjoint(rest[:to]) and _ACTIONS.isdisjoint(rest[to : to + 2]):
        rest[to] = "OVER"
    return [*head, "USE", *rest]


def _leads(clause: _Clause) -> bool:
    """Whether the clause so far is just its action."""
    return not clause.verb and len(clause.core) == 1 and clause.core[0] in _ACTIONS


def _is_style(term: str) -> bool:
    return term in GROUP_OF and GROUP_OF[term].kind == "style"


def _names_a_rival(clause: _Clause, tokens: list[str], at: int) -> bool:
    """Tell "use pnpm not npm" from "the schema must not change"."""
    rest = tokens[at + 1 :]
    if not rest or rest[0] in _OPENERS or tokens[at - 1] in _MODALS:
        return False
    return bool(clause.verb) or (rest[0] in GROUP_OF and _rivals(clause.core, rest[:1]))


def _rivals(one: list[str], other: list[str]) -> bool:
    groups = {GROUP_OF[term].key for term in one if term in GROUP_OF}
    return any(term in GROUP_OF and GROUP_OF[term].key in groups and term not in one for term in other)


def _share_conditions(source: _Clause, clause: _Clause) -> None:
    if not clause.scope:
        clause.scope = source.scope
    if not clause.relation:
        clause.relation, clause.anchor = source.relation, source.anchor


def _add_conditions(source: _Clause, clause: _Clause) -> None:
    clause.scope = clause.scope + source.scope
    clause.anchor = clause.anchor + source.anchor
    clause.relation = clause.relation or source.relation
    clause.only |= source.only


def _is_contrast(wanted: _Clause, unwanted: _Clause, joint: str) -> bool:
    """Whether two neighbouring clauses are the halves of "X, not Y"."""
    if not wanted.wanted or unwanted.wanted or unwanted.relation or wanted.optional:
        return False
    if wanted.scope and unwanted.scope and wanted.scope != unwanted.scope:
        return False
    if wanted.instead or _rivals(wanted.core, unwanted.core):
        return True
    bare_not = unwanted.contrast and joint == unwanted.joint
    both_use = wanted.verb == "USE" and unwanted.verb == "USE"
    return joint in ("COMMA", "BUT") and (both_use or (bare_not and len(unwanted.core) <= len(wanted.core)))


def _continue_list(last: _Clause, item: _Clause) -> None:
    """ "Never edit A or B": B takes A's polarity and everything before A."""
    item.negations, item.optional = last.negations, last.optional
    if not item.verb and (item.core[0] not in _ACTIONS or last.core[0] not in _ACTIONS):
        item.verb = last.verb
        lead = last.core[: -len(item.core)] or [term for term in last.core[:1] if term in _ACTIONS and not last.verb]
        item.core = lead + item.core
    elif len(last.core) == 1 and not last.verb:
        last.core = last.core + item.core[1:]  # "never edit or delete X"
    if item.joint == "OR" and item.wanted:
        item.optional = last.optional = True


def _join(clauses: list[_Clause]) -> list[_Clause]:
    """Attach the clauses that only qualify a neighbour, and complete the items of lists."""
    joined: list[_Clause] = []
    opening: _Clause | None = None
    listed: list[_Clause] = []
    for at, clause in enumerate(clauses):
        last = joined[-1] if joined else None
        if clause.joint == "END" and opening and opening.first:
            opening = None
        if not clause.core:
            if clause.rejected and last and clause.joint != "END":
                last.rejected += clause.rejected
                _share_conditions(clause, last)
            elif not (clause.scope or clause.anchor or clause.rejected):
                if last and clause.joint == "COLON":  # "semicolons: never"
                    last.negations += clause.negations
                elif clause.negations and at + 1 < len(clauses) and clauses[at + 1].joint == "COLON":
                    clauses[at + 1].negations += clause.negations
            elif last and clause.negations:  # "..., but not in tests"
                last.relation, last.anchor = "EXCEPT", last.anchor + clause.anchor + clause.scope
            elif last and clause.only and last.scope and not last.wanted:  # "not on every X, only on Y"
                clause.verb, clause.core = last.verb, last.core
                joined.append(clause)
            elif last and (clause.joint != "END" or at + 1 == len(clauses)):
                _add_conditions(clause, last)
            elif clause.modal or at + 1 == len(clauses):
                joined.append(clause)
            else:
                opening = clause
            continue
        bare = not clause.modal and not clause.verb
        if last and last.core and not clause.modal and _is_item(clauses, at, last):
            if bare and not clause.scope and not clause.relation and last.rejected and clause.joint == "OR":
                last.rejected += clause.core
                continue
            _continue_list(last, clause)
            if not last.scope or not clause.scope:
                _share_conditions(last, clause)
            for earlier in listed[-_LONGEST_LIST:]:
                _share_conditions(clause, earlier)
        elif last and bare and clause.joint == "COLON" and last.wanted:  # "package manager: pnpm"
            last.core += clause.core
            last.rejected += clause.rejected
            _add_conditions(clause, last)
            continue
        else:
            listed = []
        if opening:
            _add_conditions(opening, clause)
            clause.rejected += opening.rejected
            opening.first = True  # used, so it ends with its sentence
        if last and _is_contrast(last, clause, clause.joint):
            last.rejected += clause.core
            _share_conditions(clause, last)
            continue
        if last and _is_contrast(clause, last, clause.joint):
            clause.rejected += last.core
            _share_conditions(joined.pop(), clause)
        joined.append(clause)
        listed.append(clause)
    return joined


def _is_item(clauses: list[_Clause], at: int, last: _Clause) -> bool:
    clause = clauses[at]
    if clause.joint == "OR":
        return True
    if clause.verb or (clause.core[0] in _ACTIONS and len(clause.core) > 1 and not last.wanted):
        return False
    for later in clauses[at : at + _LONGEST_LIST]:
        if later.joint != "COMMA":
            return later.joint in ("AND", "OR") and not later.modal and not later.verb
    return False


def _command_words(order: list[str]) -> set[str]:
    """Actions right beside a tool's name: "npm install" and "install npm" say more than "npm"."""
    pairs = [*pairwise(order), *pairwise(reversed(order))]
    return {word for tool, word in pairs if tool in GROUP_OF and word in _ACTIONS and not _is_style(tool)}


def _claim(clause: _Clause) -> Claim:
    """Bring the many ways to say one thing to a single form."""
    wanted, relation, verb, only = clause.wanted, clause.relation, clause.verb, clause.only
    core, scope, anchor = set(clause.core), set(clause.scope), set(clause.anchor)
    order, gated = clause.order, False
    if core == {"ask"} and relation == "BEFORE":
        wanted, gated, core, verb = not wanted, True, anchor - {"write"}, "WRITE" if "write" in anchor else ""
    elif anchor == {"ask"} and (relation == "WITHOUT" or not wanted):
        gated = True
    elif only and wanted and {"ask"} in (scope, anchor):
        wanted, gated, only = False, True, False
        scope.discard("ask")
    elif not wanted and relation in ("WITHOUT", "UNTIL") and not clause.optional:
        # "Never commit without testing" is "test before you commit".
        wanted, relation, core, anchor, verb, order = True, "BEFORE", anchor - {"write"}, core, "", []
    elif clause.first:
        (anchor if relation == "BEFORE" else core).update(() if relation == "BEFORE" else ["first"])
    if gated:
        relation, anchor, order = "", set(), [token for token in order if token != "ASK"]
    if "abov" in core and not wanted:  # "never over 80" is "at most 80"
        wanted, core = True, core - {"abov"} | {"max"}
    rejected = set(clause.rejected) - core
    groups = [GROUP_OF[term] for term in core if term in GROUP_OF]
    for group in groups:
        core -= group.implied - _command_words(order)
        scope -= group.implied
    if len(core) > 1:
        core.discard(_CODE)
    if core >= _LINE_LIMIT:
        core.discard("character")
    if "edit" in core and verb == "KEEP":  # "leave it alone"
        verb = ""
    if scope == {_CODE}:
        scope = set()
    if only and (scope or relation or not groups or not wanted):
        core.add("only")
    if len(anchor) > 1:
        anchor -= {"write", _CODE}
    return Claim(
        wanted,
        clause.optional and not gated,
        clause.additive,
        gated,
        "" if verb == "USE" else verb,
        frozenset(core),
        frozenset(scope) if scope else _NOTHING,
        frozenset(core | scope),
        frozenset(rejected) if rejected else _NOTHING,
        relation,
        frozenset(anchor) if anchor else _NOTHING,
        tuple(order),
        wanted and not (clause.modal or clause.verb or rejected or gated or core & _ACTIONS),
    )


def claims_in(text: str) -> tuple[Claim, ...]:
    clauses = _join([_read_clause(joint, tokens) for joint, tokens in _split(read(text))])
    return tuple(dict.fromkeys(map(_claim, clauses)))


def keys_of(claim: Claim) -> frozenset[str]:
    named = claim.terms | claim.rejected
    return named.union([GROUP_OF[term].key for term in named if term in GROUP_OF])


class Rule(NamedTuple):
    claims: tuple[Claim, ...]
    wording: str
    topics: frozenset[str]
    instructs: bool  # not a question, a complaint or a report


@lru_cache(maxsize=1 << 15)
def parse(text: str) -> Rule:
    claims = claims_in(text)
    wording = " ".join(fold_case(text).split()).rstrip(".!。 ")
    topics = _NOTHING.union(*map(keys_of, claims)) or frozenset(["=" + wording])
    question = wording.endswith(("?", "？")) and not _REQUEST.search(wording)
    return Rule(claims, wording, topics, not question and not _REPORT.match(wording))
