"""The `mind` command. Each module of commands imports what it needs only when one of them runs."""

import gc
import os
import sys


def main() -> None:
    # An agent waits for its hooks, and click's status for a usage error would block the user's prompt.
    if sys.argv[1:2] == ["hook"] and {"-h", "--help"}.isdisjoint(sys.argv):
        gc.disable()
        from mind_dag.agents.hook import run_hook

        run_hook(sys.argv[2:])
        os._exit(0)  # its files are closed, and taking the interpreter down would add a tenth to its time

    # Nearly all that a command allocates stays in use, so frequent collections would find nothing.
    gc.set_threshold(100_000, 20, 20)

    from mind_dag.cli.app import mind

    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        mind(prog_name="mind")
    finally:
        gc.freeze()  # or leaving would take a tenth of a second
