"""A set of notes, as it revises the errors that extraction finds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from knownfix.extract.errors import family_of, mask
from knownfix.extract.notes import Entry, folded, tidied
from knownfix.model.error import Error, is_specific
from knownfix.model.note import Note

_LONGEST_LINE = 300
_LONGEST_MATCH = 2000

_entry = lru_cache(maxsize=10_000)(Entry)


class Notebook:
    """An error belongs to one note: that with the longest entry, where mere joining comes last."""

    def __init__(self, notes: Iterable[Note] = ()) -> None:
        self.notes = tuple(notes)
        self._by_source: dict[str, Notebook] = {}
        self._entries = sorted(
            ((_entry(example), note) for note in self.notes for example in note.errors),
            key=lambda pair: (not (pair[1].body or pair[1].ignore), -pair[0].length, pair[1].name),
        )

    @classmethod
    def joining(cls, notebooks: Sequence["Notebook"]) -> "Notebook":
        """What one database ignores, another may answer, so each does its own ignoring."""
        if len(notebooks) == 1:
            return notebooks[0]
        return cls(note for notebook in notebooks for note in notebook.notes if not note.ignore)

    def __bool__(self) -> bool:
        return bool(self.notes)

    def for_source(self, name: str, url: str) -> "Notebook":
        if name not in self._by_source:
            self._by_source[name] = Notebook(n for n in self.notes if n.is_for(name, url))
        return self._by_source[name]

    def note_of(self, line: str, signature: str) -> Note | None:
        text = f"{line} {signature}".lower()
        for entry, note in self._entries:
            if entry.may_be_in(text) and entry.fits(line, signature):
                return note
        return None

    def sight(self, cleaned_text: str, first_line: int = 1) -> Iterator[Error]:
        """An error for the first line that holds each entry, whatever extraction makes of it."""
        text = cleaned_text.lower()
        entries = [e for e, note in self._entries if not note.ignore and e.may_be_in(text)]
        lines = cleaned_text.split("\n") if entries else []
        for entry in entries:
            for row in _rows_with(entry.longest_word, text):
                if error := _taught_error(entry, lines[row], first_line + row):
                    yield error
                    break

    def with_taught(self, errors: Sequence[Error], sighted: Iterable[Error]) -> list[Error]:
        """Add a sighted error for each note that has none yet."""
        errors, sighted = list(errors), list(sighted)
        had = {None, *(self.note_of(e.line, e.signature) for e in errors if sighted)}
        for error in sighted:
            if (note := self.note_of(error.line, error.signature)) not in had:
                had.add(note)
                errors = [other for other in errors if other.signature != error.signature]
                places = (at for at, other in enumerate(errors) if _outranks(error, other))
                errors.insert(next(places, len(errors)), error)
        return errors

    def without_ignored(self, errors: Iterable[Error]) -> list[Error]:
        kept = [error for error in errors if not self.ignores(error.line, error.signature)]
        if all(error.consequence for error in kept):  # of what is no error after all
            return [replace(error, consequence=False) for error in kept]
        return kept

    def ignores(self, line: str, signature: str) -> bool:
        note = self.note_of(line, signature)
        return bool(note and note.ignore)


def _outranks(taught: Error, other: Error) -> bool:
    """Whether the other says little, or only introduces it."""
    return not is_specific(other) or taught.line in tidied(other.context)


def _rows_with(word: str, text: str) -> Iterator[int]:
    row = start = 0
    while (at := text.find(word, start)) >= 0:
        row += text.count("\n", start, at)
        yield row
        if not (start := text.find("\n", at) + 1):
            return
        row += 1


def _taught_error(entry: Entry, line: str, number: int) -> Error | None:
    if not (span := entry.literal.span(folded(line))):
        return None
    line = tidied(line)
    match = line[span[0] : span[1]][:_LONGEST_MATCH]
    line = line if len(line) <= _LONGEST_LINE else match
    signature = mask(match)[:_LONGEST_LINE].strip(" .:,;")
    return Error(
        line=line,
        line_number=number,
        signature=signature,
        kind="other",
        context=line,
        family=family_of(signature),
    )
