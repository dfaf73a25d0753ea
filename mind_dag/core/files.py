"""Whole-file writes that survive a crash, and text read as people really save it."""

import codecs
import contextlib
import hashlib
import os
from pathlib import Path

from mind_dag.core.errors import MindError

TEMPORARY_SUFFIX = ".mind-tmp"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def digest(*parts: object) -> str:
    """A short stable name for plain values: strings, numbers, None, and lists or tuples of them."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()


def printable(path: str) -> str:
    """A file name may hold bytes that are not text."""
    return path if path.isascii() else path.encode("utf-8", "replace").decode()


def signature(path: Path | str) -> str | None:
    """Changes when the file does; None when it is not there."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_synced(path: Path, content: bytes, mode: int = 0o600) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0), mode)
    try:
        remaining = memoryview(content)
        while remaining:
            remaining = remaining[os.write(descriptor, remaining) :]
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomic(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replace one of our own files. Callers hold the writer lock, so a fixed temporary name is safe."""
    temporary = path.with_name(f".{path.name}{TEMPORARY_SUFFIX}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_synced(temporary, content, mode)
        os.replace(temporary, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise MindError(f"{path}: cannot write: {error.strerror}") from error
    sync_folder(path.parent)


def encoding_of(head: bytes) -> str:
    """The encoding that a file's first bytes show: a byte order mark, or the zero bytes of UTF-16."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    even, odd = head[0:200:2], head[1:200:2]
    if odd.count(0) > len(odd) / 2 > even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > odd.count(0):
        return "utf-16-be"
    return "utf-8"


def decode_text(content: bytes) -> tuple[str, int | None]:
    """The text with LF line ends, and the first line that was not valid in its encoding, if any."""
    encoding, bad_line = encoding_of(content), None
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        bad_line = content.count(b"\n", 0, error.start) + 1
        text = content.decode(encoding, "replace")
        if encoding == "utf-8" and text.replace("\ufffd", "").isascii():
            # Nothing in it is UTF-8, so it was most likely saved by a Windows editor.
            text = content.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n"), bad_line


def read_text(path: Path) -> str:
    """A settings file's text. Settings are never guessed at, so invalid bytes are an error."""
    try:
        text, bad_line = decode_text(path.read_bytes())
    except OSError as error:
        raise MindError(f"{path}: cannot read: {error.strerror}") from error
    if bad_line:
        raise MindError(f"{path}: line {bad_line} is not valid UTF-8; save the file as UTF-8")
    return text
