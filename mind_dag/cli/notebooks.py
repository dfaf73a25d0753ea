"""`mind notebook`."""

import contextlib
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from mind_dag.cli.ui import listening_on

_PORT = 2718


def _announce(address: str) -> None:
    import threading
    import webbrowser

    from mind_dag.cli.terminal import at_terminal, note, say

    note("The workbench is at this address, on this machine only (Ctrl-C stops it):")
    say(address)
    # With no desktop, a text browser would take over the terminal.
    has_desktop = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if at_terminal() and has_desktop:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _leave() -> NoReturn:
    """Each page that was opened has a thread waiting for clicks, and Python would wait for it in turn."""
    os._exit(0)


@click.command()
@click.argument("name", type=click.Choice(["memory", "quality", "tuning", "explore"]), default="memory")
@click.option("--edit", is_flag=True, help="Open your own copy in marimo's editor. Upgrades leave it alone.")
@click.option("--demo", is_flag=True, help="On the bundled sample, in a folder that is removed afterwards.")
@click.option("--port", type=click.IntRange(1, 65535), help=f"By default {_PORT}, or any free one.")
def notebook(name: str, edit: bool, demo: bool, port: int | None) -> None:
    """Inspect memory, measure extraction and tune it, in your browser."""
    import signal
    import tempfile

    from mind_dag.admin.projects import run_demo
    from mind_dag.cli.terminal import note
    from mind_dag.core.home import mind_home
    from mind_dag.settings.config import load_config
    from mind_dag.workbench.editor import own_copy, serve_editor
    from mind_dag.workbench.server import serve

    # So that the demo's folder is removed then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.ExitStack() as held:
        listener = held.enter_context(listening_on(port) if port else listening_on(_PORT, 0))
        home = mind_home()
        # Not in the demo's folder, where the work would be removed with it.
        copy = own_copy(home, name) if edit else None
        if demo:
            folder = tempfile.TemporaryDirectory(prefix="mind-demo-", ignore_cleanup_errors=True)
            home = run_demo(Path(held.enter_context(folder))).home
        load_config(home)  # a fault in it is better shown here than in the browser
        os.environ["MIND_HOME"] = str(home)
        os.environ.setdefault("MARIMO_DISPLAY_THEME", "system")
        if copy:
            note(f"Editing {copy}. Delete it to start again from the bundled one.")
            serve_editor(listener, copy, _announce)
        else:
            serve(listener, name, _announce)
    if not edit:
        _leave()


COMMANDS = (notebook,)
