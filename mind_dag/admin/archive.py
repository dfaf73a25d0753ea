"""The export format: a zip of JSON Lines with a versioned header. It is only ever read, never unpacked."""

import contextlib
import itertools
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from mind_dag.core.errors import MindError
from mind_dag.core.nested import MALFORMED
from mind_dag.settings.config import checked_target
from mind_dag.settings.phrases import Hash
from mind_dag.settings.purges import Purge
from mind_dag.settings.registry import Source
from mind_dag.settings.verdicts import Verdict
from mind_dag.sources.items import Result, Role
from mind_dag.stages.extract.claims import SegmentReply
from mind_dag.stages.extract.turns import Judgement
from mind_dag.stages.ingest.ignoring import REMADE
from mind_dag.stages.memory.lines import Line
from mind_dag.stages.tables import LINE_SHARDS, SEGMENT_SHARDS, TURNS_SHARD
from mind_dag.store.schemas import TABLES

FORMAT_VERSION = 2
HEADER = "mind-export.json"
_MAX_LINE_BYTES, _BATCH_BYTES, _BATCH_ROWS = 256 * 2**20, 8 * 2**20, 25_000
# Text packs about 5 to 30 times.
_MAX_EXPANSION, _ANY_SIZE_UP_TO = 200, 64 * 2**20
_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9998, 1, 1, tzinfo=UTC)

T = TypeVar("T")
Whole = Annotated[int, Meta(gt=-(2**62), lt=2**62)]
Time = Annotated[datetime, Meta(tz=True)]
Name = Annotated[str, Meta(pattern=r"\A[^\x00\x1f]+\Z")]


# An export is outside input, so it is held to more than its table's types.
_STRICTER_TYPES: dict[object, object] = {int: Whole, datetime: Time}
_STRICTER_COLUMNS: dict[str, object] = {
    **dict.fromkeys(("event_id", "action_id", "key"), Hash),
    "source": Name,
    "role": Role,
    "outcome": Result,
}
# Worked out again by the machine that imports.
_NOT_EXPORTED = ("redactor_version",)


def _member(table: str, check: Callable[[Any], None], **more: object) -> type[Struct]:
    """One row of a table in an export. A column that may be null may be left out, as older exports do."""
    fields: list[Any] = list(more.items())
    for name, kind in TABLES[table].columns.items():
        if name not in _NOT_EXPORTED:
            strict: Any = _STRICTER_COLUMNS.get(name) or _STRICTER_TYPES.get(kind, kind)
            fields.append((name, strict | None, None) if name in TABLES[table].nullable else (name, strict))
    return msgspec.defstruct(table, fields, kw_only=True, namespace={"__post_init__": check})


def _check_record(record: Any) -> None:
    if not _EARLIEST < record.ts < _LATEST:
        raise ValueError("the time is out of range")
    if record.source in REMADE:
        raise ValueError(f"records of {record.source} come from files, never from an export")


def _check_reply(row: Any) -> None:
    shapes = {TURNS_SHARD: Judgement, SEGMENT_SHARDS: SegmentReply, LINE_SHARDS: Line}
    if shape := next((shape for start, shape in shapes.items() if row.shard.startswith(start)), None):
        msgspec.json.decode(row.reply, type=shape)
    elif row.reply not in ("same", "reversal", "different"):
        raise ValueError("not a relation between two rules")


MEMBERS: dict[str, Any] = {
    "purges": Purge,
    "verdicts": Verdict,
    "records": _member("records", _check_record),
    "action_records": _member("action_records", _check_record),
    "replies": _member(
        "replies",
        _check_reply,
        shard=Annotated[str, Meta(pattern=r"\A(?:turns|pairs|(?:digests|lines):[0-9a-f]{16})\Z")],
    ),
}


class ExportedProject(Struct):
    path: Name
    id: Name
    targets: tuple[str, ...]

    def __post_init__(self) -> None:
        _require_full_path(self.path)
        self.targets = tuple(map(checked_target, self.targets))


class Header(Struct):
    format: int
    # The user's home folder on the machine that wrote it.
    home: Name
    rows: dict[str, int]
    projects: list[ExportedProject] = []
    aliases: dict[Name, Name] = {}
    # Only ever shown: a source is added by name on each machine.
    sources: list[Source] = []
    backend: str = "local"
    settings: dict[str, dict[str, Any]] = {}
    gotchas: list[dict[str, Any]] = []

    def __post_init__(self) -> None:
        for path in (self.home, *self.aliases.values()):
            _require_full_path(path)


def _require_full_path(path: str) -> None:
    parsed = PureWindowsPath(path)  # which understands both kinds of slash
    if not parsed.root or ".." in parsed.parts:
        raise ValueError(f"{path!r} is not a full path")


class _Version(Struct):
    format: int


class Archive:
    def __init__(self, path: Path, members: zipfile.ZipFile) -> None:
        self.path, self._members = path, members
        if HEADER not in members.namelist():
            raise MindError(f"{path}: not a mind export. For a chat export, use `mind source add`.")
        expanded = sum(member.file_size for member in members.infolist())
        if expanded > max(_ANY_SIZE_UP_TO, _MAX_EXPANSION * path.stat().st_size):
            raise self.refusal(f"it expands to more than {_MAX_EXPANSION} times its size")
        with self._reading(HEADER), members.open(HEADER) as file:
            content = file.read(_ANY_SIZE_UP_TO)
            if (version := msgspec.json.decode(content, type=_Version).format) > FORMAT_VERSION:
                raise self.refusal(
                    f"it has format {version}, and this mind-dag reads up to {FORMAT_VERSION}; upgrade it"
                )
            self.header = msgspec.json.decode(content, type=Header)

    def refusal(self, cause: str) -> MindError:
        return MindError(f"{self.path}: {cause}. Nothing was imported.")

    @contextlib.contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except KeyError as error:
            raise self.refusal(f"the export is damaged ({name} is missing)") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OSError) as error:
            raise self.refusal(f"the export is damaged ({name}: {error})") from error

    def batches(self, name: str) -> Iterator[list[Any]]:
        decode, batch, size, count = msgspec.json.Decoder(MEMBERS[name]).decode, [], 0, 0
        with self._reading(f"{name}.jsonl"):
            member = self._members.getinfo(f"{name}.jsonl")
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is packed in another way than exports are")
            with self._members.open(member) as file:
                while line := file.readline(_MAX_LINE_BYTES):
                    count += 1
                    try:
                        batch.append(decode(line))
                    except MALFORMED as error:
                        raise ValueError(f"line {count}: {error}") from error
                    if (size := size + len(line)) >= _BATCH_BYTES or len(batch) >= _BATCH_ROWS:
                        yield batch
                        batch, size = [], 0
            if count != self.header.rows.get(name):
                raise ValueError(f"it has {count} lines, and the header counts {self.header.rows.get(name)}")
        if batch:
            yield batch

    def whole(self, name: str, shape: type[T]) -> list[T]:
        return [item for item in itertools.chain.from_iterable(self.batches(name)) if isinstance(item, shape)]

    def verify(self) -> None:
        for name in MEMBERS:
            for _ in self.batches(name):
                pass


@contextlib.contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    try:
        members = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, EOFError) as error:
        raise MindError(f"{path}: not a mind export, or one that was cut short. Nothing was imported.") from error
    except OSError as error:
        raise MindError(f"{path}: cannot read: {error.strerror}") from error
    with members:
        yield Archive(path, members)
