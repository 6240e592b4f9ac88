"""What to search for, given a paste or a whole log."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from knownfix.extract.errors import clean_text, find_errors, scan_log
from knownfix.model.error import Error
from knownfix.store.derived.errors import boilerplate_among, signature_id
from knownfix.store.queries.candidates import load_signature

# Up to this size a text is a paste: somebody chose all of it, so all of it is searched.
_PASTE_LINES = 150
_PASTE_CHARACTERS = 16_000
_LEADING_ERRORS = 3


@dataclass(frozen=True, slots=True)
class Query:
    """The errors of a text, most telling first, and the part of it that is searched as words."""

    errors: Sequence[Error]
    words: str


def read_query(text: str | Iterable[str]) -> Query:
    """The query for a text, which may come in chunks and then is never held whole."""
    chunks = iter([text] if isinstance(text, str) else text)
    opening = ""
    for chunk in chunks:
        opening += chunk
        if len(opening) > _PASTE_CHARACTERS:
            break
    if len(opening) <= _PASTE_CHARACTERS and opening.count("\n") <= _PASTE_LINES:
        return Query(find_errors(opening), clean_text(opening))
    if errors := scan_log(chain([opening], chunks)):
        words = "\n".join(error.context for error in errors[:_LEADING_ERRORS])
        return Query(errors, words)
    return Query([], clean_text(opening[:_PASTE_CHARACTERS]))


def with_stored_signature(conn: sqlite3.Connection, query: Query) -> Query:
    """A text that is exactly a stored signature, as in a shared link, stands for that error."""
    text = query.words.strip()
    if "\n" in text or any(error.signature == text for error in query.errors):
        return query
    if (stored := load_signature(conn, signature_id(text))) is None:
        return query
    kind, code, generic, family = stored
    error = Error(
        line=text,
        line_number=1,
        signature=text,
        kind=kind,
        code=code,
        generic=bool(generic),
        family=family,
    )
    return Query([error], query.words)


def with_boilerplate_last(conn: sqlite3.Connection, query: Query) -> Query:
    """A line that unrelated threads of this database all print is generic here."""
    signatures = [error.signature for error in query.errors]
    if not signatures or not (ordinary := boilerplate_among(conn, signatures)):
        return query
    telling = [error for error in query.errors if error.signature not in ordinary]
    rest = [replace(error, generic=True) for error in query.errors if error.signature in ordinary]
    return replace(query, errors=sorted(telling + rest, key=lambda error: error.consequence))
