"""What chat exports share: a list of conversations in JSON, perhaps in a zip, taken one conversation at a time."""

import codecs
import contextlib
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime
from decimal import Decimal
from itertools import accumulate
from pathlib import Path
from typing import IO, Any, NamedTuple

import ijson

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest, encoding_of
from mind_dag.core.nested import MALFORMED
from mind_dag.sources.items import Event, Problem
from mind_dag.sources.lookalikes import HEAD_BYTES, wrong_kind
from mind_dag.sources.times import parse_time

MAX_EXPANDED_BYTES = 8 * 2**30
MAX_CONVERSATION_BYTES = 128 * 2**20
MAX_DEPTH = 1000
_CHUNK, _DEPTH_STRIDE = 2**18, 2**11
# For `bytes.translate`: each bracket becomes its signed step in depth, and every other byte goes.
_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff"), bytes(set(range(256)) - set(b"[{]}"))

_CONVERSATIONS = re.compile(r"conversations(?:[-_ ]?\(?\d+\)?)?\.json", re.IGNORECASE)
_INNER_ZIP = re.compile(r"conversations.*\.zip", re.IGNORECASE)
_EXPORT_FILES = re.compile(
    r"(?:users?|user_settings|message_feedback|model_comparisons|shared_conversations|group_chats|shopping|sora"
    r"|export_manifest|projects|memories)\.json|chat\.html"
)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F]\w\w))")
_OPEN_ESCAPE = re.compile(r"(?:\\u[dD][89abAB]\w\w)?\\(?:u\w{0,4})?\Z")

Json = dict[str, Any]


class Format(NamedTuple):
    name: str
    # The key that only this format's conversations have.
    key: str
    events: Callable[[Json], Iterator[Event | Problem]]


class _WrongKind(MindError):
    pass


def read_export(path: Path, shape: Format) -> Iterator[Event | Problem]:
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(b"PK"):
                yield from _archive(file, shape, sizes=[])
            else:
                yield from _document(file, shape)
    except _WrongKind:
        if not _came_with_an_export(path):
            raise


def _came_with_an_export(path: Path) -> bool:
    if _CONVERSATIONS.fullmatch(path.name):
        return False
    for folder in path.parents[:3]:
        names = os.listdir(folder) if os.access(folder, os.R_OK) else []
        if any(map(_CONVERSATIONS.fullmatch, names)) and any(map(_EXPORT_FILES.fullmatch, names)):
            return True
    return False


def _archive(file: IO[bytes], shape: Format, sizes: list[int], *, inner: bool = False) -> Iterator[Event | Problem]:
    """`sizes` gathers what is expanded, in this zip and in those inside it."""
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile as error:
        raise MindError("the zip is damaged or was not downloaded in full; download it again") from error
    names = {member: member.filename.replace("\\", "/").rpartition("/")[2] for member in archive.infolist()}
    members = [member for member, name in names.items() if _CONVERSATIONS.fullmatch(name)]
    # An export asked for through a privacy portal is a zip of zips.
    zipped = not (members or inner)
    if zipped:
        members = [member for member, name in names.items() if _INNER_ZIP.fullmatch(name)]
    if not members:
        if inner:  # a part with only images
            return
        mail = any(name.endswith(".mbox") for name in names.values())
        hint = "; it looks like a mail export (unpack it and add it as `mbox`)" if mail else ""
        raise _WrongKind(f"not {shape.name}: the zip holds no conversations.json{hint}")
    # zipfile never gives more than a member's stated size, so a false one cannot get past this.
    sizes.extend(member.file_size for member in members)
    if sum(sizes) > MAX_EXPANDED_BYTES:
        raise MindError(f"the zip expands past the limit of {MAX_EXPANDED_BYTES / 2**30:g} GB; unpack it yourself")
    for member in sorted(members, key=lambda member: member.filename):
        if member.flag_bits & 1:
            raise MindError("the zip is protected by a password; unpack it yourself")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile expands other methods without a bound on each read.
            raise MindError("the zip uses an unusual compression method; unpack it yourself")
        try:
            with archive.open(member) as content:
                for item in _archive(content, shape, sizes, inner=True) if zipped else _document(content, shape):
                    yield Problem(None, f"{names[member]}: {item.reason}") if isinstance(item, Problem) else item
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            yield Problem(None, f"{names[member]} is damaged in the zip: {error}")
        except _WrongKind as error:
            if len(members) == 1 or "add it as" in str(error):
                raise
            yield Problem(None, f"{names[member]}: {error}")


def _document(file: IO[bytes], shape: Format) -> Iterator[Event | Problem]:
    first = file.read(HEAD_BYTES)
    head = first.decode(encoding_of(first), "replace").lstrip().encode()
    wrong = _WrongKind(str(wrong_kind(shape.name, head or first)))
    if not head.startswith((b"[", b"{")):
        raise wrong
    prefix = "item" if head.startswith(b"[") else ""
    if re.match(rb'\{\s*"conversations"\s*:\s*\[', head):
        prefix = "conversations.item"
    number, recognised, strays = 0, False, list[int]()
    try:
        for number, value in enumerate(_values(_shallow(_pieces(first, file)), prefix), 1):
            if isinstance(value, dict) and shape.key in value:
                recognised = True
                try:
                    yield from shape.events(value)
                except (*MALFORMED, TypeError, AttributeError) as error:
                    yield Problem(None, f"conversation {number} cannot be read: {error}")
            elif len(strays) < 100:
                strays.append(number)
            elif not recognised:
                raise wrong
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        if not recognised and f'"{shape.key}"'.encode() not in head:
            raise wrong from error
        yield Problem(None, f"the JSON is cut short or invalid after conversation {number}; the rest was not read")
    if strays and not recognised:
        raise wrong
    for number in strays:
        yield Problem(None, f"conversation {number} has no `{shape.key}`")


def _values(pieces: Iterator[bytes], prefix: str) -> Iterator[object]:
    ready, pending = ijson.sendable_list(), 0
    parser = ijson.items_coro(ready, prefix, multiple_values=True)
    try:
        for piece in pieces:
            parser.send(piece)
            pending = 0 if ready else pending + len(piece)
            if pending > MAX_CONVERSATION_BYTES:
                raise MindError(f"a conversation is larger than the limit of {MAX_CONVERSATION_BYTES / 2**20:g} MB")
            yield from ready
            ready.clear()
        parser.close()
    except ijson.JSONError:
        yield from ready
        raise
    finally:
        # Left to the garbage collector, an unfinished parser would complain on standard error.
        with contextlib.suppress(ijson.JSONError):
            parser.close()
    yield from ready


def _shallow(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The parser keeps the whole path to each open level, so its memory grows with the square of the depth."""
    depth, quoted = 0, 0
    for piece in pieces:
        plain = piece.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        for start in range(0, len(plain), _DEPTH_STRIDE):
            parts = plain[start : start + _DEPTH_STRIDE].split(b'"')
            steps = memoryview(b"".join(parts[quoted::2]).translate(*_DEPTH_STEPS)).cast("b")
            depths = list(accumulate(steps, initial=depth))
            if max(depths) > MAX_DEPTH:
                yield piece[: start + _DEPTH_STRIDE]
                raise MindError(f"a conversation is nested deeper than the limit of {MAX_DEPTH:,} levels")
            depth, quoted = depths[-1], (quoted + len(parts) - 1) % 2
        yield piece


def _pieces(chunk: bytes, file: IO[bytes]) -> Iterator[bytes]:
    """Valid UTF-8 with no half of a surrogate pair, since either would stop the parser for good."""
    decode, held = codecs.getincrementaldecoder(encoding_of(chunk))("replace").decode, ""
    while chunk:
        text, chunk = held + decode(chunk), file.read(_CHUNK)
        end = _before_open_escape(text) if chunk else len(text)
        text, held = text[:end], text[end:]
        if _SURROGATE.search(text):
            text = _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], text)
        if text:
            yield text.encode()


def _before_open_escape(text: str) -> int:
    """Where a piece can end without cutting an escape, or a pair of them."""
    tail = _OPEN_ESCAPE.search(text, max(0, len(text) - 12))
    end = len(text[: tail.start()].rstrip("\\")) if tail else len(text)
    return end if len(text) - end < HEAD_BYTES else len(text)


def string(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def record(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def first_time(*values: object) -> datetime | None:
    for value in values:
        if value:
            try:
                return parse_time(float(value) if isinstance(value, Decimal) else value)
            except ValueError:
                continue
    return None


def namespace_of(message_id: str, thread: str) -> str:
    """A UUID names one message wherever it is copied; anything shorter is unique only in its conversation."""
    return "" if len(message_id) >= 32 else thread


def titled(items: Iterator[Event | Problem], title: str) -> Iterator[Event | Problem]:
    """The title comes last, so that after a rename the later export's is the newer one."""
    last = None
    for item in items:
        yield item
        if isinstance(item, Event) and item.kind in ("prompt", "reply"):
            last = item
    if last and title and title != "New chat":
        yield Event(
            source_id=f"{last.thread_id}#title:{digest(title)}",
            thread_id=last.thread_id,
            ts=last.ts,
            role="system",
            kind="title",
            text=title,
            position=last.position,
        )
