"""Writing the primary data to one file, a part at a time."""

import contextlib
import os
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import msgspec
import polars as pl

from mind_dag.admin.archive import FORMAT_VERSION, HEADER, MEMBERS, ExportedProject, Header
from mind_dag.admin.exported_settings import own_gotchas, travelling
from mind_dag.core.errors import MindError
from mind_dag.core.files import TEMPORARY_SUFFIX, sync_folder
from mind_dag.core.repositories import absolute, within
from mind_dag.settings.purges import read_purges
from mind_dag.settings.verdicts import read_verdicts
from mind_dag.stages.ingest.ignoring import HIDDEN, REMADE
from mind_dag.stages.run import Run
from mind_dag.store import Snapshot


def check_destination(home: Path, path: Path) -> None:
    if within(absolute(path), absolute(home)) is not None:
        raise MindError(f"{path}: give a place outside {home}; a backup kept there is lost with it")
    if path.is_dir():
        raise MindError(f"{path}: this is a folder; give a file's name, such as {path / 'mind.zip'}")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or _is_export(path))):
        raise MindError(f"{path}: the file exists and is not a mind export, so it is left alone")


def _is_export(path: Path) -> bool:
    with contextlib.suppress(OSError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(path) as members:
        return HEADER in members.namelist()
    return False


def export(run: Run, path: Path) -> dict[str, int]:
    """How many rows of each kind were written. An earlier export there is replaced only by a whole one."""
    target = Path(absolute(path))
    temporary = target.with_name(f".{target.name}{TEMPORARY_SUFFIX}")
    try:
        # The lock keeps the parts from being collected, and the verdicts and purges in step with them.
        with run.store.lock(), open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            rows = _write(run, file)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except OSError as error:
        raise MindError(f"{path}: cannot write: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
    sync_folder(target.parent)
    return rows


def _write(run: Run, file: IO[bytes]) -> dict[str, int]:
    snapshot, (verdicts, faults) = run.store.snapshot(), read_verdicts(run.home)
    for fault in faults:
        run.reporter.warn(f"{fault} (not exported)")
    contents: dict[str, Iterable[Iterable[object]]] = {"purges": [read_purges(run.home)], "verdicts": [verdicts]}
    contents |= {table: _rows(snapshot, table) for table in MEMBERS if table not in contents}
    rows, encoder = dict.fromkeys(contents, 0), msgspec.json.Encoder(order="deterministic")
    total = sum(snapshot.rows(table) for table in contents)
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as members,
        run.reporter.progress("Exporting", total) as advance,
    ):
        for name, batches in contents.items():
            with members.open(f"{name}.jsonl", "w", force_zip64=True) as member:
                for batch in map(list, batches):
                    member.write(encoder.encode_lines(batch))
                    rows[name] += len(batch)
                    advance(len(batch))
        members.writestr(HEADER, msgspec.json.format(encoder.encode(_header(run, rows))))
    return rows


def _rows(snapshot: Snapshot, table: str) -> Iterator[list[object]]:
    """Hidden records go too, with the rules that hide them."""
    shape = MEMBERS[table]
    for name in filter(None, (table, HIDDEN.get(table))):
        for part in snapshot.parts(name):
            where = ~pl.col("source").is_in(REMADE) if table in HIDDEN else None
            frame = snapshot.read_parts(name, [part], columns=shape.__struct_fields__, where=where)
            for piece in frame.iter_slices(1000):
                yield [{k: v for k, v in row.items() if v is not None} for row in piece.iter_rows(named=True)]


def _header(run: Run, rows: dict[str, int]) -> Header:
    registry = run.registry
    return Header(
        format=FORMAT_VERSION,
        home=absolute(Path.home()),
        rows=rows,
        projects=[ExportedProject(project.path, project.id, project.targets) for project in registry.projects],
        aliases=registry.aliases,
        sources=registry.sources,
        backend=run.config.extract.backend,
        settings=travelling(run.config),
        gotchas=own_gotchas(run.home),
    )
