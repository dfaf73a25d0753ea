"""`MIND_HOME`, and every path under it. Each is relative: write `home / CONFIG_FILE`."""

from __future__ import annotations

import os

from mind_dag.core.lean import as_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

# What the user chose.
CONFIG_FILE = "config.toml"
PROJECTS_FILE = "projects.toml"
VERDICTS_FILE = "verdicts.jsonl"
GOTCHAS_FILE = "global_edges.json"
CONNECTIONS_FILE = "connections.json"
PROMPTS_FOLDER = "prompts"
PROMPT_HISTORY_FOLDER = "prompts/history"
NOTEBOOKS_FOLDER = "notebooks"
PURGES_FOLDER = "purges"
UNFINISHED_PURGE_FILE = "purges/unfinished"

# The tables.
STORE_FOLDER = "store"
STORE_DATA_FOLDER = "store/data"
DAMAGED_FOLDER = "store/damaged"

# On its way into the tables.
OUTBOX_FOLDER = "outbox"
PENDING_SAVES_FOLDER = "daemon/pending"
CLUSTER_FOLDER = "cluster"

# Made from the tables.
SEARCH_FOLDER = "search"
LEXICAL_FOLDER = "search/lexical"
VECTORS_FOLDER = "search/vectors"
MEMORY_FOLDER = "memory"
USER_MEMORY_FILE = "memory/user/MEMORY.md"
MINDMARK_FOLDER = "mindmark"
HOOKS_FOLDER = "hooks"
HOOK_PROJECTS_FOLDER = "hooks/projects"
HOOK_TRIGGERS_FOLDER = "hooks/triggers"
# These two are names within HOOKS_FOLDER.
HOOK_INDEX_PAGE = "index.json"
HOOK_USER_PAGE = "user.json"

# Copies of the user's text, taken before we change a file.
BACKUPS_FOLDER = "backups"
EDITS_FOLDER = "edits"

# The workbench's scratch copies of the store, and the replies to prompts that are not saved yet.
TRIALS_FOLDER = "trials"

# What running processes keep.
HOOK_SESSIONS_FOLDER = "hooks/sessions"
CAPTURE_REQUEST_FILE = "hooks/capture"
INTERVENTIONS_FILE = "hooks/interventions.tsv"
OLDER_INTERVENTIONS_FILE = "hooks/interventions.old"
BUDGET_FILE = "llm-budget.json"
DAGSTER_FOLDER = "dagster"
DAGSTER_CONFIG_FILE = "dagster/dagster.yaml"
DAEMON_FOLDER = "daemon"
DAEMON_PID_FILE = "daemon.pid"
DAEMON_STATE_FILE = "daemon/state.json"
DAEMON_STOP_FILE = "daemon/stop"
DAEMON_TASK_FILE = "daemon/task.xml"
LOGS_FOLDER = "logs"
JOURNAL_FILE = "logs/runs.jsonl"

# Names for `lock_path`.
CAPTURE_JOB = "capture"
DAEMON_JOB = "daemon"

# Names for `log_path`.
CONSOLE_LOG = "console"
HOOKS_LOG = "hooks"

_USUAL_NAME = ".mind"
_HEX = "[0-9a-f]"
_ID = _HEX * 16
# MIND_HOME may be a folder with other things in it. These patterns match only what is ours.
OWN_PATTERNS = f"""
{CONFIG_FILE} {PROJECTS_FILE} {VERDICTS_FILE} {CONNECTIONS_FILE} {GOTCHAS_FILE} {BUDGET_FILE} {DAEMON_PID_FILE}
writer.lock daemon.lock capture.lock consulting.lock embedding.lock llm-budget.lock
store/manifest.json store/manifest.spare.json store/data/*-*-*.parquet store/data/*-*-*.json {DAMAGED_FOLDER}
{LEXICAL_FOLDER} {VECTORS_FOLDER} {CLUSTER_FOLDER} purges/{_ID}.json {UNFINISHED_PURGE_FILE} outbox/{_ID}.json
trials/store-* trials/{_ID}.parquet
hooks/index.json hooks/user.json {CAPTURE_REQUEST_FILE} hooks/projects/{_ID}.json hooks/sessions/{_ID}
{INTERVENTIONS_FILE} {OLDER_INTERVENTIONS_FILE}
hooks/triggers/{_ID}.json hooks/triggers/user.json
memory/user/*.md memory/agents/*/*.md memory/workspaces/*-{_HEX * 6}/*.md mindmark/all.md mindmark/*-{_HEX * 8}.md
backups/*-{_ID} edits/*-{_ID}.md prompts/*-extraction.md prompts/comparison.md
prompts/consolidation.md prompts/history/*.md
{DAEMON_STATE_FILE} {DAEMON_STOP_FILE} {DAEMON_TASK_FILE} {PENDING_SAVES_FOLDER}
{JOURNAL_FILE} logs/runs.old logs/console.log logs/hooks.log
logs/daemon.log* logs/errors.log* logs/parser.log* logs/index.log*
"""


def default_home(user_folder: Path | None = None) -> Path:
    return (user_folder or as_path(os.path.expanduser("~"))) / _USUAL_NAME


def home_folder(home: Path | str | None = None) -> str:
    return os.path.abspath(os.path.expanduser(home or os.environ.get("MIND_HOME") or f"~/{_USUAL_NAME}"))


def mind_home(home: Path | str | None = None) -> Path:
    return as_path(home_folder(home))


def lock_path(home: Path, job: str) -> Path:
    return home / f"{job}.lock"


def outbox_path(home: Path, verdict_id: str) -> Path:
    return home / OUTBOX_FOLDER / f"{verdict_id}.json"


def prompt_version_file(name: str, version: str) -> str:
    return f"{PROMPT_HISTORY_FOLDER}/{name}.{version}.md"


def log_path(home: Path, name: str) -> Path:
    return home / LOGS_FOLDER / f"{name}.log"
