"""What a maintainer wrote once about an error or a question, for everyone who meets it."""

from dataclasses import dataclass
from typing import NamedTuple

# A note's address, where a thread has its URL, is this and its name.
NOTE_SCHEME = "note:"


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """With a body it is an answer. Without one it only joins its errors, or ignores them."""

    name: str  # of its file, less the suffix
    title: str
    errors: tuple[str, ...] = ()  # example lines, in which `*` stands for anything
    questions: tuple[str, ...] = ()  # examples
    body: str = ""  # Markdown
    ignore: bool = False  # its lines are no errors
    fixed_in: str = ""
    url: str = ""
    source: str = ""  # the one community that it is for, by name or address

    @property
    def address(self) -> str:
        return NOTE_SCHEME + self.name

    @property
    def examples(self) -> tuple[str, ...]:
        return self.errors + self.questions

    @property
    def is_answer(self) -> bool:
        return bool(self.body) and not self.ignore

    def is_for(self, source_name: str, source_url: str) -> bool:
        return not self.source or _bare(self.source) in (_bare(source_name), _bare(source_url))


class NoteFile(NamedTuple):
    """A note as it was read."""

    note: Note
    where: str
    lines: tuple[int, ...]  # of each of its errors


def _bare(source: str) -> str:
    return source.lower().rpartition("://")[2].removeprefix("github:").rstrip("/")
