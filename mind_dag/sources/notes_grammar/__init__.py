"""Decisions, issues, learnings, gotchas and next steps, read from notes, code comments and commit messages."""

from mind_dag.sources.notes_grammar.closing import close
from mind_dag.sources.notes_grammar.comments import parse_comment
from mind_dag.sources.notes_grammar.commits import parse_commit
from mind_dag.sources.notes_grammar.document import parse_notes
from mind_dag.sources.notes_grammar.model import Entity, Fix, Notes, ProjectState

__all__ = ["Entity", "Fix", "Notes", "ProjectState", "close", "parse_comment", "parse_commit", "parse_notes"]
