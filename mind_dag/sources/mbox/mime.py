"""The text of a MIME message. Only the headers are parsed until the text is asked for."""

import email
import re
from collections.abc import Iterator
from email.message import Message
from itertools import chain

from mind_dag.sources.mbox.headers import POLICY, Headers, decoded
from mind_dag.sources.mbox.markup import html_text

# More than mail servers take.
MAX_MESSAGE_BYTES = 2**26
_MAX_TEXT = 2**20
_FIELD = re.compile(rb"^([!-9;-~]+):(.*(?:\n[ \t].*)*)", re.MULTILINE)
# A line that is no header is badly folded if more headers follow it, and otherwise the body.
_HEAD = re.compile(
    rb"(?:(?:(?!--)[!-9;-~]+:|[ \t]).*(?:\n|\Z)"
    rb"(?:(?![ \t]|[!-9;-~]+:).+\n(?=(?i:from|to|cc|date|subject|message-id|mime-version|(?:content|x)-[a-z-]+):))?)*+"
)
_FILE = re.compile(rb"\n--.*\n(?:.+\n){0,9}?(?i:content-type: *(?:application|image|audio|video)/).*\n(?:.+\n){0,20}\n")
_ESCAPED_FROM = re.compile(rb"\n>(?=>*From )")
_FLOWED = re.compile(r"^(?!-- $|>)(?:.* \n(?!>|-- $))+", re.MULTILINE)


class Mail:
    def __init__(self, pieces: Iterator[bytes]) -> None:
        kept, room = [], MAX_MESSAGE_BYTES
        while room > 0 and (piece := next(pieces, b"")):
            kept.append(piece)
            room -= len(piece)
        held = b"".join(kept)
        self.separator = held[: held.find(b"\n") + 1]
        end = head.end() if (head := _HEAD.match(held, len(self.separator))) else 0
        # Byte for byte, since a message with no id is known by them.
        self.fields: list[tuple[bytes, bytes]] = _FIELD.findall(held, len(self.separator), end)
        self._head = b"".join(b"%s:%s\n" % field for field in self.fields)
        self.headers = Headers(email.message_from_bytes(self._head, policy=POLICY))
        self._body, self._rest = held[end:].removeprefix(b"\n"), pieces

    def raw_body(self) -> Iterator[bytes]:
        return chain([self._body], self._rest)

    def text(self) -> str:
        body = b"\n" + self._body
        body = _ESCAPED_FROM.sub(
            b"\n", _without_files(body) if self.headers.keyword("content-type").startswith("multipart/") else body
        )
        return _as_plain(email.message_from_bytes(self._head + body, policy=POLICY))[:_MAX_TEXT]


def _without_files(body: bytes) -> bytes:
    """Attached files are most of a mailbox, and the parser would go through them line by line."""
    kept, at = [], 0
    while file := _FILE.search(body, at):
        kept.append(body[at : file.end()])
        if (at := body.find(b"\n--", file.end() - 1)) < 0:
            return b"".join(kept)
    return b"".join([*kept, body[at:]])


def _as_plain(part: Message) -> str:
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        inner = [each for each in part.get_payload() if isinstance(each, Message) and not _is_attached(each)]
        if part.get_content_subtype() != "alternative":
            return "\n".join(text for text in map(_as_plain, inner) if text.strip())
        plain_first = sorted(inner, key=lambda each: each.get_content_type() != "text/plain")
        return next((text for text in map(_as_plain, plain_first) if text.strip()), "")
    if part.get_content_type() == "text/html":
        return html_text(_content(part)[:_MAX_TEXT])
    # One that only claimed to have parts is plain text.
    return _content(part) if part.get_content_type() == "text/plain" or _has_no_parts(part) else ""


def _has_no_parts(part: Message) -> bool:
    return part.get_content_maintype() == "multipart" and "\n--" not in f"\n{part.get_payload()}"


def _is_attached(part: Message) -> bool:
    return part.get_content_disposition() == "attachment" or bool(part.get_filename())


def _content(part: Message) -> str:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    text = decoded(content, part.get_content_charset()).replace("\r\n", "\n").replace("\0", "")
    if str(part.get_param("format")).lower() == "flowed":
        soft_break = " \n" if str(part.get_param("delsp")).lower() == "yes" else "\n"
        text = _FLOWED.sub(lambda lines: lines[0].replace(soft_break, ""), text)
    return text
