"""Deleting the store. MIND_HOME may be a folder with other things in it, so only what is known to be ours goes."""

import contextlib
import os
import shutil
from pathlib import Path

from mind_dag.core.errors import MindError
from mind_dag.core.files import TEMPORARY_SUFFIX
from mind_dag.core.home import DAGSTER_CONFIG_FILE, DAGSTER_FOLDER, OWN_PATTERNS


def _ours(home: Path) -> list[Path]:
    patterns = OWN_PATTERNS.split()
    patterns += {str(Path(pattern).with_name(f".*{TEMPORARY_SUFFIX}")) for pattern in patterns}
    # `mind ui` starts Dagster's folder with this file. Someone's Dagster project may have one too.
    if (home / DAGSTER_CONFIG_FILE).exists() and not (home / DAGSTER_FOLDER / "pyproject.toml").exists():
        patterns.append(DAGSTER_FOLDER)
    return [path for pattern in patterns for path in home.glob(pattern)]


def delete_home(home: Path) -> list[str]:
    """Returns the names of what is left."""
    folders: set[Path] = set()
    for path in _ours(home):
        try:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise MindError(f"{error.filename}: cannot delete: {error.strerror}") from error
    for pattern in OWN_PATTERNS.split():
        for parent in Path(pattern).parents[:-1]:
            folders.update(home.glob(str(parent)))
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()
    return sorted(os.listdir(home))
