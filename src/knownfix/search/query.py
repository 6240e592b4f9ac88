"""What a lookup asks for: the errors and words of a text or a thread, and the filters."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from knownfix.exceptions import InputError
from knownfix.extract.errors import (
    candidates_in_log,
    clean_text,
    errors_in_blocks,
    scan_with_opening,
)
from knownfix.extract.errors.model import shipped_model
from knownfix.model.error import Error
from knownfix.model.thread import Source, is_placeholder
from knownfix.search.index.reader import Index
from knownfix.search.index.segment import UNDATED, Flags, Level, seconds
from knownfix.search.index.terms import term_hashes, term_of, text_terms
from knownfix.store.derived import boilerplate_among, signature_id
from knownfix.store.queries.candidates import load_signature, load_source_names
from knownfix.store.queries.privacy import private_thread_ids
from knownfix.store.threads import load_thread, require_thread

# Up to this size a text is a paste: somebody chose all of it, so all of it is searched.
_PASTE_LINES = 150
_PASTE_CHARACTERS = 16_000
_LEADING_ERRORS = 3
_TYPED_BELOW = 1  # log odds that the words are a tool's
_QUOTED_NAME = re.compile(r"(?<!\w)['‘\"“`]([\w.]{1,80})['’\"”`]")
_THREADS_BY_CHANCE, _FEWEST_TERMS = 2, 4
# A log says what it runs on as it starts. Its errors are read too, wherever they stand.
_OPENING_CHARACTERS = 64_000

Numbers = NDArray[np.integer]


@dataclass(frozen=True, slots=True)
class Query:
    """The errors of a text, most telling first, and the part of it that is searched as words."""

    errors: Sequence[Error]
    words: str
    environment: str  # the part that may show which versions the user has
    source: Source | None = None  # where it was asked, if it is a stored thread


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


def without_typed_error(conn: sqlite3.Connection, query: Query) -> Query:
    """One line in a person's words is a question, unless a thread has it as an error."""
    text = query.words.strip()
    if "\n" in text or len(query.errors) != 1 or text != query.environment.strip():
        return query
    # A title has one prefix at most, where a tool chains place, label and reason.
    is_typed = text.count(":") < 2 and any(
        line.is_doubtful
        and not (line.level or line.is_ignored)
        and shipped_model().sounds_like_error(line.message) < _TYPED_BELOW
        for line in candidates_in_log([text])
    )
    if is_typed and load_signature(conn, signature_id(query.errors[0].signature)) is None:
        return replace(query, errors=[])
    return query


def with_boilerplate_last(conn: sqlite3.Connection, query: Query) -> Query:
    """A line that unrelated threads of this database all print is generic here."""
    signatures = [error.signature for error in query.errors]
    if not signatures or not (ordinary := boilerplate_among(conn, signatures)):
        return query
    telling = [error for error in query.errors if error.signature not in ordinary]
    rest = [replace(error, generic=True) for error in query.errors if error.signature in ordinary]
    return replace(query, errors=sorted(telling + rest, key=lambda error: error.consequence))


def without_own_names(index: Index, query: Query) -> Query:
    """Leave out of a question the quoted names that hardly any thread has, if enough is left.

    Such a name is the user's own, as in "no visible binding for global variable 'carat'".
    """
    if query.errors or not _QUOTED_NAME.search(query.words):
        return query

    def kept(name: re.Match[str]) -> str:
        hashes = term_hashes([term_of(name[1])])
        return name[0] if index.frequencies(Level.THREADS, hashes)[0] > _THREADS_BY_CHANCE else ""

    words = _QUOTED_NAME.sub(kept, query.words)
    return replace(query, words=words) if len(text_terms(words)) >= _FEWEST_TERMS else query


def thread_query(conn: sqlite3.Connection, url: str) -> tuple[int, Query]:
    """A thread's id, and its question: the title and the first post, without any answer."""
    from knownfix.markup.blocks import blocks_of  # slow to import

    thread_id = require_thread(conn, url)
    thread = load_thread(conn, thread_id)
    blocks = [] if is_placeholder(thread.posts[0]) else blocks_of(thread.posts[0])
    words = "\n".join([thread.title, *(block.text for block in blocks)])[:_PASTE_CHARACTERS]
    return thread_id, Query(errors_in_blocks(blocks), words, clean_text(words), thread.source)


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """Times are spelled as in threads; `""` sets no limit."""

    source: str = ""
    fixed: bool = False
    before: str = ""
    after: str = ""
    except_thread: int = 0
    public: bool = False  # the answer is for others, so private threads and notes take no part

    @property
    def hide_threads(self) -> bool:
        """Whether the user set any. The thread that is looked up is left out unasked."""
        return bool(self.source or self.fixed or self.before or self.after)

    def admit(
        self, conn: sqlite3.Connection, ids: Numbers, sources: Numbers, times: Numbers
    ) -> Flags:
        """Which of these threads pass. `fixed` depends on the error that matched, so it waits."""
        passing: Flags = (ids != 0) & (ids != self.except_thread)
        if self.before:
            passing &= (times < seconds(self.before)) & (times != UNDATED)
        if self.after:
            passing &= times >= seconds(self.after)
        if self.source:
            passing &= np.isin(sources, sources_called(conn, self.source))
        if self.public:
            passing &= ~np.isin(ids, private_thread_ids(conn))
        return passing


def sources_called(conn: sqlite3.Connection, wanted: str) -> list[int]:
    """The source of this name or address, or else all that have it in their name or kind."""
    sources = load_source_names(conn)
    key = _spelled(wanted)
    exact = [id_ for id_, name, url, _ in sources if key in (_spelled(name), _spelled(url))]
    loose = [id_ for id_, name, _, kind in sources if key in name.lower() or key == kind]
    if not exact and not loose:
        names = ", ".join(name for _, name, _, _ in sources[:20]) or "none"
        raise InputError(f"No source is called {wanted[:80]!r}. This database has: {names}.")
    return exact or loose


def _spelled(name: str) -> str:
    return name.strip().lower().rpartition("://")[2].removeprefix("github:").rstrip("/")
