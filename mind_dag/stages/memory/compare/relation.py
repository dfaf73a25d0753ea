"""Compare parsed rules. Merging and superseding need every term accounted for; mere overlap is only ever unsure."""

from itertools import combinations
from typing import Literal

from mind_dag.stages.memory.compare.alternatives import ADDITIVE, GROUP_OF, RUN_OR_WRITTEN, SETTINGS
from mind_dag.stages.memory.compare.claims import Claim, parse

Relation = Literal["same", "reversal", "unsure", "different"]


def topics(text: str) -> frozenset[str]:
    """Content keys for an inverted index: two rules that share none are always different."""
    return parse(text).topics


def compare(older: str, newer: str) -> Relation:
    old, new = parse(older), parse(newer)
    if old.topics.isdisjoint(new.topics):
        return "different"
    if old.wording == new.wording:
        return "same"
    repeated = [any(repeats(a, b) for b in new.claims) for a in old.claims]
    if (
        all(repeated)
        and old.instructs == new.instructs
        and all(any(repeats(a, b) for a in old.claims) for b in new.claims)
    ):
        return "same"
    # Superseding drops the whole older rule, so nothing in it may be left standing.
    standing = [a for a, kept in zip(old.claims, repeated, strict=True) if not kept]
    fresh = [b for b in new.claims if not any(repeats(a, b) for a in old.claims)]
    if len(new.claims) > 1:  # a stray noun in a long text overturns nothing
        fresh = [b for b in fresh if not b.fragment]
    if standing and old.instructs and new.instructs and all(any(contradicts(a, b) for b in fresh) for a in standing):
        return "reversal"
    return "unsure" if any(_related(a, b) for a in old.claims for b in new.claims) else "different"


def overturns_part(older: str, newer: str) -> bool:
    old, new = parse(older), parse(newer)
    pairs = ((a, b) for a in old.claims for b in new.claims if not (a.fragment or b.fragment))
    return old.instructs and new.instructs and any(contradicts(a, b) or _bans(a, b) for a, b in pairs)


def _bans(old: Claim, new: Claim) -> bool:
    """Whether what was wanted somewhere is now unwanted everywhere."""
    everywhere = not (new.wanted or new.optional or new.gated or new.scope or new.relation)
    return (
        everywhere
        and old.wanted
        and old.core == new.core
        and same_setting(old._replace(relation="", anchor=new.anchor), new)
    )


def repeats(a: Claim, b: Claim) -> bool:
    return (
        a.terms == b.terms
        and a.wanted == b.wanted
        and (a.optional == b.optional or not a.wanted)
        and same_setting(a, b)
        and (a.rejected == b.rejected or (_goes_without_saying(a) and _goes_without_saying(b)))
        and not roles_swapped(a, b)
    )


def contradicts(old: Claim, new: Claim) -> bool:
    if old.optional and new.optional:
        return False
    if not same_setting(old, new):
        return _order_reversed(old, new)
    if old.wanted != new.wanted:
        return old.terms == new.terms and not roles_swapped(old, new) and "only" not in old.terms
    if not old.wanted or old.scope != new.scope or new.additive or new.optional or old.gated:
        return False
    dropped, taken = old.core - new.core, new.core - old.core
    if not dropped or not taken:
        return False
    if _picks_rejected(old, new) or _picks_rejected(new, old):
        return True
    if old.optional or old.terms & ADDITIVE:
        return False
    if len(dropped) == len(taken) == 1 and all(term[0].isdigit() for term in dropped | taken):
        return bool(old.core & SETTINGS)
    return _exclusive(dropped, taken, old.core & new.core)


def same_setting(a: Claim, b: Claim) -> bool:
    """Whether both are about the same action under the same condition."""
    if a.gated != b.gated or a.relation != b.relation or a.anchor != b.anchor:
        return False
    if a.verb == b.verb:
        return True
    verbs = {a.verb, b.verb}
    if "KEEP" in verbs:  # "keep commits small" is "make small commits", but "keep comments" is not "write comments"
        return "RUN" not in verbs and len(a.terms) > 1 and any(term in GROUP_OF or term == "max" for term in a.core)
    if "" not in verbs:
        return False
    return not a.core <= RUN_OR_WRITTEN or ("RUN" in verbs and (a.gated or bool(a.relation)))


def roles_swapped(a: Claim, b: Claim) -> bool:
    """Whether two terms changed sides around a third: "models import views", "views import models"."""
    if a.order == b.order:
        return False
    places = [b.order.index(token) for token in dict.fromkeys(a.order) if token in b.order]
    if len(places) > 16:
        return places != sorted(places)
    return any(x > y > z for x, y, z in combinations(places, 3))


def _goes_without_saying(claim: Claim) -> bool:
    chosen = {GROUP_OF[term].key for term in claim.core if term in GROUP_OF}
    return all(term in GROUP_OF and GROUP_OF[term].key in chosen for term in claim.rejected)


def _picks_rejected(chooser: Claim, other: Claim) -> bool:
    """Whether `other` wants just what `chooser` turned down."""
    taken = other.core - chooser.core
    return bool(chooser.rejected) and (
        taken == chooser.rejected or (taken <= chooser.rejected and all(term in GROUP_OF for term in chooser.rejected))
    )


def _exclusive(dropped: frozenset[str], taken: frozenset[str], shared: frozenset[str]) -> bool:
    named = [term for term in dropped | taken if not term.isdigit()]
    groups = {GROUP_OF.get(term) for term in named}
    if len(named) != 2 or len(groups) != 1 or (group := groups.pop()) is None or not dropped.intersection(named):
        return False
    if not taken.intersection(named) or any(GROUP_OF.get(term) == group for term in shared):
        return False
    return group.kind == "style" or (group.kind == "tool" and not shared)


def _order_reversed(old: Claim, new: Claim) -> bool:
    """A thing is written once, so it cannot come both before and after; a check can be run twice."""
    return (
        {old.relation, new.relation} == {"BEFORE", "AFTER"}
        and old.verb == new.verb == "WRITE"
        and old.wanted
        and new.wanted
        and not new.additive
        and (old.terms, old.anchor) == (new.terms, new.anchor)
    )


def _subject(claim: Claim) -> set[str]:
    return {GROUP_OF[term].key if term in GROUP_OF else term for term in claim.core | claim.rejected}


def _related(a: Claim, b: Claim) -> bool:
    if a.terms == b.terms:
        return {a.verb, b.verb} != {"RUN", "WRITE"}
    if a.scope and b.scope and a.scope.isdisjoint(b.terms) and b.scope.isdisjoint(a.terms):
        return False
    one, other = _subject(a), _subject(b)
    shared = one & other
    if not shared:
        return False
    if not a.wanted and not b.wanted and len(a.core) == len(b.core) == 1 and a.core != b.core:
        return False
    if any(term[0] == "~" and term not in ("~short", "~small") for term in shared) and abs(len(one) - len(other)) < 2:
        return len(one ^ other) < 2 or len(shared) > 1
    one, other = one | a.scope, other | b.scope
    smaller, larger = sorted((len(one), len(other)))
    common = len(one & other)
    if common == smaller:
        return larger <= 3 * smaller
    return common >= 2 and common * 2 >= len(one | other)
