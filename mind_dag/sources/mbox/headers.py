"""A message's headers, and the text of bytes in a declared character set."""

import codecs
import contextlib
import math
import re
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import parseaddr, parsedate_to_datetime
from functools import lru_cache

from charset_normalizer import from_bytes

from mind_dag.sources.times import parse_time

_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bBqQ]\?[ ->@-~]*\?=(?:\s*=\?[^?\s]+\?[bBqQ]\?[ ->@-~]*\?=)*")
_NAME_AND_ADDRESS = re.compile(r'"?([^<>]*?)"?\s*<([^<>\s]+)>')
_SEPARATOR_TIME = re.compile(
    r"(\w{3}) +(\d\d?) +(\d\d?:\d\d(?::\d\d)?) *([+-]\d{4}|[A-Z]{3,4})? +(\d{4}) *([+-]\d{4})?"
)
# Mail programs name a character set and then use its superset.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
}
_ALIASES = {"windows-874": "cp874", "windows-31j": "cp932", "iso-8859-8-i": "iso-8859-8", "gb_2312-80": "gbk"}


class _OneLine(Compat32):
    """Headers as plain strings. The default policy parses each into a tree, which takes many times as long."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return " ".join(value.split())


POLICY = _OneLine()


@lru_cache(maxsize=256)
def _codec(label: str) -> str:
    try:
        name = codecs.lookup(_ALIASES.get(label, label.removeprefix("x-"))).name
        b"a".decode(name, "ignore")  # refused by a codec that is not a character set
    except (LookupError, ValueError):
        name = "ascii"
    return _SUPERSETS.get(name, name)


def decoded(content: bytes, charset: str | None) -> str:
    """In the declared character set. Nothing is guessed, but UTF-8 is often sent under a Western name, or none."""
    codec = _codec(charset or "ascii")
    allowed = ["utf_8", codec] if codec == "cp1252" else [codec]
    if not (valid := from_bytes(content, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False)):
        raise ValueError(f"its text is not valid {codec}")
    return str(max(valid, key=lambda match: "utf_8" in match.could_be_from_charset))


def _words(encoded: re.Match[str]) -> str:
    try:
        parts = decode_header(encoded[0])
        return "".join(p if isinstance(p, str) else decoded(p, (name or "").partition("*")[0]) for p, name in parts)
    except (HeaderParseError, ValueError):
        return encoded[0]


def _readable(value: str) -> str:
    return " ".join(_ENCODED_WORDS.sub(_words, value).split()) if "=?" in value else value


@lru_cache(maxsize=4096)
def _person(value: str) -> tuple[str, str]:
    simple = _NAME_AND_ADDRESS.fullmatch(value)
    name, address = simple.groups() if simple else parseaddr(value)
    return _readable(name), address.lower()


class Headers:
    def __init__(self, parsed: Message) -> None:
        self._parsed = parsed
        self.names = [name.lower() for name in parsed.keys()]  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> str:
        """The first such header on one line, or nothing."""
        value: str = self._parsed[name] if name in self.names else ""
        if value.isascii():
            return value
        return decoded(value.encode("ascii", "surrogateescape"), self._parsed.get_content_charset())

    def text(self, name: str) -> str:
        return _readable(self[name])

    def keyword(self, name: str) -> str:
        return self[name].partition(";")[0].strip().lower()

    def sender(self) -> tuple[str, str]:
        """The name and the address."""
        return _person(self["from"][:400])

    def time(self, separator: bytes) -> datetime | None:
        """When it was written, or failing that delivered. With no zone it is UTC, so that it never moves."""
        stamp = _SEPARATOR_TIME.search(separator.decode("latin-1"))
        delivered = f"{stamp[2]} {stamp[1]} {stamp[5]} {stamp[3]} {stamp[4] or stamp[6] or ''}" if stamp else ""
        for value in (self["date"], self["received"].rpartition(";")[2], delivered):
            for parse in (parsedate_to_datetime, datetime.fromisoformat):
                with contextlib.suppress(ValueError, OverflowError, IndexError):
                    moment = parse(value)
                    return parse_time(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        return None
