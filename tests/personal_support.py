"""Mailboxes, Messages databases and chat exports in their real shapes."""

import itertools
import json
import sqlite3
import uuid
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime

from support import START, write

from mind_dag.sources.items import Event, Problem
from mind_dag.sources.kinds import KINDS
from mind_dag.sources.reading import Reading

ME, FRIEND = "Robin Vale <robin@example.org>", "Ines Prado <ines@example.com>"
_serial = itertools.count(1)


def read(kind, path):
    """A reader's events, without titles and rewind marks, and its problems."""
    items = list(KINDS[kind].read(Reading(path)))
    events = [item for item in items if isinstance(item, Event) and item.kind not in ("title", "rewind")]
    return events, [item for item in items if isinstance(item, Problem)]


def framed(message, labels=None, when=START):
    head = f"From {next(_serial)}@xxx {when:%a %b %d %H:%M:%S +0000 %Y}\n"
    return (head + (f"X-Gmail-Labels: {labels}\n" if labels else "")).encode() + message + b"\n"


def letter(body, sender=FRIEND, subject="Plans", when=START, subtype="plain", charset="utf-8", cte=None, **headers):
    message = EmailMessage()
    given = {"From": sender, "Subject": subject, "Date": format_datetime(when), "Message-ID": f"<{next(_serial)}@mail>"}
    for name, value in (given | {name.replace("_", "-"): value for name, value in headers.items()}).items():
        message[name] = value
    message.set_content(body, subtype=subtype, charset=charset, cte=cte)
    return message


def mail(body, sender=FRIEND, labels=None, when=START, **options):
    return framed(letter(body, sender, when=when, **options).as_bytes(), labels, when)


def sent(body, **options):
    return mail(body, ME, "Sent", **options)


def archived(text, spoken=None):
    """An NSAttributedString as a typedstream."""

    def string(value):
        size = len(content := value.encode())
        length = size.to_bytes(4, "little")
        return (length[:1] if size < 128 else b"\x81" + length[:2] if size < 2**15 else b"\x82" + length) + content

    classes = b"\x84\x84\x84" + string("NSAttributedString") + b"\0\x85\x92\x84\x84\x84" + string("NSString") + b"\1"
    attribute = b"\x86\x92\x84\x96\x96".join([b"", string("IMAudioTranscription"), string(spoken)]) if spoken else b""
    return (
        b"\4" + string("streamtyped") + b"\x81\xe8\3\x84\1@" + classes + b"\x84\1+" + string(text) + attribute + b"\x86"
    )


def apple_time(when, unit=10**9):
    return int((when - datetime(2001, 1, 1, tzinfo=UTC)).total_seconds()) * unit


class Messages:
    """Held open with a write-ahead log, as the running app holds it."""

    RECENT = (
        "attributedBody BLOB, subject TEXT, cache_roomnames TEXT, item_type INT DEFAULT 0, is_spam INT DEFAULT 0,"
        "associated_message_type INT DEFAULT 0, is_auto_reply INT, date_edited INT DEFAULT 0, date_retracted INT,"
    )

    def __init__(self, path, old=False):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.old, self.time = path, old, START
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.executescript(f"""
            PRAGMA journal_mode = {"DELETE" if old else "WAL"};
            PRAGMA synchronous = OFF;
            CREATE TABLE message (ROWID INTEGER PRIMARY KEY AUTOINCREMENT, guid TEXT UNIQUE, text TEXT,
                {"" if old else self.RECENT} handle_id INT DEFAULT 0, date INT, is_from_me INT);
            CREATE TABLE handle (ROWID INTEGER PRIMARY KEY, id TEXT);
            CREATE TABLE chat (ROWID INTEGER PRIMARY KEY, chat_identifier TEXT, display_name TEXT);
            CREATE TABLE chat_message_join (chat_id INT, message_id INT);
            {"" if old else "CREATE TABLE chat_recoverable_message_join (chat_id INT, message_id INT);"}
        """)

    def insert(self, table, **values):
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self.db.execute(query, list(values.values())).lastrowid

    def add(self, words, sender=None, chat="+15550101", name="", **columns):
        self.time += timedelta(minutes=1)
        row = {"guid": f"guid-{next(_serial)}", "date": apple_time(self.time, 1 if self.old else 10**9)}
        row |= {"is_from_me": sender is None, "handle_id": self.insert("handle", id=sender) if sender else 0}
        row |= {"text": words} if self.old else {"text": "", "attributedBody": archived(words)}
        rowid = self.insert("message", **row | columns)
        if chat:
            chat_id = self.insert("chat", chat_identifier=chat, display_name=name)
            self.insert("chat_message_join", chat_id=chat_id, message_id=rowid)
        return rowid

    def edit(self, rowid, words):
        """With no words, the message is unsent."""
        self.time += timedelta(seconds=10)
        values = (words and archived(words), apple_time(self.time), rowid)
        self.db.execute("UPDATE message SET text = NULL, attributedBody = ?, date_edited = ? WHERE ROWID = ?", values)


def message_id(*parts):
    return str(uuid.uuid5(uuid.NAMESPACE_URL, repr(parts)))


def chatgpt(name, *turns, title="A chat"):
    """Turns alternate between the user and the assistant. One that is a dict overrides the message's fields."""
    mapping, parent = {"root": {"message": None, "parent": None}}, "root"
    for number, turn in enumerate(turns):
        message = {
            "id": (key := message_id(name, number)),
            "author": {"role": ("user", "assistant")[number % 2]},
            "create_time": START.timestamp() + 60 * number + 0.25,
            "content": {"content_type": "text", "parts": [turn]},
        }
        mapping[key], parent = {"message": message | (turn if isinstance(turn, dict) else {}), "parent": parent}, key
    return {"id": name, "title": title, "create_time": START.timestamp(), "mapping": mapping, "current_node": parent}


def claude_ai(name, *turns, title="A chat"):
    messages = [
        {
            "uuid": message_id(name, number),
            "sender": ("human", "assistant")[number % 2],
            "created_at": f"{START + timedelta(minutes=number):%Y-%m-%dT%H:%M:%S.%fZ}",
            "text": turn,
            "content": [{"type": "text", "text": turn}],
        }
        | (turn if isinstance(turn, dict) else {})
        for number, turn in enumerate(turns)
    ]
    return {"uuid": name, "name": title, "created_at": START.isoformat(), "chat_messages": messages}


def export(path, *conversations):
    return write(path, json.dumps(conversations))
