"""The five analyses, and the scope that each gives to what it finds."""

from typing import NamedTuple


class Analysis(NamedTuple):
    name: str
    facet_type: str
    # Whether it also runs on the daily chunks of mail and messages, where nothing may become a rule.
    personal: bool


ANALYSES = (
    Analysis("self-preference-extraction", "self_preference", personal=False),
    Analysis("correction-extraction", "self_correction", personal=False),
    Analysis("self-knowledge-extraction", "self_knowledge", personal=True),
    Analysis("relationship-context-extraction", "relationship_context", personal=True),
    Analysis("workspace-pattern-extraction", "workspace_convention", personal=False),
)

PERSONAL_TYPES = tuple(analysis.facet_type for analysis in ANALYSES if analysis.personal)


def scope_of(facet_type: str, agent: str | None) -> str:
    if facet_type == "workspace_convention":
        return "workspace"
    return "agent" if facet_type == "self_correction" and agent else "user"
