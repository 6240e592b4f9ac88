"""The formats that `add` reads, told apart by how their content starts."""

import io
from collections.abc import Iterable
from typing import Protocol, runtime_checkable

from knownfix.markup.decoding import decode_stream
from knownfix.notes import file as note_file
from knownfix.sources import json_records, stackexchange
from knownfix.sources.discourse import page as discourse_page
from knownfix.sources.document import Document, ItemsOrParts
from knownfix.sources.github import markdown as github_markdown
from knownfix.sources.mail import mbox, mhonarc, pipermail
from knownfix.sources.text import reader as copied_text

HEAD_BYTES = 256_000


class WholeFormat(Protocol):
    """A module that reads one kind of file."""

    def recognises(self, head: str) -> bool:
        """Whether a file that starts with this text is of the kind."""

    def read(self, document: Document) -> ItemsOrParts:
        """Its threads and links. An `InputError` becomes a problem with the whole file."""


@runtime_checkable
class StreamedFormat(Protocol):
    """The same for a kind of file that can be larger than memory."""

    def recognises(self, head: str) -> bool: ...

    def read_stream(self, chunks: Iterable[str], name: str, site: str | None) -> ItemsOrParts: ...


Format = WholeFormat | StreamedFormat

# The first to recognise a file reads it, so the loosest comes last.
FORMATS: tuple[Format, ...] = (
    note_file,
    json_records,
    stackexchange,
    github_markdown,
    mbox,
    mhonarc,
    pipermail,
    discourse_page,
    copied_text,
)


def head_of(content: bytes) -> str:
    return "".join(decode_stream(io.BytesIO(content[:HEAD_BYTES])))


def format_of(head: str) -> Format | None:
    return next((candidate for candidate in FORMATS if candidate.recognises(head)), None)
