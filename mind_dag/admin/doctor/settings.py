"""The files under MIND_HOME that people edit."""

from collections.abc import Iterator

from mind_dag.admin.doctor.findings import Check, Finding, Subject, failure, ok
from mind_dag.core.errors import MindError
from mind_dag.pipeline.lost_verdicts import REMEDY, lost_verdicts
from mind_dag.settings.config import load_config
from mind_dag.settings.registry import load_registry
from mind_dag.settings.verdicts import read_verdicts
from mind_dag.stages.extract.gotchas import load_gotchas

_UNTIL_THEN = "Until then nothing is indexed, and projects, sources and the judge cannot be checked."


def config(subject: Subject) -> Iterator[Finding]:
    try:
        load_config(subject.home)
    except MindError as error:
        for fault in str(error).split("\n"):
            yield failure(fault, f"Correct config.toml, or delete the setting to get its default. {_UNTIL_THEN}")
    else:
        yield ok("Config valid")


def registry(subject: Subject) -> Iterator[Finding]:
    try:
        load_registry(subject.home)
    except MindError as error:
        yield failure(str(error), f"Correct projects.toml, or move it away and run `mind init` again. {_UNTIL_THEN}")


def verdicts(subject: Subject) -> Iterator[Finding]:
    found, faults = read_verdicts(subject.home)
    for fault in faults:
        yield failure(fault, "Correct or delete that line of verdicts.jsonl: what it decided is not in force.")
    if faults:
        return
    if subject.snapshot and (lost := lost_verdicts(subject.store)):
        yield failure(lost, REMEDY)
    else:
        yield ok(f"Verdicts readable: {len(found):,}")


def gotchas(subject: Subject) -> Iterator[Finding]:
    try:
        found = load_gotchas(subject.home)
    except MindError as error:
        yield failure(str(error), "Correct the file: until then no block holds global gotchas.")
    else:
        yield ok(f"Global gotchas loaded: {len(found):,} ({sum(not each.bundled for each in found):,} of your own)")


CHECKS: list[Check] = [config, registry, verdicts, gotchas]
