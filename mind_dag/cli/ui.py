"""`mind ui`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, NoReturn

import click

from mind_dag.core.errors import MindError
from mind_dag.core.home import DAGSTER_CONFIG_FILE, DAGSTER_FOLDER

if TYPE_CHECKING:
    import socket


def listening_on(*ports: int) -> socket.socket:
    """On loopback, at the first of these ports that is free."""
    import socket

    for port in ports:
        try:
            return socket.create_server(("127.0.0.1", port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
    raise MindError(f"cannot listen on port {ports[0]}: {cause}. Choose another with --port.")


def become(arguments: list[str], environment: dict[str, str]) -> NoReturn:
    """Hand this process over to a Python module, so that signals reach it and nothing is left behind."""
    command = [sys.executable, "-m", *arguments]
    # Dagster and marimo start further programs by name.
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    if os.name == "nt":
        import subprocess

        sys.exit(subprocess.call(command, env=os.environ | environment | {"PATH": path}))
    os.execve(sys.executable, command, os.environ | environment | {"PATH": path})


@click.command()
@click.option("--port", default=3000, show_default=True, type=click.IntRange(1, 65535))
def ui(port: int) -> None:
    """Open the asset graph in Dagster, on this machine only."""
    from mind_dag.cli.terminal import note
    from mind_dag.core.bundled import shipped
    from mind_dag.core.files import write_atomic
    from mind_dag.core.home import mind_home
    from mind_dag.store import Store

    listening_on(port).close()
    home = mind_home()
    instance = home / DAGSTER_FOLDER
    with Store(home).lock():
        if not (home / DAGSTER_CONFIG_FILE).exists():
            write_atomic(home / DAGSTER_CONFIG_FILE, shipped("dagster.yaml").read_bytes())
    note(f"Dagster is starting at http://127.0.0.1:{port}/asset-groups (Alt+E unfolds the graph; Ctrl-C stops it).")
    os.chdir(instance)
    arguments = ["dagster", "dev", "-m", "mind_dag.defs.definitions", "--host", "127.0.0.1", "--port", str(port)]
    # Dagster recommends a command that it ships separately, which is no concern of our users.
    quiet = {"PYTHONWARNINGS": "ignore:Function `dev_command` is superseded"}
    # Without it, an observation that lands during an evaluation is counted by the next one too, and runs twice.
    once = {"DAGSTER_AUTOMATION_TICK_SETTLE_SECONDS": "0.1"}
    places = {"DAGSTER_HOME": str(instance), "MIND_HOME": str(home)}
    become([*arguments, "--log-level", "warning"], places | quiet | once)


COMMANDS = (ui,)
