"""Turning a mailbox into events, resuming where the last pass stopped."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import IO

import msgspec

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.sources.items import WITHDRAWN, Event, Problem
from mind_dag.sources.lookalikes import HEAD_BYTES, wrong_kind
from mind_dag.sources.mbox import sorting
from mind_dag.sources.mbox.headers import Headers
from mind_dag.sources.mbox.mime import Mail
from mind_dag.sources.mbox.quoting import fresh_text
from mind_dag.sources.mbox.splitting import SEPARATOR, Start, messages
from mind_dag.sources.reading import Reading

_NO_OWNER = (
    "none of your own addresses is known and no message is marked Sent, so nothing here counts as your words; "
    "set `own_addresses` under [sources] in config.toml"
)
_MESSAGE_ID = re.compile(r"<([^<>\s]+)>")
_REPLY_PREFIXES = re.compile(
    r"(?:(?:re|fwd?|aw|wg|sv|vs|tr|rv|res|enc|antw|odp|回复|答复|转发)(?:\[\d+\])? ?[:：] ?)+", re.I
)
# A mail program rewrites these as the message is read or filed.
_VOLATILE = (b"x-gm", b"x-mozilla", b"status", b"x-status", b"x-keywords", b"x-uid", b"x-imap", b"content-length")


class State(msgspec.Struct, omit_defaults=True):
    # Digests of the addresses that Sent mail came from.
    senders: list[str] = []
    # Whether a message was taken for somebody else's only because its address was not known as the owner's.
    doubted: bool = False
    # The last message may have been still being written: where it starts, its id, and how often it has grown.
    last: Start | None = None
    last_id: tuple[str, str] | None = None
    growth: int = 0


def read(reading: Reading) -> Iterator[Event | Problem]:
    mailbox = _Mailbox(reading)
    with reading.path.open("rb") as file:
        if first := _first_message(file):
            yield from mailbox.new_messages(file, first)
            if mailbox.learned_late:
                yield from mailbox.overlooked(file, first)
            if mailbox.lacks_an_owner():
                yield Problem(None, _NO_OWNER)
            reading.bookmark.state = msgspec.to_builtins(mailbox.state)


def _first_message(file: IO[bytes]) -> Start | None:
    head = file.read(HEAD_BYTES)
    rest = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if not rest:
        return None
    if re.match(rb"From [^\r\n]*\r[^\n]", rest):
        raise MindError("its lines end in a bare CR, as on Mac OS 9; convert them with `tr '\\r' '\\n'`")
    if not re.match(rb"From [^\n]*(?:\n[!-9;-~]+:|\n?[\w-]*\Z)", rest):
        raise wrong_kind("an mbox file", head.removeprefix(b"From "))
    return Start(len(head) - len(rest), 1 + head.count(b"\n", 0, len(head) - len(rest)))


class _Mailbox:
    def __init__(self, reading: Reading) -> None:
        self.mark, self.state = reading.bookmark, msgspec.convert(reading.bookmark.state, State)
        self.configured = set(map(sorting.canonical, reading.known("own_addresses")))
        self.folder = sorting.folder_of(reading.path)
        self.learned_late = False
        self._titled: dict[str, datetime] = {}

    def new_messages(self, file: IO[bytes], first: Start) -> Iterator[Event | Problem]:
        state, mark = self.state, self.mark
        if not state.last:
            file.seek(0)
            mark.offset, mark.checksum = first.offset, zlib.crc32(file.read(first.offset))
        file.seek(mark.offset)
        following = file.read(1000)
        start = Start(mark.offset, mark.line) if state.last else first
        if state.last and following and not SEPARATOR.match(following):
            start = state.last
        for where, pieces in messages(file, start, mark):
            grew = where == state.last
            earlier_id, state.last_id = state.last_id if grew else None, None
            state.last, state.growth = where, min(state.growth + 1, 60) if grew else 0
            for item in self._items(where, pieces):
                if isinstance(item, Event):
                    item.rank -= 2 * state.growth
                    if item.kind == "mail":
                        state.last_id = (item.namespace, item.source_id)
                        if earlier_id and earlier_id != state.last_id:
                            hidden = {"namespace": earlier_id[0], "source_id": earlier_id[1], "kind": WITHDRAWN}
                            yield msgspec.structs.replace(item, role="system", text="", **hidden)
                yield item

    def overlooked(self, file: IO[bytes], first: Start) -> Iterator[Event]:
        """The owner's messages that came before the Sent mail which shows their address to be the owner's."""
        for where, pieces in messages(file, first, msgspec.structs.replace(self.mark)):
            yield from (item for item in self._items(where, pieces, only_inferred=True) if isinstance(item, Event))

    def lacks_an_owner(self) -> bool:
        """An inbox is expected to hold none of the owner's mail."""
        return self.state.doubted and not (self.configured or self.state.senders or sorting.is_inbox(self.folder))

    def _items(self, where: Start, pieces: Iterator[bytes], only_inferred: bool = False) -> list[Event | Problem]:
        try:
            return list(self._events(Mail(pieces), only_inferred))
        except (ValueError, LookupError, RecursionError) as error:
            return [Problem(where.line, f"the message cannot be read: {error}")]

    def _is_own(self, sent: bool | None, address: str) -> bool:
        if sent is False:
            return False
        state, address = self.state, sorting.canonical(address)
        inferred = digest(address) in state.senders
        if sent and not inferred:
            state.senders.append(digest(address))
            self.learned_late |= state.doubted
        own = sent or (address != "@" and (inferred or address in self.configured))
        state.doubted |= not own
        return own

    def _events(self, message: Mail, only_inferred: bool) -> Iterator[Event]:
        headers = message.headers
        labels, (name, address) = sorting.labels_of(headers, self.folder), headers.sender()
        if sorting.is_unwanted(headers, labels):
            return
        sent = sorting.was_sent(headers, labels)
        own = self._is_own(sent, address)
        if (only_inferred and (sent or not own)) or (not own and sorting.is_bulk(headers, labels, address)):
            return
        if (ts := headers.time(message.separator)) is None:
            raise ValueError("it has no date")
        source_id, body = _id_and_body(message, ts)
        thread = f"mail:{_thread(headers) or source_id}"
        mail = Event(
            source_id=source_id,
            # The sender picks the id, so it must not be able to stand in for somebody else's message.
            namespace=digest(address),
            thread_id=thread,
            ts=ts,
            role="user" if own else "other",
            kind="mail",
            text=fresh_text(body),
            # A mailbox is in no particular order, and a thread may be spread over several.
            position=int(ts.timestamp()) // 60,
            author=f"{name} <{address}>" if name and address else address or name or None,
            rank=0 if own else 1,
        )
        if mail.text:
            yield mail
        subject = headers.text("subject")
        subject = subject[prefixes.end() :] if (prefixes := _REPLY_PREFIXES.match(subject)) else subject
        if subject and (thread not in self._titled or ts < self._titled[thread]):
            self._titled[thread] = ts
            title = {"source_id": f"{thread}#title", "namespace": "", "kind": "title", "text": subject, "rank": 0}
            yield msgspec.structs.replace(mail, role="system", **title)


def _id_and_body(message: Mail, ts: datetime) -> tuple[str, str]:
    given = message.headers["message-id"]
    if given := found[1] if (found := _MESSAGE_ID.search(given)) else given.strip("<> "):
        return given, message.text()
    # The time tells apart chat lines that say the same and have no Date header.
    lasting = [(name.lower(), value) for name, value in message.fields if not name.lower().startswith(_VOLATILE)]
    content = hashlib.blake2b(digest(lasting, ts.isoformat()).encode(), digest_size=16)
    for piece in message.raw_body():
        content.update(piece.translate(None, b"\r\n"))
    return content.hexdigest(), message.text()


def _thread(headers: Headers) -> str:
    root = _MESSAGE_ID.search(f"{headers['references']} {headers['in-reply-to']}")
    return headers["x-gm-thrid"] or (root[1] if root else "")
