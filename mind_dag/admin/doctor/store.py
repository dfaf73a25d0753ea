"""The store: every file against its checksum, and room to write more."""

import os
import shutil
import sys
from collections.abc import Iterator

from mind_dag.admin.doctor.findings import Check, Finding, Subject, failure, ok, warning
from mind_dag.pipeline.repair import PRIMARY_REMEDY
from mind_dag.store import DamagedManifest, NewerFormat

_LITTLE_SPACE = 100 * 2**20


def integrity(subject: Subject) -> Iterator[Finding]:
    try:
        blobs = subject.store.snapshot().manifest.blobs()
    except NewerFormat as error:
        yield failure(str(error), "Upgrade mind-dag, or point MIND_HOME at another folder.")
        return
    except DamagedManifest as error:
        yield failure(error.fault, "Run `mind doctor --repair` to restore the manifest.")
        return
    for damage in subject.damage:
        if damage.primary:
            yield failure(f"{damage.path}: {damage.cause}; it holds primary data ({damage.name})", PRIMARY_REMEDY)
        else:
            yield failure(f"{damage.path}: {damage.cause}", "Run `mind doctor --repair`: the file can be rebuilt.")
    if not blobs:
        yield warning("Nothing is indexed yet", "Run `mind init` in a project.")
    elif not subject.damage:
        size = sum(blob.size for blob in blobs) / 2**20
        yield ok(f"Index not corrupted: {len(blobs):,} files ({size:,.1f} MB) match their checksums")


def room(subject: Subject) -> Iterator[Finding]:
    home = subject.home
    if not os.path.lexists(home):
        return
    if not home.is_dir():
        yield failure(f"{home} is not a folder", "Move it away, or point MIND_HOME at a folder.")
        return
    folders = (home, subject.store.folder.parent, subject.store.folder)
    if shut := next((folder for folder in folders if folder.is_dir() and not os.access(folder, os.W_OK)), None):
        yield failure(f"{shut} cannot be written", "Make it writable, or point MIND_HOME at another folder.")
    if (free := shutil.disk_usage(home).free) < _LITTLE_SPACE:
        yield warning(f"{home}: {free / 2**20:,.0f} MB free", "Free some space: indexing stops when the disk is full.")
    if sys.platform != "win32" and home.stat().st_mode & 0o077:
        yield warning(f"{home} is open to other users", f"Run `chmod 700 {home}`.")


CHECKS: list[Check] = [integrity, room]
