"""What a reader is given, and what it can give back besides threads and links."""

from collections.abc import Iterator
from dataclasses import dataclass

from knownfix.exceptions import InputError
from knownfix.model.thread import Record


class OmissionError(InputError):
    """A record lacks what all of its export will lack, so that saying it once is enough."""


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


Item = Record | Problem | PassedOver
Items = Iterator[Item]
