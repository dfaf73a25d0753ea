"""Whole-file writes that survive a crash, and text read as people really save it."""

import contextlib
import hashlib
import os
from json import detect_encoding
from pathlib import Path

from mind_dag.core.errors import MindError

TEMPORARY_SUFFIX = ".mind-tmp"


class NotText(MindError):
    """Bytes that will not decode. A code page is never guessed, since a wrong guess reads as garbled text."""

    def __init__(self, line: int, encoding: str) -> None:
        self.line, self.reason = line, f"not valid {encoding.upper()}; save the file as UTF-8"
        super().__init__(f"line {line} is {self.reason}")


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
    """UTF-8, unless a byte order mark or the zero bytes of the first character show UTF-16 or UTF-32."""
    return detect_encoding(head)


def text_of(content: bytes, errors: str = "strict") -> str:
    """The text with LF line ends. `errors` is as for `bytes.decode`."""
    try:
        text = content.decode(encoding_of(content), errors)
    except UnicodeDecodeError as error:
        raise NotText(error.object.count(b"\n", 0, error.start) + 1, error.encoding) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_garbled(text: str) -> bool:
    """Whether some of its letters were lost in decoding, here or in the program that wrote it."""
    return "\ufffd" in text


def read_text(path: Path) -> str:
    try:
        return text_of(path.read_bytes())
    except OSError as error:
        raise MindError(f"{path}: cannot read: {error.strerror}") from error
    except NotText as error:
        raise MindError(f"{path}: {error}") from None
