"""Finding phrases in text when only their salted hashes are known."""

import hashlib
import itertools
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta, Struct

SHORTEST, LONGEST = 3, 4000
_HINT_BITS, _HINT_BYTES = 20, 8
_CHUNK_BYTES = 2**19

Hash = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]


class Phrase(Struct, frozen=True, array_like=True):
    length: Annotated[int, Meta(ge=SHORTEST, le=LONGEST)]
    # A few bits made from its first bytes. They rule out nearly every position without hashing it.
    hint: Annotated[int, Meta(ge=0, lt=2**_HINT_BITS)]
    hash: Hash


def folded(text: str) -> bytes:
    """One spelling, whatever the case and the line breaks."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).encode("utf-8", "replace")


def salted(salt: str, content: bytes | str) -> str:
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    return hashlib.blake2b(data, key=salt.encode(), digest_size=8).hexdigest()


def _multiplier(salt: str) -> int:
    return int(salted(salt, "hint"), 16) | 1


def phrase_of(salt: str, text: str) -> Phrase:
    data = folded(text)[:LONGEST]
    hint = int.from_bytes(data[:_HINT_BYTES], "little") * _multiplier(salt) % 2**64 >> (64 - _HINT_BITS)
    return Phrase(len(data), hint, salted(salt, data))


class Finder:
    def __init__(self, phrases: Iterable[tuple[str, Phrase]]) -> None:
        self._lengths: dict[tuple[str, int], dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        self._hashes: set[str] = set()
        for salt, phrase in phrases:
            self._lengths[salt, min(phrase.length, _HINT_BYTES)][phrase.hint].add(phrase.length)
            self._hashes.add(phrase.hash)

    def among(self, texts: Iterable[str | None]) -> set[int]:
        """The numbers of the texts that hold a phrase."""
        found: set[int] = set()
        if not self._hashes:
            return found
        for first, chunk in _chunks(texts):
            ends = list(itertools.accumulate(len(text) + 1 for text in chunk))
            # No folded phrase holds a line break, so none is found across two texts.
            found.update(first + bisect_right(ends, position) for position in self._positions(b"\n".join(chunk)))
        return found

    def _positions(self, data: bytes) -> Iterator[int]:
        import numpy as np

        windows = np.ndarray((len(data),), "<u8", data + bytes(_HINT_BYTES), strides=(1,))
        for (salt, width), lengths in self._lengths.items():
            wanted = np.zeros(2**_HINT_BITS, bool)
            wanted[list(lengths)] = True
            hints = (windows & np.uint64(256**width - 1)) * np.uint64(_multiplier(salt)) >> np.uint64(64 - _HINT_BITS)
            for start in np.flatnonzero(wanted[hints]).tolist():
                if any(salted(salt, data[start : start + n]) in self._hashes for n in lengths[int(hints[start])]):
                    yield start


def _chunks(texts: Iterable[str | None]) -> Iterator[tuple[int, list[bytes]]]:
    first, size, chunk = 0, 0, list[bytes]()
    for text in texts:
        chunk.append(folded(text) if text else b"")
        if (size := size + len(chunk[-1]) + 1) >= _CHUNK_BYTES:
            yield first, chunk
            first, size, chunk = first + len(chunk), 0, []
    if chunk:
        yield first, chunk
