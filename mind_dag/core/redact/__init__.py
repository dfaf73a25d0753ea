"""Takes secrets, and what was marked `<private>`, out of text."""

from collections.abc import Callable
from functools import cache

# Raise it when more would be found: stored records are then gone over again.
VERSION = 2

_MASK = b"[REDACTED]"

_Span = tuple[int, int]


@cache
def _finder() -> Callable[[bytes], list[_Span]]:
    # Its patterns are slow to compile, and a run with nothing new needs none.
    from mind_dag.core.redact.finding import find_secrets

    return find_secrets


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`. Line numbers are kept."""
    original = data = text.encode("utf-8", "surrogatepass")
    # Masking one secret can uncover the edge of the next, and the result has to be final.
    while (masked := _mask(data, _finder()(data))) != data:
        data = masked
    return text if data is original else data.decode("utf-8", "surrogatepass")


def secrets_in(text: str) -> list[str]:
    data = text.encode("utf-8", "surrogatepass")
    return [data[start:end].decode("utf-8", "surrogatepass") for start, end in _finder()(data)]


def without_private(text: str) -> str:
    """For a text that is about to be taken apart, since a part may lack the tag that covers it."""
    from mind_dag.core.redact.private import marked_lines

    if "<" not in text:
        return text
    data = text.encode("utf-8", "surrogatepass")
    return _mask(data, list(marked_lines(data, data.lower()))).decode("utf-8", "surrogatepass")


def _mask(data: bytes, spans: list[_Span]) -> bytes:
    if not spans:
        return data
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [data[done:start], _MASK]
        done = max(done, end)
    return b"".join([*pieces, data[done:]])
