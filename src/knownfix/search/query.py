"""What to search for, given a paste or a whole log."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from knownfix.extract.errors import scan_with_opening
from knownfix.model.error import Error
from knownfix.store.derived.errors import boilerplate_among, signature_id
from knownfix.store.queries.candidates import load_signature

# Up to this size a text is a paste: somebody chose all of it, so all of it is searched.
_PASTE_LINES = 150
_PASTE_CHARACTERS = 16_000
_LEADING_ERRORS = 3
# A log says what it runs on as it starts. Its errors are read too, wherever they stand.
_OPENING_CHARACTERS = 64_000


@dataclass(frozen=True, slots=True)
class Query:
    """The errors of a text, most telling first, and the part of it that is searched as words."""

    errors: Sequence[Error]
    words: str
    environment: str  # the part that may show which versions the user has


def read_query(text: str | Iterable[str]) -> Query:
    """The query for a text, which may come in chunks and then is never held whole."""
    chunks = [text] if isinstance(text, str) else text
    errors, opening, is_whole = scan_with_opening(chunks, _OPENING_CHARACTERS)
    if is_whole and len(opening) <= _PASTE_CHARACTERS and opening.count("\n") <= _PASTE_LINES:
        return Query(errors, words=opening, environment=opening)
    contexts = [error.context for error in errors]
    return Query(
        errors,
        words="\n".join(contexts[:_LEADING_ERRORS]) or opening[:_PASTE_CHARACTERS],
        environment=opening if is_whole else "\n\n".join([opening, *contexts]),
    )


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
    return replace(query, errors=[error])


def with_boilerplate_last(conn: sqlite3.Connection, query: Query) -> Query:
    """A line that unrelated threads of this database all print is generic here."""
    signatures = [error.signature for error in query.errors]
    if not signatures or not (ordinary := boilerplate_among(conn, signatures)):
        return query
    telling = [error for error in query.errors if error.signature not in ordinary]
    rest = [replace(error, generic=True) for error in query.errors if error.signature in ordinary]
    return replace(query, errors=sorted(telling + rest, key=lambda error: error.consequence))
