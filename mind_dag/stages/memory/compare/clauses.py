"""Cut a rule's tokens into clauses, and sort each clause's words by their part in it."""

from dataclasses import dataclass, field

from mind_dag.stages.memory.compare import english
from mind_dag.stages.memory.compare.alternatives import GROUP_OF
from mind_dag.stages.memory.compare.words import terms_of

ACTIONS = terms_of(english.ACTIONS)
_VERBS = frozenset(["USE", "RUN", "WRITE", "KEEP"])
_MODALS = frozenset(["MUST", "NOT", "STOP", "NEEDLESS", "MAY"])
_OPENERS = _VERBS | _MODALS
_CONDITIONS = frozenset(["BEFORE", "AFTER", "WITHOUT", "UNTIL", "EXCEPT"])
_SCOPES = _CONDITIONS | {"IN", "WHEN"}
_BREAKS = frozenset(["END", "COMMA", "COLON", "AND", "OR", "BUT"])


@dataclass(slots=True)
class Clause:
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


def clauses_of(tokens: list[str]) -> list[Clause]:
    return [_read_clause(joint, piece) for joint, piece in _split(tokens)]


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


def _read_clause(joint: str, tokens: list[str]) -> Clause:
    clause = Clause(joint)
    if "PREFER" in tokens or "SWITCH" in tokens:
        tokens = _spell_out_choice(tokens)
    if "NOT_BARE" in tokens:
        clause.contrast = tokens[0] == "NOT_BARE" and _OPENERS.isdisjoint(tokens) and ACTIONS.isdisjoint(tokens[1:2])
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
            if token == "IN" and (following[:1].isdigit() or is_style(following)):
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
    if to and _OPENERS.isdisjoint(rest) and _SCOPES.isdisjoint(rest[:to]) and ACTIONS.isdisjoint(rest[to : to + 2]):
        rest[to] = "OVER"
    return [*head, "USE", *rest]


def _leads(clause: Clause) -> bool:
    """Whether the clause so far is just its action."""
    return not clause.verb and len(clause.core) == 1 and clause.core[0] in ACTIONS


def is_style(term: str) -> bool:
    return term in GROUP_OF and GROUP_OF[term].kind == "style"


def _names_a_rival(clause: Clause, tokens: list[str], at: int) -> bool:
    """Tell "use pnpm not npm" from "the schema must not change"."""
    rest = tokens[at + 1 :]
    if not rest or rest[0] in _OPENERS or tokens[at - 1] in _MODALS:
        return False
    return bool(clause.verb) or (rest[0] in GROUP_OF and are_rivals(clause.core, rest[:1]))


def are_rivals(one: list[str], other: list[str]) -> bool:
    groups = {GROUP_OF[term].key for term in one if term in GROUP_OF}
    return any(term in GROUP_OF and GROUP_OF[term].key in groups and term not in one for term in other)
