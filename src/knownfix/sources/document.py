"""What a reader is given, and what it can give back besides threads and links."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from knownfix.exceptions import InputError
from knownfix.markup.charset import decode_stream
from knownfix.model.note import NoteFile
from knownfix.model.thread import Post, Record, Thread
from knownfix.sources.spool import Key, Spool

HEAD_BYTES = 256_000
# After so many bad records, a reader gives its file up.
MAX_PROBLEMS_IN_A_ROW = 1000


class OmissionError(InputError):
    """A field is missing from every record of an export, so it is reported only once."""


@dataclass(frozen=True, slots=True)
class Document:
    """A file or a member of an archive, already decompressed."""

    name: str  # its path as the user knows it: `pages.tar.xz/t/12.html`
    content: bytes
    site: str | None = None  # the address that `--site` gave, for formats that lack their own


@dataclass(frozen=True, slots=True)
class Problem:
    """A file or record that could not be read. Reading goes on with the next."""

    where: str  # `issues.jsonl:12`
    reason: str
    is_omission: bool = False

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}"


@dataclass(frozen=True, slots=True)
class PassedOver:
    """A file that holds no thread, such as a style sheet or an index page."""

    where: str


@dataclass(frozen=True, slots=True)
class Notice:
    """A remark that an export is incomplete, though all of it could be read."""

    sentence: str

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True, slots=True)
class Replies:
    """Posts that came without their thread. They join it if it is stored."""

    thread_key: str
    posts: tuple[Post, ...]
    where: str


@dataclass(frozen=True, slots=True)
class Manual:
    """The sections of a file or folder of documentation, which take the place of earlier ones."""

    sections: tuple[Thread, ...]
    replaces: tuple[tuple[str, str], ...]  # each a source's name, and the start of keys in it


@dataclass(frozen=True, slots=True)
class Parts:
    """Records that make threads only with others, which may lie in other files.

    They wait in a spool, which `assemble` is given once every file has been read.
    """

    assemble: "Assembler"
    table: str
    rows: Sequence[tuple[Key, Any]]


Item = Record | Replies | Manual | NoteFile | Problem | PassedOver | Notice
Items = Iterator[Item]
ItemsOrParts = Iterator[Item | Parts]
Assembler = Callable[[Spool], Items]


def head_of(content: bytes) -> str:
    """The start of a file as text, by which its format is recognised."""
    return "".join(decode_stream(io.BytesIO(content[:HEAD_BYTES])))
