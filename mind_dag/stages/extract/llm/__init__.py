"""Judging turns and digests with a language model that the user chose. Knows nothing of the store."""

from mind_dag.stages.extract.llm.backends import backend_identity, installed_agents, open_backend
from mind_dag.stages.extract.llm.backends.base import Backend
from mind_dag.stages.extract.llm.budget import spent_today
from mind_dag.stages.extract.llm.judging import Answer, ask, estimate_tokens
from mind_dag.stages.extract.llm.prompts import MARKER, Prompt, load_prompts, save_prompt, turn_prompts

__all__ = [
    "MARKER",
    "Answer",
    "Backend",
    "Prompt",
    "ask",
    "backend_identity",
    "estimate_tokens",
    "installed_agents",
    "load_prompts",
    "open_backend",
    "save_prompt",
    "spent_today",
    "turn_prompts",
]
