"""Changes a file that belongs to the user, who may be saving it at the same moment.

Editors know nothing of our lock. So the new version is exchanged with the old one in a single step, and the old
one is looked at afterwards: if it is not what was read, it goes back and the edit starts over.
"""

import contextlib
import errno
import functools
import os
import signal
import stat
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mind_dag.core import files
from mind_dag.core.errors import MindError
from mind_dag.core.redact import redact
from mind_dag.settings.purges import Purged, read_purges

KEPT_VERSIONS = 10

# A file changed more recently than this may be half saved: many editors truncate first and then write.
_SETTLE_SECONDS = 0.04
# How long a save that had already opened the old file gets to show itself.
_GRACE_SECONDS = 0.01
_OPEN_WRITER_SECONDS = 1.0
_PATIENCE_SECONDS = 10.0


class Uneditable(MindError):
    """Trying again is no use until the user changes something about the file."""


class _Version(NamedTuple):
    content: bytes
    status: os.stat_result


def resolve_target(path: Path, project: Path) -> Path:
    """The real file behind `path`, which need not exist yet. Two links to one file give the same answer."""
    path, root = project.absolute() / path, Path(os.path.realpath(project))
    target = Path(os.path.realpath(path))
    for part in (path, *path.parents):
        if os.path.islink(part) and not os.path.exists(part):
            raise MindError(f"{part}: links to {os.readlink(part)}, which is not there; create it or remove the link")
    if not target.is_relative_to(root):
        raise MindError(f"{path}: leads to {target}, which is outside the project; choose a file inside {root}")
    if ".git" in (part.lower() for part in target.relative_to(root).parts):
        raise MindError(f"{path}: leads to {target}, which is inside .git; choose another file")
    if os.path.exists(target) and not os.path.isfile(target):
        raise MindError(f"{path}: is not a regular file")
    return target


def temporary_for(target: Path) -> Path:
    """Where a new version is staged. If it is there with the lock free, a run was killed; `edit_file` clears it."""
    return target.with_name(f".{target.name}{files.TEMPORARY_SUFFIX}")


def edit_file(
    target: Path, edit: Callable[[bytes | None], bytes | None], backups: Path, *, keep_time: bool = False
) -> bool:
    """Apply `edit` to the file's bytes, None standing for no file, and say whether anything changed.

    `edit` is called again whenever someone else saves first. Callers hold the writer lock.
    """
    temporary = temporary_for(target)
    keep = functools.partial(_back_up, backups / f"{target.name}-{files.digest(str(target))}")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        _clear_leftover(temporary, keep)
        while time.monotonic() < deadline:
            if _just_changed(target):
                time.sleep(_SETTLE_SECONDS / 4)
                continue
            _wait_for_writers(target)
            old = _read(target)
            if _just_changed(target):
                continue
            new = edit(old.content if old else None)
            if new == (old.content if old else None):
                return False
            if _commit(target, temporary, old, new, keep, keep_time):
                return True
        raise MindError("another program keeps changing it; try again when it is quiet")
    except Uneditable as error:
        raise Uneditable(f"{target}: {error}") from error
    except MindError as error:
        raise MindError(f"{target}: {error}") from error
    except OSError as error:
        raise MindError(f"{target}: cannot update: {error.strerror}") from error


def _commit(
    target: Path,
    temporary: Path,
    old: _Version | None,
    new: bytes | None,
    keep: Callable[[bytes], None],
    keep_time: bool,
) -> bool:
    """False if someone else saved first, in which case their version is in place."""
    if old:
        _check_replaceable(target, old.status)
        keep(old.content)
    try:
        if new is not None:
            _stage(temporary, new, old)
            if old and keep_time:
                os.utime(temporary, ns=(old.status.st_atime_ns, old.status.st_mtime_ns))
        unchanged = _holds(target, old)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise
    # From here on the temporary file may be the user's newest save, so a failure must not just delete it.
    try:
        if not unchanged:
            done = False
        elif old is None:
            done = _create(temporary, target)
        elif new is None:
            done = _delete(target, temporary, old, keep)
        else:
            done = _replace(temporary, target, old, new, keep)
    except BaseException:
        with contextlib.suppress(OSError, MindError):
            _clear_leftover(temporary, keep)
        raise
    temporary.unlink(missing_ok=True)
    files.sync_folder(target.parent)
    return done


def _check_replaceable(target: Path, status: os.stat_result) -> None:
    # A rename would go through regardless, and so would anything that root does.
    if not status.st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
        raise Uneditable("is read-only; make it writable or choose another file")
    if status.st_nlink > 1:
        raise Uneditable("has other hard links, which replacing it would split; use a symbolic link instead")


def _stage(temporary: Path, content: bytes, old: _Version | None) -> None:
    temporary.parent.mkdir(parents=True, exist_ok=True)
    files.write_synced(temporary, content, 0o600 if old else 0o666)
    if old is None:
        return
    if sys.platform != "win32":
        # Only root may give a file away, but anyone may keep one of their own groups.
        for owner, group in ((-1, old.status.st_gid), (old.status.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(temporary, owner, group)
    # Some file systems have no modes.
    with contextlib.suppress(PermissionError):
        os.chmod(temporary, stat.S_IMODE(old.status.st_mode))


def _create(source: Path, target: Path) -> bool:
    """Put `source` at `target` unless something is there."""
    try:
        os.link(source, target)
    except OSError:
        # The name is taken, or the file system has no hard links.
        if os.path.lexists(target):
            return False
        os.replace(source, target)
    return True


def _delete(target: Path, temporary: Path, old: _Version, keep: Callable[[bytes], None]) -> bool:
    os.replace(target, temporary)
    if _still_holds(temporary, old):
        return True
    if not _create(temporary, target):
        keep(temporary.read_bytes())
    return False


def _replace(temporary: Path, target: Path, old: _Version, new: bytes, keep: Callable[[bytes], None]) -> bool:
    try:
        exchanged = _exchange(temporary, target)
    except FileNotFoundError:
        return False
    if not exchanged:
        os.replace(temporary, target)
        return True
    if _still_holds(temporary, old):
        return True
    ours = _read(target)
    if ours is None or ours.content == new:
        _put_back(temporary, target, new)
    # If two saves came, one on each side of the exchange, the later is in place and the earlier is kept.
    _wait_for_writers(temporary)
    if (displaced := _read(temporary)) and displaced.content != new:
        keep(displaced.content)
    return False


def _put_back(temporary: Path, target: Path, ours: bytes) -> None:
    try:
        _exchange(temporary, target)
    except FileNotFoundError:
        _create(temporary, target)
        return
    time.sleep(_GRACE_SECONDS)
    _wait_for_writers(temporary)
    displaced, present = _read(temporary), _read(target)
    if not displaced or not present or displaced.content == ours:
        return
    # Our version was saved over in the instant that it was in place.
    if displaced.status.st_mtime_ns >= present.status.st_mtime_ns:
        _exchange(temporary, target)


def _read(path: Path) -> _Version | None:
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            raise MindError("is not a regular file")
        with open(path, "rb") as file:
            return _Version(file.read(), os.fstat(file.fileno()))
    except FileNotFoundError:
        return None


def _holds(path: Path, version: _Version | None) -> bool:
    present = _read(path)
    if present is None or version is None:
        return present is version
    return present.content == version.content and present.status.st_mtime_ns == version.status.st_mtime_ns


def _still_holds(displaced: Path, version: _Version) -> bool:
    if not _holds(displaced, version):
        return False
    time.sleep(_GRACE_SECONDS)
    _wait_for_writers(displaced)
    return _holds(displaced, version)


def _just_changed(path: Path) -> bool:
    try:
        return abs(time.time() - os.stat(path).st_mtime) < _SETTLE_SECONDS
    except FileNotFoundError:
        return False


def _wait_for_writers(path: Path) -> None:
    """Let a slow save finish, but not for ever: some programs keep a file open."""
    deadline = time.monotonic() + _OPEN_WRITER_SECONDS
    while _open_for_writing(path) and time.monotonic() < deadline:
        time.sleep(_GRACE_SECONDS)


def _open_for_writing(path: Path) -> bool:
    """Only Linux can tell: it refuses a read lease on such a file."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        # A broken lease is announced with SIGIO, which would kill us. SIGURG is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN
    finally:
        os.close(descriptor)
    return False


def _exchange(first: Path, second: Path) -> bool:
    """Swap two files in one step. False where the system or the file system cannot."""
    if sys.platform == "win32":
        return False
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    working_folder, swap = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(working_folder, bytes(first), working_folder, bytes(second), swap)
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(bytes(first), bytes(second), swap)
    else:
        return False
    if failed and ctypes.get_errno() == errno.ENOENT:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    # Any other real obstacle stops the plain rename too, which then reports it.
    return not failed


def _clear_leftover(temporary: Path, keep: Callable[[bytes], None]) -> None:
    """A run killed just after the exchange leaves the user's version here. A planted link is never followed."""
    if not os.path.lexists(temporary):
        return
    if stat.S_ISREG(os.lstat(temporary).st_mode) and (content := temporary.read_bytes()):
        keep(content)
    temporary.unlink()


def _back_up(folder: Path, content: bytes) -> None:
    if files.encoding_of(content).startswith("utf-8"):
        content = redact(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    else:
        content = redact(files.text_of(content, "replace")).encode(errors="replace")
    # The user's own file may still hold a phrase that they purged.
    if (purged := Purged(read_purges(folder.parent.parent))) and purged.has_phrase(content.decode(errors="replace")):
        return
    for private in (folder.parent, folder):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    versions = sorted(folder.glob("[0-9]" * 8 + ".bak"))
    if versions and versions[-1].read_bytes() == content:
        return
    number = int(versions[-1].stem) + 1 if versions else 1
    files.write_atomic(folder / f"{number:08}.bak", content)
    for stale in versions[: max(0, len(versions) + 1 - KEPT_VERSIONS)]:
        stale.unlink()
