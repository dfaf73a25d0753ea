"""Memory for coding agents. `Mind` and `MindError` are the whole public interface; the modules are internal."""

from mind_dag.api import Mind
from mind_dag.core.errors import MindError

__all__ = ["Mind", "MindError"]
