"""Join neighbouring clauses: conditions, contrasts and the items of lists."""

from mind_dag.stages.memory.compare.clauses import ACTIONS, Clause, are_rivals

_LONGEST_LIST = 12


def _share_conditions(source: Clause, clause: Clause) -> None:
    if not clause.scope:
        clause.scope = source.scope
    if not clause.relation:
        clause.relation, clause.anchor = source.relation, source.anchor


def _add_conditions(source: Clause, clause: Clause) -> None:
    clause.scope = clause.scope + source.scope
    clause.anchor = clause.anchor + source.anchor
    clause.relation = clause.relation or source.relation
    clause.only |= source.only


def _is_contrast(wanted: Clause, unwanted: Clause, joint: str) -> bool:
    """Whether two neighbouring clauses are the halves of "X, not Y"."""
    if not wanted.wanted or unwanted.wanted or unwanted.relation or wanted.optional:
        return False
    if wanted.scope and unwanted.scope and wanted.scope != unwanted.scope:
        return False
    if wanted.instead or are_rivals(wanted.core, unwanted.core):
        return True
    bare_not = unwanted.contrast and joint == unwanted.joint
    both_use = wanted.verb == "USE" and unwanted.verb == "USE"
    return joint in ("COMMA", "BUT") and (both_use or (bare_not and len(unwanted.core) <= len(wanted.core)))


def _continue_list(last: Clause, item: Clause) -> None:
    """ "Never edit A or B": B takes A's polarity and everything before A."""
    item.negations, item.optional = last.negations, last.optional
    if not item.verb and (item.core[0] not in ACTIONS or last.core[0] not in ACTIONS):
        item.verb = last.verb
        lead = last.core[: -len(item.core)] or [term for term in last.core[:1] if term in ACTIONS and not last.verb]
        item.core = lead + item.core
    elif len(last.core) == 1 and not last.verb:
        last.core = last.core + item.core[1:]  # "never edit or delete X"
    if item.joint == "OR" and item.wanted:
        item.optional = last.optional = True


def join(clauses: list[Clause]) -> list[Clause]:
    """Attach the clauses that only qualify a neighbour, and complete the items of lists."""
    joined: list[Clause] = []
    opening: Clause | None = None
    listed: list[Clause] = []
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


def _is_item(clauses: list[Clause], at: int, last: Clause) -> bool:
    clause = clauses[at]
    if clause.joint == "OR":
        return True
    if clause.verb or (clause.core[0] in ACTIONS and len(clause.core) > 1 and not last.wanted):
        return False
    for later in clauses[at : at + _LONGEST_LIST]:
        if later.joint != "COMMA":
            return later.joint in ("AND", "OR") and not later.modal and not later.verb
    return False
