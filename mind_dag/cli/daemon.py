"""`mind daemon`."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import click

from mind_dag.cli.common import json_option

if TYPE_CHECKING:
    from pathlib import Path

manager_option = click.option(
    "--manager", type=click.Choice(["systemd", "launchd", "schtasks"]), help="The default is this system's own."
)


def _home(given: str | None = None) -> Path:
    from mind_dag.core.home import mind_home

    return mind_home(given)


@click.group()
def daemon() -> None:
    """Keep everything fresh in the background."""


@daemon.command()
def start() -> None:
    """Start the daemon in the background."""
    from mind_dag.admin import daemon_control as control
    from mind_dag.cli.terminal import note, say

    running = control.daemon_state(_home())
    state = running or control.start(_home())
    say(f"The daemon is already running (pid {state.pid})." if running else f"Daemon started (pid {state.pid}).")
    for fault in state.faults:
        note(f"warning: {fault}")


@daemon.command()
def stop() -> None:
    """Close the open sessions and stop the daemon."""
    from mind_dag.admin import daemon_control as control

    click.echo("Daemon stopped." if control.stop(_home()) else "The daemon is not running.")


@daemon.command()
@click.option("--home", metavar="DIR", help="Use this folder in place of MIND_HOME.")
def run(home: str | None) -> None:
    """Run the daemon in the foreground, until Ctrl-C."""
    from mind_dag.daemon.loop import serve

    serve(_home(home))


@daemon.command()
@json_option
def status(as_json: bool) -> None:
    """Show whether the daemon runs, and what it watches."""
    from mind_dag.admin.daemon_status import daemon_status
    from mind_dag.cli.terminal import print_json, say

    found = daemon_status(_home())
    if as_json:
        print_json([found])
        return
    say("Mind Daemon Status\n──────────────────")
    if found.started_at:
        say(f"Status: Running\nPID: {found.pid}\nUptime: {_span(datetime.now(UTC) - found.started_at)}")
        say(f"Memory: {found.memory_mb:.0f} MB\nFolders Watched: {found.watches:,}")
    else:
        say("Status: Stopped (start it with `mind daemon start`)")
    say(f"\nProjects {'Watching' if found.running else 'Registered'}: {len(found.projects)}")
    for project in found.projects:
        say(f"  {project.path} ({project.state}, last: {_ago(project.last_activity)})")
    say(f"\nLast Index: {_ago(found.last_index)}")
    say(f"Total Entities: {found.entities:,}\nGlobal Edges: {found.global_edges:,}")
    for fault in found.faults:
        say(f"Problem: {fault}")


def _span(time: timedelta) -> str:
    minutes, seconds = divmod(max(0, int(time.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    return (
        f"{days}d {hours}h"
        if days
        else f"{hours}h {minutes}m"
        if hours
        else f"{minutes}m"
        if minutes
        else f"{seconds}s"
    )


def _ago(moment: datetime | None) -> str:
    return f"{_span(datetime.now(UTC) - moment).split()[0]} ago" if moment else "never"


@daemon.command()
@click.argument("name", default="daemon", type=click.Choice(["daemon", "parser", "index", "errors"]))
@click.option("-n", "--lines", default=50, type=click.IntRange(min=0), show_default=True, help="How many lines.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing new lines, until Ctrl-C.")
def logs(name: str, lines: int, follow: bool) -> None:
    """Print the end of a log."""
    import contextlib

    from mind_dag.cli.terminal import note, say
    from mind_dag.core.home import log_path
    from mind_dag.daemon.logs import read_log

    path = log_path(_home(), name)
    if not path.exists():
        note(f"There is no {path} yet. `mind daemon start` begins it.")
    with contextlib.suppress(KeyboardInterrupt):
        for line in read_log(path, lines, follow=follow):
            say(line)


@daemon.command()
@click.option("--print", "--dry-run", "only_print", is_flag=True, help="Print the service's file; install nothing.")
@manager_option
def install(only_print: bool, manager: str | None) -> None:
    """Start the daemon now and at every login."""
    from mind_dag.admin import service
    from mind_dag.cli.terminal import note, say

    if only_print:
        described = service.describe(_home(), manager)
        note(f"This would be written to {described.path}")
        click.echo(described.text, nl=False)
    else:
        say(f"Installed {service.install(_home(), manager)}. The daemon starts now, and at every login.")


@daemon.command()
@manager_option
def uninstall(manager: str | None) -> None:
    """Stop the service, and no longer start it at login."""
    from mind_dag.admin import service
    from mind_dag.cli.terminal import say

    path = service.uninstall(_home(), manager)
    say(f"Removed {path}." if path else "No service is installed.")


COMMANDS: tuple[click.Command, ...] = (daemon,)
