"""Opening the store: snapshots for readers, and one transaction at a time for writers."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, sync_folder, write_atomic
from mind_dag.core.home import DAMAGED_FOLDER, STORE_DATA_FOLDER, STORE_FOLDER, lock_path
from mind_dag.store import migrations
from mind_dag.store.manifest import (
    MANIFEST_NAME,
    Blob,
    DamagedManifest,
    Manifest,
    NewerFormat,
    decode_manifest,
    encode_manifest,
    generation_of,
)
from mind_dag.store.snapshot import Damage, DamagedFile, Snapshot
from mind_dag.store.transaction import SPARE_NAME, Transaction

LOCK_TIMEOUT_SECONDS = 1800


class Store:
    def __init__(self, home: Path, *, linked: bool = False) -> None:
        self.home = home
        # Its files are hard links to another store's, so it must not change their times.
        self._linked = linked
        self.folder = home / STORE_DATA_FOLDER
        self.manifest_path = home / STORE_FOLDER / MANIFEST_NAME
        self.spare_path = self.manifest_path.with_name(SPARE_NAME)
        self._last: tuple[bytes | None, Snapshot] | None = None
        self._checked: set[str] = set()
        self._verified: set[str] = set()
        # Intact files whose time has changed, as after a copy. The next commit notes it, and the hashing stops.
        self._retimed: dict[str, Blob] = {}

    def copy_to(self, home: Path) -> "Store":
        """A scratch copy, to be removed whole. Files never change, so it links to them and takes no room."""
        copy, manifest = Store(home, linked=True), self.snapshot().manifest
        try:
            copy.folder.mkdir(parents=True)
            for file in {blob.file for blob in manifest.blobs()}:
                os.link(self.folder / file, copy.folder / file)
        except OSError as error:
            raise MindError(f"{error.filename}: cannot copy the store: {error.strerror}") from error
        write_atomic(copy.manifest_path, encode_manifest(manifest))
        return copy

    def snapshot(self) -> Snapshot:
        content = self._manifest_bytes()
        if self._last is None or self._last[0] != content:
            self._last = content, Snapshot(self.folder, self._decode(content), self._verified)
        return self._last[1]

    def damage(self, *, thorough: bool = False) -> list[Damage]:
        """Among the files not yet checked through this object. Unless `thorough`, size and time vouch for a file."""
        snapshot = self.snapshot()
        blobs = [blob for blob in snapshot.manifest.blobs() if blob.file not in self._checked]
        times = {}
        for blob in blobs:
            if not snapshot.looks_untouched(blob):
                times[blob.file] = 0
                with contextlib.suppress(OSError):
                    times[blob.file] = os.stat(self.folder / blob.file).st_mtime_ns
        found = snapshot.damage({blob.file for blob in blobs} if thorough else times)
        damaged = {damage.path.name for damage in found}
        for blob in blobs:
            if blob.file not in damaged:
                self._checked.add(blob.file)
                if blob.file in times:
                    self._retimed[blob.file] = Blob(blob.file, blob.size, times[blob.file])
        return found

    def refuse_newer(self) -> None:
        """Raises only if a later version wrote the store."""
        with contextlib.suppress(DamagedManifest):
            self.snapshot()

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Shuts out our other writers. The system releases it when its holder dies."""
        self.snapshot()  # a store from a newer version is refused before anything is touched
        with self._locked():
            yield

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock = FileLock(lock_path(self.home, "writer"), timeout=LOCK_TIMEOUT_SECONDS)
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self.home.stat().st_mode & 0o077:
                os.chmod(self.home, 0o700)
            lock.acquire(poll_interval=0.02)
        except Timeout as error:
            raise MindError(f"{lock.lock_file}: another mind process has been writing for too long") from error
        except OSError as error:
            raise MindError(f"{self.home}: cannot write: {error.strerror}") from error
        try:
            yield
        finally:
            lock.release()

    @contextlib.contextmanager
    def sole(self, job: str) -> Iterator[bool]:
        """Whether no other process is doing this slow job. It never waits, and it does not hold up writers."""
        from filelock import FileLock, Timeout

        self.refuse_newer()
        lock = FileLock(lock_path(self.home, job), timeout=0)
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with contextlib.suppress(Timeout):
                lock.acquire()
        except OSError as error:
            raise MindError(f"{lock.lock_file}: cannot write: {error.strerror}") from error
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def migrate(self) -> None:
        """Do the migrations that this store has not had. With none, it takes no lock."""
        if migrations.pending(self.snapshot().manifest):
            with self.lock():
                self._migrate()

    def _migrate(self) -> None:
        for name in migrations.pending(self.snapshot().manifest):
            with self._transaction() as transaction:
                migrations.MIGRATIONS[name](transaction)
                transaction.manifest.migrations += (name,)

    @contextlib.contextmanager
    def write(self) -> Iterator[Transaction]:
        """Commits when the block ends, and leaves the store as it was if the block raises. Migrations come first."""
        with self.lock():
            # A repair writes too. The step that met the damage stays due, and `migrate` raises until it is mended.
            with contextlib.suppress(DamagedFile):
                self._migrate()
            with self._transaction() as transaction:
                yield transaction

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        transaction = self._begin(self.snapshot().manifest.copy())
        # The manifest comes before any data, so data without a manifest always means that it was lost.
        if not self.manifest_path.exists():
            write_atomic(self.manifest_path, encode_manifest(transaction.manifest))
            sync_folder(self.home)
        try:
            yield transaction
            transaction.commit()
        except BaseException:
            transaction.abandon()
            raise
        if transaction.written:
            self._last = transaction.written, Snapshot(self.folder, transaction.manifest, self._verified)

    @contextlib.contextmanager
    def restore(self) -> Iterator[tuple[Transaction | None, int | None]]:
        """Replace a damaged or missing manifest: with its spare, or with an empty one for the block to fill.

        Also gives the spare's generation. There is no transaction if the manifest turns out to be sound.
        """
        self.refuse_newer()
        with self._locked():
            transaction, spare, generation = None, None, None
            try:
                self.snapshot()
            except DamagedManifest:
                with contextlib.suppress(OSError, DamagedManifest):
                    spare = _decoded(self.spare_path.read_bytes(), self.spare_path)
                    generation = spare.generation
                self.set_aside(self.manifest_path)
                transaction = self._begin(spare or Manifest())
                # Past every file's number, so that no name is used twice.
                numbers = map(generation_of, os.listdir(self.folder))
                transaction.manifest.generation = max([transaction.manifest.generation, *numbers]) + 1
            yield transaction, generation
            if transaction:
                transaction.commit()

    def set_aside(self, path: Path) -> Path | None:
        """Keep a copy of a damaged file where nothing collects it. None if there is nothing to read."""
        try:
            content = path.read_bytes()
        except OSError:
            return None
        aside = self.home / DAMAGED_FOLDER / f"{path.stem}.{digest(content)[:8]}{path.suffix}"
        write_atomic(aside, content)
        return aside

    def _begin(self, manifest: Manifest) -> Transaction:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MindError(f"{self.folder}: cannot write: {error.strerror}") from error
        if retimed := self._retimed:
            manifest.state = {name: retimed.get(blob.file, blob) for name, blob in manifest.state.items()}
            for entry in manifest.tables.values():
                entry.parts = [replace(part, blob=retimed.get(part.blob.file, part.blob)) for part in entry.parts]
        return Transaction(self.folder, manifest, self.manifest_path, self._verified, collects=not self._linked)

    def _manifest_bytes(self) -> bytes | None:
        had_data = False
        try:
            if not self.manifest_path.exists():
                had_data = self.spare_path.exists() or (self.folder.is_dir() and any(self.folder.iterdir()))
            return self.manifest_path.read_bytes()
        except FileNotFoundError as error:
            if had_data:
                raise DamagedManifest(self.manifest_path, "the manifest is missing") from error
            return None
        except OSError as error:
            if error.errno == errno.EIO:
                raise DamagedManifest(self.manifest_path, f"the manifest cannot be read ({error.strerror})") from error
            raise MindError(f"{self.manifest_path}: cannot read: {error.strerror}") from error

    def _decode(self, content: bytes | None) -> Manifest:
        if content is None:
            return Manifest(migrations=tuple(migrations.MIGRATIONS))
        return _decoded(content, self.manifest_path)


def _decoded(content: bytes, path: Path) -> Manifest:
    manifest = decode_manifest(content, path)
    if later := migrations.unknown(manifest):
        raise NewerFormat(
            f"{path}: a later mind-dag has migrated this store ({', '.join(later)}). "
            "Upgrade mind-dag; the store was not touched."
        )
    return manifest
