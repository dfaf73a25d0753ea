"""The wrapper around all that an agent is handed. The readers drop whatever is inside it."""

_OPENING, _CLOSING = "<mind-memory>\n", "\n</mind-memory>"
# Ours, and those that agents put around a hook's output.
_TAGS = ("mind-memory", "system-reminder", "hook_context")
WRAPPING = len(_OPENING + _CLOSING)


def wrapped(text: str) -> str:
    text = text.strip()
    for bracket in ("<", "&lt;", "&LT;", "&Lt;", "&lT;"):
        first, *rest = text.split(bracket)
        opens = (part[:20].casefold().removeprefix("/").startswith(_TAGS) for part in rest)
        text = first + "".join(("‹" if tag else bracket) + part for tag, part in zip(opens, rest, strict=True))
    return _OPENING + text + _CLOSING
