"""Why a memory has its status, and why it is not told. Code reads the kind; the sentence is for people."""

from enum import StrEnum
from typing import NamedTuple


class NoteKind(StrEnum):
    REPEATED = "repeated"
    SHARED = "shared"
    SUGGESTED = "suggested"
    OBSERVED = "observed"
    REWORDED = "reworded"
    DELETED = "deleted"
    FORGOTTEN = "forgotten"
    FADED = "faded"
    STOPPED = "stopped"
    SUPERSEDED = "superseded"
    WITHDRAWN = "withdrawn"
    PARTLY_WITHDRAWN = "partly_withdrawn"


class OmissionKind(StrEnum):
    STATED = "stated"
    WRITTEN = "written"
    CONTRADICTED = "contradicted"
    COVERED = "covered"


_SENTENCES: dict[NoteKind | OmissionKind, str] = {
    NoteKind.REPEATED: "said in {} conversations",
    NoteKind.SHARED: "said in {} projects",
    NoteKind.SUGGESTED: "suggested by an agent",
    NoteKind.OBSERVED: "observed by an agent, not said by you",
    NoteKind.REWORDED: "reworded by an agent",
    NoteKind.DELETED: "deleted from the block by hand",
    NoteKind.FORGOTTEN: "forgotten by you",
    NoteKind.FADED: "faded: not said or confirmed for many sessions",
    NoteKind.STOPPED: "faded: the failure has stopped happening",
    NoteKind.SUPERSEDED: "superseded by a newer statement",
    NoteKind.WITHDRAWN: "withdrawn by you: “{}”",
    NoteKind.PARTLY_WITHDRAWN: "part of it was withdrawn by you: “{}”",
    OmissionKind.STATED: "{} already says it",
    OmissionKind.WRITTEN: "the agent wrote it into {}",
    OmissionKind.CONTRADICTED: "part of it is contradicted by {}",
    OmissionKind.COVERED: "it is covered by {}",
}


class Note(NamedTuple):
    kind: NoteKind
    # How many times, or in which words.
    detail: int | str = 0


class Omission(NamedTuple):
    kind: OmissionKind
    # The file's name, or the other memory's id.
    because_of: str


def reason_columns(note: Note | None, omission: Omission | None) -> dict[str, str | None]:
    return {
        "note": _SENTENCES[note.kind].format(note.detail) if note else None,
        "note_kind": note.kind.value if note else None,
        "omitted": _SENTENCES[omission.kind].format(omission.because_of) if omission else None,
        "omitted_kind": omission.kind.value if omission else None,
        "omitted_for": omission.because_of if omission else None,
    }
