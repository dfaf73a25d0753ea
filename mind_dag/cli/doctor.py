"""`mind doctor`."""

import click

from mind_dag.cli.common import json_option, new_run
from mind_dag.core.errors import MindError

_MARKS = {"ok": "[✓]", "warning": "[⚠]", "failure": "[✗]"}


@click.command()
@click.option("--repair", is_flag=True, help="First set damaged files aside, recover what can be, and index.")
@json_option
def doctor(repair: bool, as_json: bool) -> None:
    """Check the store, settings, projects and sources.

    Each failure comes with its remedy. The exit status is 1 after a failure, and 0 after warnings alone.
    """
    from mind_dag.admin.doctor import Finding, examine
    from mind_dag.cli.terminal import print_json, say
    from mind_dag.core.home import mind_home

    findings = []
    if repair:
        try:
            _repair()
        except MindError as error:
            remedy = "Put that right, and run `mind doctor --repair` again."
            findings.append(Finding("failure", f"The repair did not finish: {error}", remedy, "store", "repair"))
    findings += examine(mind_home())
    if as_json:
        print_json(findings)
    else:
        say("Mind Health Check\n─────────────────")
        for finding in findings:
            say(f"{_MARKS[finding.status]} {finding.message}")
        urgent_first = sorted(findings, key=lambda finding: finding.status != "failure")
        if remedies := dict.fromkeys(finding.remedy for finding in urgent_first if finding.remedy):
            say("\nRecommendations:\n" + "\n".join(f"- {remedy}" for remedy in remedies))
    if any(finding.status == "failure" for finding in findings):
        raise click.exceptions.Exit(1)


def _repair() -> None:
    from mind_dag.cli.terminal import note
    from mind_dag.pipeline.building import rebuild
    from mind_dag.pipeline.repair import repair
    from mind_dag.pipeline.running import index

    run, repaired = new_run(), False
    for line in repair(run, rebuild):
        note(line)
        repaired = True
    if not repaired:
        note("Nothing in the store needs repair.")
    # Also when nothing was damaged: an earlier repair may have been stopped between its commit and its index.
    if run.store.snapshot().manifest.generation:
        index(run)


COMMANDS = (doctor,)
