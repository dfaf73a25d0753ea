"""Going through the messages that are new, or were changed, since the last pass."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

import msgspec

from mind_dag.core.errors import MindError
from mind_dag.core.files import digest
from mind_dag.sources.imessage.rows import Row, message_of
from mind_dag.sources.items import Event, Problem
from mind_dag.sources.lookalikes import HEAD_BYTES, wrong_kind
from mind_dag.sources.reading import Reading
from mind_dag.sources.sqlite import DatabaseUnavailableError, open_read_only

_EXPECTED = "a Messages database"
_ANCHORS = 20
_DELETED = -1


class State(msgspec.Struct, omit_defaults=True):
    # Digests of the last rows' guids. They tell this database from another that was put in its place.
    anchors: dict[int, str] = {}
    # Rows that changed after they were written, and when. Edits sync out of order, so the latest time would not do.
    revisions: dict[int, int] = {}
    # A digest of each named chat with its name.
    titles: set[str] = set()


def read(reading: Reading) -> Iterator[Event | Problem]:
    """A problem's line, and the bookmark's, is a ROWID."""
    path, opened = reading.path, False
    try:
        with open_read_only(path) as connection:
            opened = True
            if (database := _Database(connection)).holds_messages():
                yield from database.news(reading)
            elif not _kept_beside_the_database(path):
                raise MindError(f"not {_EXPECTED}: this SQLite database has no table of messages")
    except DatabaseUnavailableError:
        raise
    except MindError:
        if opened:
            raise
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        if head.startswith(b"SQLite format 3"):
            raise
        if not _kept_beside_the_database(path):
            raise wrong_kind(_EXPECTED, head) from None


def _kept_beside_the_database(path: Path) -> bool:
    """~/Library/Messages also holds caches that end in `.db`."""
    return path.name != "chat.db" and any((folder / "chat.db").is_file() for folder in path.parents[:2])


class _Database:
    """Each release of macOS adds columns, so those that came later are asked for only where they exist."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.columns = {
            f"{table}.{name}"
            for table in ("message", "handle", "chat", "chat_message_join", "chat_recoverable_message_join")
            for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        }
        self.amended = f"max({self._number('date_edited')}, {self._number('date_retracted')})"
        self.deleted = "0"
        if "chat_recoverable_message_join.message_id" in self.columns:
            self.deleted = "message.ROWID IN (SELECT message_id FROM chat_recoverable_message_join)"

    def holds_messages(self) -> bool:
        return {"message.guid", "message.date", "message.is_from_me", "message.handle_id", "handle.id"} <= self.columns

    def news(self, reading: Reading) -> Iterator[Event | Problem]:
        state = msgspec.convert(reading.bookmark.state, State, str_keys=True)
        if not self._is_the_same(state):
            state = State()
        last, revisions = max(state.anchors, default=0), self._revisions()
        changed = {rowid for rowid, _ in revisions.items() ^ state.revisions.items() if rowid <= last}
        named: dict[str, tuple[Event, str]] = {}
        for row in self._rows(last, changed):
            try:
                event = message_of(row)
            except ValueError as error:
                yield Problem(row.rowid, f"message {row.rowid} cannot be read: {error}")
                continue
            if event:
                yield event
                if row.chat_name and event.text and event.ts >= named.get(row.thread, (event,))[0].ts:
                    named[row.thread] = event, row.chat_name
        for thread, (latest, name) in named.items():
            if (key := digest(thread, name)) not in state.titles:
                state.titles.add(key)
                title = {"source_id": f"title:{key}", "kind": "title", "text": name, "author": None, "rank": 0}
                yield msgspec.structs.replace(latest, role="system", **title)
        newest = self.connection.execute("SELECT ROWID, guid FROM message ORDER BY ROWID DESC LIMIT ?", (_ANCHORS,))
        state.anchors, state.revisions = {rowid: digest(guid) for rowid, guid in newest}, revisions
        reading.bookmark.line = max(state.anchors, default=0) + 1
        reading.bookmark.state = msgspec.to_builtins(state, str_keys=True, order="deterministic")

    def _is_the_same(self, state: State) -> bool:
        query = f"SELECT ROWID, guid FROM message WHERE ROWID IN ({_listed(set(state.anchors))})"
        survivors = self.connection.execute(query).fetchall()
        return bool(survivors) and all(state.anchors[rowid] == digest(guid) for rowid, guid in survivors)

    def _revisions(self) -> dict[int, int]:
        revision = f"CASE WHEN {self.deleted} THEN {_DELETED} ELSE {self.amended} END"
        return dict(self.connection.execute(f"SELECT ROWID, {revision} AS revision FROM message WHERE revision"))

    def _rows(self, after: int, also: set[int]) -> Iterator[Row]:
        flags = ("associated_message_type", "item_type", "is_system_message", "is_auto_reply", "is_spam")
        chat = "NULL, NULL"
        joins = "LEFT JOIN handle ON handle.ROWID = message.handle_id"
        if {"chat.chat_identifier", "chat_message_join.chat_id"} <= self.columns:
            chat = f"coalesce(chat.chat_identifier, {self._text('message.cache_roomnames')}), "
            chat += self._text("chat.display_name")
            # A message that belongs to two chats is still one message.
            first_chat = "SELECT min(chat_id) FROM chat_message_join WHERE message_id = message.ROWID"
            joins += f" LEFT JOIN chat ON chat.ROWID = ({first_chat})"
        query = f"""
            SELECT message.ROWID, {self._text("message.guid")}, {self._text("message.text")},
                CAST({self._column("message.attributedBody")} AS BLOB), {self._text("message.subject")},
                {self._number("date")}, {self.amended}, {self._number("is_from_me")},
                {" OR ".join(map(self._number, flags))} OR {self.deleted}, {self._text("handle.id")}, {chat}
            FROM message {joins}
        """
        for wanted in (f"IN ({_listed(also)})", f"> {after}"):
            for values in self.connection.execute(f"{query} WHERE message.ROWID {wanted} ORDER BY message.ROWID"):
                yield Row(*values)

    def _column(self, name: str) -> str:
        return name if name in self.columns else "NULL"

    def _text(self, name: str) -> str:
        return f"CAST({self._column(name)} AS TEXT)"

    def _number(self, name: str) -> str:
        return f"coalesce(CAST({self._column(f'message.{name}')} AS INTEGER), 0)"


def _listed(rowids: set[int]) -> str:
    return ", ".join(map(str, sorted(rowids)))
