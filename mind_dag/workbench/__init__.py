"""What the notebooks' cells use. `Workbench` and `marked` are public; the modules are internal."""

from mind_dag.workbench.api import Workbench
from mind_dag.workbench.marking import marked

__all__ = ["Workbench", "marked"]
