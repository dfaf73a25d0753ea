"""Memory for coding agents. `Mind`, `MindError` and what `mind_dag.workbench` exports are public; the rest is not."""

from mind_dag.api import Mind
from mind_dag.core.errors import MindError

__all__ = ["Mind", "MindError"]
