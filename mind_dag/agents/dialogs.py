"""Text laid out so that a client's dialog shows all of it."""

from rich.console import Console
from rich.text import Text

# Claude Code shows only the first three lines of a dialog, and cuts each at the width of its pane.
_LINES, _COLUMNS = 3, 70
MAX_DIALOGS = 4


def dialogs(needed: list[str], background: list[str]) -> list[str]:
    """Every word of `needed` is in sight in some dialog. A client may hide `background`."""
    lines = [line.plain.rstrip() for text in needed for line in Text(text).wrap(Console(), _COLUMNS)]
    pages = [lines[at : at + _LINES] for at in range(0, len(lines), _LINES)]
    pages[-1] += background
    return ["\n".join(page) for page in pages] if len(pages) <= MAX_DIALOGS else []
