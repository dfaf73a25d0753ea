"""What one pass of the pipeline works from. Equal inputs here and in the store give equal outputs."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

from mind_dag.settings.config import Config, load_config, load_project_config
from mind_dag.settings.registry import Project, Resolver, load_registry
from mind_dag.settings.verdicts import Verdict, in_force, read_verdicts
from mind_dag.store import Store

T = TypeVar("T")


class Reporter:
    """Where a run tells of itself. This one only remembers; the terminal's also prints."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self.written: list[Path] = []
        self.failures = 0

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.show(message)

    def show(self, warning: str) -> None:
        pass

    def pass_over(self, message: str) -> None:
        """A setting or a line of the user's is at fault, and all the work is done without it."""
        self.warn(message)

    def fail(self, message: str) -> None:
        """Part of the work could not be done; the rest goes on."""
        self.failures += 1
        self.warn(message)

    def wrote(self, path: Path) -> None:
        self.written.append(path)

    @contextlib.contextmanager
    def progress(self, label: str, total: float) -> Iterator[Callable[[float], None]]:
        yield lambda amount: None


class Run:
    def __init__(
        self,
        home: Path,
        *,
        full: bool = False,
        embed: bool = True,
        consult: bool = True,
        origin: str = "cli",
        today: date | None = None,
        reporter: Reporter | None = None,
    ) -> None:
        self.home = home
        # Whose prompts are used. A trial has its drafts in a home of its own.
        self.prompts_home = home
        self.full, self.origin = full, origin
        # The two slow jobs: embedding, and asking a model.
        self.embed, self.consult = embed, consult
        # Whatever has events on these local days is rebuilt, changed or not.
        self.days: tuple[date, date] | None = None
        self.today = today or date.today()
        self.reporter = reporter or Reporter()
        self.store = Store(home)
        self.config = load_config(home)
        self.registry = load_registry(home)
        self.resolver = Resolver(self.registry)
        self._seen: dict[object, object] = {}

    @cached_property
    def projects(self) -> list[Project]:
        """The registered projects whose folders are there. The others keep what was stored for them."""
        return [project for project in self.registry.projects if os.path.isdir(project.path)]

    @cached_property
    def project_configs(self) -> dict[str, Config]:
        configs = {}
        for project in self.projects:
            configs[project.path], faults = load_project_config(self.config, Path(project.path))
            for fault in faults:
                self.reporter.pass_over(f"{fault} (ignored)")
        return configs

    @cached_property
    def verdicts(self) -> list[Verdict]:
        verdicts, faults = read_verdicts(self.home)
        for fault in faults:
            self.reporter.pass_over(f"{fault} (skipped)")
        return in_force(verdicts)

    @property
    def agent_tags(self) -> dict[str, str]:
        return {verdict.target: verdict.text for verdict in self.verdicts if verdict.action == "tag"}

    def look(self, at: "Callable[[Run], T]") -> T:
        """Look at the world outside the store, and note what was seen."""
        seen = self._seen[at] = at(self)
        return seen

    def seen(self, at: "Callable[[Run], T]") -> T:
        """What the last look found, so that a stage is built from the same facts as its stamp."""
        return cast(T, self._seen[at]) if at in self._seen else self.look(at)

    def reload_verdicts(self) -> None:
        vars(self).pop("verdicts", None)

    def targets_of(self, project: Project) -> tuple[str, ...]:
        chosen = self.config_for(project.path).context.targets
        return tuple(dict.fromkeys(project.targets if chosen is None else chosen))

    def config_for(self, project: str | None) -> Config:
        return self.project_configs.get(project or "", self.config)

    @property
    def zone(self) -> object:
        """Differs when the local time zone does."""
        return time.tzname, time.timezone, time.altzone, os.environ.get("TZ"), os.path.realpath("/etc/localtime")
