"""A check whose failures the owner keeps bringing back: it should have run before the agent stopped."""

import re
from collections import Counter
from collections.abc import Iterator

import polars as pl

from mind_dag.stages.extract.claims import Cite, Claim
from mind_dag.stages.extract.mining.history import History, Said, first_and_latest
from mind_dag.stages.extract.mining.remarks import CHECKS

_NAMES = {"lint": "the linter", "format": "the formatter", "types": "the type checker", "tests": "the tests"}
_TASK = r"\b(?:(?:npm|pnpm|yarn|bun|mise|deno) (?:run |task )?|(?:make|just|task|cargo|go) )"
_RUNNER = r"(?:uv run|poetry run|npx|bunx) "
_LATEST = 20


def neglected_checks(history: History) -> Iterator[Claim]:
    for check, name in _NAMES.items():
        reports = first_and_latest([said for said in history.said["failure"] if said.remark.text == check])
        threads = len({said.thread_id for said in reports})
        if threads < 2:
            continue
        command, ran = _command(history, check, reports)
        # Failing tests are also everyday work, and a pasted log alone is no word of the owner's.
        sure = check != "tests" and any(said.remark.typed for said in reports)
        what = f"{name} (`{command}`)" if command else name
        yield Claim(
            "gotcha" if ran else "procedure",
            f"Run {what} before finishing: failures were left for the owner to report.",
            "active" if sure else "candidate",
            0.75 if sure else 0.2 if check == "tests" else 0.55,
            (*(said.cite for said in reports), *ran),
            counted=True,
        )


def _command(history: History, check: str, reports: list[Said]) -> tuple[str | None, list[Cite]]:
    """How the agent has run it, a project's own task before a bare tool. Failing that, how the reports name it."""
    words = CHECKS[check]
    task, tool = rf"({_TASK}(?:{words}))(?:\s|$)", rf"(?:^|&& )({_RUNNER}(?:{words}))(?:\s|$)"
    actions = history.tables.read(
        "actions", [history.shard], columns=["action_id", "ts", "command"], where=pl.col("outcome") == "ok"
    ).sort("ts", "action_id")
    for pattern in (task, tool):
        ran = actions.select("action_id", found=pl.col("command").str.extract(pattern)).drop_nulls().tail(_LATEST)
        if ran.height:
            command = Counter(ran["found"]).most_common(1)[0][0]
            return command, [Cite(ran.filter(found=command)["action_id"][0], command)]
    reported = pl.col("event_id").is_in([said.event_id for said in reports])
    texts = history.tables.read("raw_events", [history.shard], columns=["text"], where=reported)["text"].sort()
    named = Counter(command for text in texts for command in re.findall(task, text))
    return (named.most_common(1)[0][0] if named else None), []
