"""A trigger in words, for the user."""

from mind_dag.stages.memory.triggers.matching import CHECK, EDIT, GLOB
from mind_dag.store.rows import TriggerRow

_ACTS = {"commit": "a commit", "push": "a push", "pr": "a pull request"}
_MODES = {"once": "stops once", "strict": "always stops", "off": "turned off"}


def described(trigger: TriggerRow) -> str:
    kind, pattern, folder = trigger["kind"], trigger["pattern"], trigger["folder"]
    what = f"`{pattern}`"
    if kind == CHECK:
        check = f"a {pattern.strip('<>')} command" if pattern.startswith("<") else what
        what = f"{' or '.join(_ACTS[act] for act in trigger['before'])} without {check} since the last edit"
    elif kind == EDIT:
        what = f"an edit of {what}"
    elif kind == GLOB:
        what = "an unquoted `*` or `?` in an option or a URL"
    what += f" on {trigger['branch']}" if trigger["branch"] else ""
    what += " in the project's root" if folder == "." else f" in {folder}/" if folder else ""
    if exceptions := [*trigger["unless"], *trigger["not_in"]]:
        what += ", except " + ", ".join(f"`{each}`" for each in exceptions)
    state = f"not used: {trigger['refused']}" if trigger["refused"] else _MODES[trigger["mode"]]
    return f"{what} ({state})"
