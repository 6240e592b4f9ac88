"""Match maintainers' notes to errors, and add or drop the errors that the notes name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, Self

from knownfix.extract.errors import clean_text, family_of, find_errors, mask
from knownfix.extract.errors.cleanup import undo_typography
from knownfix.extract.errors.pattern import Pattern
from knownfix.model.error import Error, is_specific
from knownfix.model.note import Note
from knownfix.model.words import STOP_WORDS

_LONGEST_LINE = 300
_LONGEST_MATCH = 2000

_WORD = re.compile(r"[^\W_]+")
_CODE_NAME = Pattern(r"[^\W\d]\w*[\d_A-Z]|[^\x00-\x7f]{4}")
_MASK = Pattern(r"<\w+>")
_FEWEST_TELLING_CHARACTERS = 3
# Errors of every kind have these words, so they tell none from another.
_STOCK_WORDS = STOP_WORDS | frozenset(
    """
    error errors err warning warn fatal failed failure fail fails exception occurred following
    cannot could couldn unable not no found invalid unknown unexpected file line code exit status
    traceback most recent call last valueerror typeerror runtimeerror
    """.split()  # noqa: SIM905
)


class Entry:
    """It stands for a line that holds it, and for an error that differs only as machines do."""

    def __init__(self, example: str) -> None:
        # A last full stop is often left out of a quotation.
        example = tidied(clean_text(example)).rstrip(".")
        masked = mask(example)
        self.literal = Wildcard.of(example)
        is_vague = is_too_broad(_MASK.sub("", masked))
        self._masked = self.literal if is_vague else Wildcard.of(masked)
        self._signature = "" if "*" in example else _telling_signature(example)
        self.length = sum(map(len, self.literal.pieces))
        forms = filter(None, (example, "*".join(self._masked.pieces), self._signature))
        shared = set.intersection(*(set(_WORD.findall(form.lower())) for form in forms))
        self.words = sorted(shared, key=len, reverse=True)
        uncut = (word for word in re.findall(r"[\w*]+", example.lower()) if word.isascii())
        # Those that every such text has as words of its own, and so an index can find.
        self.whole_words = [w for w in uncut if "*" not in w and shared >= {*_WORD.findall(w)}]
        self.longest_word = max(_WORD.findall(example.lower()), key=len, default="")

    def may_be_in(self, lower_case_text: str) -> bool:
        """A quick test, which any text passes that has one of its errors, in whatever markup."""
        return all(map(lower_case_text.__contains__, self.words))

    def fits(self, line: str, signature: str) -> bool:
        """Whether this is one of its errors."""
        return bool(
            signature == self._signature
            or self.literal.span(folded(line))
            or self._masked.span(folded(mask(line)))
        )


_entry = lru_cache(maxsize=10_000)(Entry)


class Notebook:
    """A set of notes. An error belongs to the note with the longest entry that fits it.

    Notes that only group errors, with no body, come after the others.
    """

    def __init__(self, notes: Iterable[Note] = ()) -> None:
        self.notes = tuple(notes)
        self._by_source: dict[str, Notebook] = {}
        self._entries = sorted(
            ((_entry(example), note) for note in self.notes for example in note.errors),
            key=lambda pair: (not (pair[1].body or pair[1].ignore), -pair[0].length, pair[1].name),
        )

    @classmethod
    def joined(cls, notebooks: Sequence["Notebook"]) -> "Notebook":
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

    def errors_in(self, cleaned_text: str, first_line: int = 1) -> Iterator[Error]:
        """An error for the first line that holds each entry, whatever extraction makes of it."""
        text = cleaned_text.lower()
        entries = [e for e, note in self._entries if not note.ignore and e.may_be_in(text)]
        lines = cleaned_text.split("\n") if entries else []
        for entry in entries:
            for row in _rows_with(entry.longest_word, text):
                if error := _noted_error(entry, lines[row], first_line + row):
                    yield error
                    break

    def with_noted_errors(self, errors: Sequence[Error], noted: Iterable[Error]) -> list[Error]:
        """Add a noted error for each note that has none yet."""
        errors, noted = list(errors), list(noted)
        had = {None, *(self.note_of(e.line, e.signature) for e in errors if noted)}
        for error in noted:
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


def _outranks(noted: Error, other: Error) -> bool:
    """Whether the other error is generic, or only introduces the noted one."""
    return not is_specific(other) or noted.line in tidied(other.context)


def _rows_with(word: str, text: str) -> Iterator[int]:
    row = start = 0
    while (at := text.find(word, start)) >= 0:
        row += text.count("\n", start, at)
        yield row
        if not (start := text.find("\n", at) + 1):
            return
        row += 1


def _noted_error(entry: Entry, line: str, number: int) -> Error | None:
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


class Wildcard(NamedTuple):
    """The pieces between a pattern's stars. An empty piece at an end is a star there."""

    pieces: Sequence[str]

    @classmethod
    def of(cls, pattern: str) -> Self:
        return cls(re.split(r"\*+", folded(pattern)))

    def span(self, line: str) -> tuple[int, int] | None:
        """Where it first stands in a folded line, with no word cut at either end.

        Each piece takes the first place that it can, and then those before the last move up to
        it. So the line is read twice at most, however many stars there are.
        """
        start = end = 0
        for place, piece in enumerate(self.pieces):
            start = line.find(piece, end)
            while start >= 0 and self._cuts_word(line, place, start):
                start = line.find(piece, start + 1)
            if start < 0:
                return None
            end = start + len(piece)
        for place, piece in reversed(list(enumerate(self.pieces[:-1]))):
            start = line.rfind(piece, 0, start) if piece else 0
            while self._cuts_word(line, place, start):
                start = line.rfind(piece, 0, start + len(piece) - 1)
        return start, end if self.pieces[-1] else len(line)

    def _cuts_word(self, line: str, place: int, start: int) -> bool:
        piece = self.pieces[place]
        cuts_start = place == 0 and _is_in_word(line, start)
        cuts_end = place == len(self.pieces) - 1 and _is_in_word(line, start + len(piece))
        return bool(piece) and (cuts_start or cuts_end)


def is_too_broad(example: str) -> bool:
    """Whether it has only stock words, or is a single plain word."""
    words = _WORD.findall(example.lower())
    telling = "".join(word for word in words if word not in _STOCK_WORDS and not _is_letter(word))
    is_one_plain_word = len(words) < 2 and not _CODE_NAME.search(example)
    return is_one_plain_word or len(telling) < _FEWEST_TELLING_CHARACTERS


def _is_letter(word: str) -> bool:
    return len(word) == 1 and word.isascii()


def tidied(line: str) -> str:
    return " ".join(undo_typography(line).split())


def folded(line: str) -> str:
    """Tidied, and with no difference left between cases or kinds of quotation mark."""
    return tidied(line).lower().replace('"', "'").replace("`", "'")


def _is_in_word(line: str, at: int) -> bool:
    """Scripts that put no spaces between words may be cut anywhere."""
    around = line[max(at - 1, 0) : at + 1].replace("_", "a")
    return len(around) == 2 and around.isascii() and around.isalnum()


def _telling_signature(example: str) -> str:
    return next((error.signature for error in find_errors(example) if not error.generic), "")
