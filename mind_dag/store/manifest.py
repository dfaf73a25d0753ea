"""The one file that says what the store holds. Replacing it is the commit."""

import re
import zlib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from mind_dag.core.errors import MindError
from mind_dag.core.nested import MALFORMED

FORMAT_VERSION = 1
MANIFEST_NAME = "manifest.json"

_CHECKSUM = re.compile(rb',"crc32":"(.{8})"\}\s*\Z', re.S)
_GENERATION = re.compile(r"-(\d+)a*-[0-9a-f]+\.\w+$")


class NewerFormat(MindError):
    """The store was written by a later version, so nothing in it may be touched."""


class DamagedManifest(MindError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}. Nothing was changed. Run `mind doctor --repair` to restore it.")
        self.fault = f"{path}: {cause}"


class Blob(msgspec.Struct, frozen=True):
    """A file under `data/`, named by its content. Size and time make a cheap check that it is untouched."""

    file: str
    size: int
    mtime_ns: int


class Part(msgspec.Struct, frozen=True):
    blob: Blob
    rows: int
    shards: tuple[str, ...]


class TableEntry(msgspec.Struct):
    parts: list[Part] = []
    # The sum of a shard's row hashes: it follows the content, whatever the order of rows or the files they are in.
    versions: dict[str, int] = {}


class Manifest(msgspec.Struct):
    format: int = FORMAT_VERSION
    generation: int = 0
    tables: dict[str, TableEntry] = {}
    # Small JSON documents committed with the data, such as how far each source has been read.
    state: dict[str, Blob] = {}
    # For each stage, what its inputs looked like when it last ran: as a whole, and shard by shard.
    stamps: dict[str, str] = {}
    shard_stamps: dict[str, dict[str, str]] = {}
    # The names of the migrations that it has had, or never needed.
    migrations: tuple[str, ...] = ()

    def copy(self) -> "Manifest":
        tables = {name: TableEntry(list(entry.parts), dict(entry.versions)) for name, entry in self.tables.items()}
        shard_stamps = {stage: dict(stamps) for stage, stamps in self.shard_stamps.items()}
        return replace(self, tables=tables, state=dict(self.state), stamps=dict(self.stamps), shard_stamps=shard_stamps)

    def blobs(self) -> list[Blob]:
        return [*self.state.values(), *(part.blob for entry in self.tables.values() for part in entry.parts)]


def generation_of(file: str) -> int:
    """The commit that a file under `data/` was written for."""
    return int(found[1]) if (found := _GENERATION.search(file)) else 0


class _Header(msgspec.Struct):
    format: int


def encode_manifest(manifest: Manifest) -> bytes:
    """JSON that ends with a checksum of the rest, since one wrong letter in a file's name would orphan that file."""
    body = msgspec.json.encode(manifest)[:-1]
    return body + b',"crc32":"%08x"}' % zlib.crc32(body)


def decode_manifest(content: bytes, path: Path) -> Manifest:
    try:
        version = msgspec.json.decode(content, type=_Header).format
        if version > FORMAT_VERSION:
            raise NewerFormat(
                f"{path}: this store has format {version}, and this mind-dag reads up to {FORMAT_VERSION}. "
                "Upgrade mind-dag; the store was not touched."
            )
        found = _CHECKSUM.search(content, max(0, len(content) - 64))
        if found and found[1] != b"%08x" % zlib.crc32(content[: found.start()]):
            raise DamagedManifest(path, "the manifest is damaged (its content does not match its checksum)")
        return msgspec.json.decode(content, type=Manifest)
    except MALFORMED as error:
        raise DamagedManifest(path, f"the manifest is damaged ({error})") from error
