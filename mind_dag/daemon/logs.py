"""The daemon's log files. They hold paths, counts and causes, never what the user wrote."""

import logging
import os
import sys
import time
import traceback
from collections.abc import Iterator
from logging.handlers import RotatingFileHandler
from pathlib import Path

from mind_dag.core.home import log_path

MAX_BYTES, BACKUPS = 1_000_000, 3
# Each file besides daemon.log takes the lines of these loggers.
_PARTS = {"parser": ("parser",), "index": ("indexer", "generator")}


def open_logs(home: Path) -> None:
    def file(name: str) -> logging.Handler:
        path = log_path(home, name)
        return RotatingFileHandler(path, maxBytes=MAX_BYTES, backupCount=BACKUPS, encoding="utf-8", errors="replace")

    errors = file("errors")
    errors.setLevel(logging.ERROR)
    handlers = [file("daemon"), errors]
    if sys.stderr and sys.stderr.isatty():
        handlers.append(logging.StreamHandler())
    formatter = logging.Formatter("%(asctime)s [%(levelname)s] %(name)s: %(message)s", "%Y-%m-%d %H:%M:%S")
    for handler in handlers:
        handler.setFormatter(formatter)
    logging.basicConfig(level=logging.INFO, handlers=handlers, force=True)
    logging.raiseExceptions = False  # a full disk is no reason to print a trace for every line
    for name, loggers in _PARTS.items():
        handler = file(name)
        handler.setFormatter(formatter)
        for logger in loggers:
            logging.getLogger(logger).addHandler(handler)


def without_message(error: BaseException) -> str:
    """An unforeseen error's type and place. Its message might quote the text that was being worked on."""
    frames = traceback.extract_tb(error.__traceback__)[-4:]
    places = " < ".join(f"{os.path.basename(frame.filename)}:{frame.lineno}" for frame in reversed(frames))
    cause = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
    return f"{type(error).__name__}{cause} at {places}"


def read_log(path: Path, lines: int, *, follow: bool = False) -> Iterator[str]:
    """The last lines, reaching back past a rotation; then, if asked, each new one for ever."""
    older = path.with_name(f"{path.name}.1")
    content = _read(path, 0)
    yield from (_read(older, 0) + content).decode(errors="replace").splitlines()[-lines:] if lines else ()
    offset, identity = len(content), _identity(path)
    while follow:
        time.sleep(0.2)
        if (now := _identity(path)) != identity:
            if identity == _identity(older):
                yield from _read(older, offset).decode(errors="replace").splitlines()
            offset, identity = 0, now
        content = _read(path, offset)
        offset += len(content)
        yield from content.decode(errors="replace").splitlines()


def _identity(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _read(path: Path, offset: int) -> bytes:
    """Whole lines only. The file is not kept open, which on Windows would block its rotation."""
    try:
        with path.open("rb") as file:
            file.seek(offset)
            content = file.read()
    except OSError:
        return b""
    return content[: content.rfind(b"\n") + 1]
