"""The file that tells the system's service manager of the daemon."""

from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import write_atomic


def write_service_file(path: Path, content: bytes) -> None:
    """It is wholly ours, so it is simply replaced."""
    write_atomic(path, content, 0o644)


def remove_service_file(path: Path) -> None:
    try:
        path.unlink()
    except OSError as error:
        raise MindError(f"{path}: cannot remove: {error.strerror}") from error
