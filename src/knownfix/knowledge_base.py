"""The lookup that the command line, the site and Python programs share."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import date
from operator import itemgetter
from pathlib import Path
from typing import Self, TypeVar, get_args

from knownfix.exceptions import InputError
from knownfix.extract.notes import Notebook
from knownfix.ingest.database import Declarations, open_up_to_date
from knownfix.model.answer import Answer, Json
from knownfix.model.dates import moment
from knownfix.model.progress import Progress, quietly
from knownfix.model.thread import Mark
from knownfix.model.urls import thread_key
from knownfix.privacy import Privacy, cleaned
from knownfix.search.index.reader import Index, SampleIndex
from knownfix.search.installed import Have, Installed
from knownfix.search.lookup import look_up
from knownfix.search.merge import TermCounts, merged
from knownfix.search.notes import (
    note_for_question,
    notes_within,
    read_noted_query,
    with_noted_errors,
    with_notes_first,
    without_ignored,
)
from knownfix.search.query import Filters, Query, read_query, thread_query, with_stored_signature
from knownfix.store.connection import data_version, explained, snapshot
from knownfix.store.notes import load_notes
from knownfix.store.threads import find_thread

DEFAULT_LIMIT = 5
MOST_RESULTS = 1000
_MOST_PROBLEMS = 20

FilePath = str | os.PathLike[str]
Found = TypeVar("Found")


class KnowledgeBase:
    """One open database or several. It sees each finished write, and threads may share it.

    >>> with KnowledgeBase("index/knownfix.db") as known:
    ...     answer = known.similar("OSError: [Errno 28] No space left on device")
    """

    def __init__(
        self,
        path: FilePath | None = None,
        *others: FilePath,
        create: bool = False,
        ask: str | Iterable[str] = (),
        progress: Progress = quietly,
    ) -> None:
        """`add` and `mark` change the first database, and `create` makes it if it is missing.

        `ask` names sources as `--from` does. `similar` sends each a few words of the error.
        `progress` is called while they answer, and while an older database is brought up to date.
        """
        self._path = None if path is None else Path(path).absolute()
        if create and not self._first.exists():
            self.add()
        self._live = None
        if names := [ask] if isinstance(ask, str) else list(ask):
            from knownfix.ingest.live import LiveSources  # the HTTP client is slow to import

            self._live = LiveSources(names, progress)
        paths = {os.path.realpath(one): Path(one) for one in (path, *others) if one is not None}
        caches = self._live.databases() if self._live else []
        if not (paths or caches):
            raise InputError(self._live.problems if self._live else "Name a database or a source.")
        with ExitStack() as opened:
            self._searchers = [
                opened.enter_context(closing(_Searcher(one, progress, is_cache=one in caches)))
                for one in (*paths.values(), *caches)
            ]
            self._opened = opened.pop_all()

    def similar(
        self,
        text: str | Iterable[str],
        *,
        limit: int = DEFAULT_LIMIT,
        source: str | None = None,
        fixed: bool = False,
        before: str | date | None = None,
        after: str | date | None = None,
        have: Have = None,
        error: str = "",
        public: bool = False,
    ) -> Answer:
        """What to do about an error, a log or a question, and the threads that match it.

        `text` may also be an open file or other chunks of text, which are read as a stream.
        `before` and `after` limit when a thread was opened; `fixed` keeps those with a fix.
        `have` gives your versions, as `{"cython": "3.0.2"}`, where the text does not show them.
        `error` is the signature of one of the text's errors, to search for that one alone.
        `public` gives an answer that others may read, with nothing private and no secret in it.
        """
        filters, installed = _filters(source, fixed, before, after, public), Installed(have)
        _check(limit)
        query = read_noted_query(self._notebook(), text)
        chosen = [found for found in query.errors if found.signature == error]
        if error and not chosen:
            raise InputError(f"The text has no error with the signature {error[:80]!r}.")
        if not chosen:
            return self._live_answer(query, filters, limit, installed)
        narrowed = replace(query, errors=chosen, words=chosen[0].context)
        answer = self._live_answer(narrowed, filters, limit, installed)
        others = [found for found in query.errors if found.signature != error]
        errors = (*chosen, *others)
        return replace(answer, errors=cleaned(errors) if public else errors)

    def similar_to_thread(
        self,
        url: str,
        *,
        limit: int = DEFAULT_LIMIT,
        source: str | None = None,
        fixed: bool = False,
        before: str | date | None = None,
        after: str | date | None = None,
        have: Have = None,
        public: bool = False,
    ) -> Answer:
        """The other threads that are like the stored one at this address."""

        def query_in(searcher: _Searcher) -> Query:
            with searcher.reading() as conn:
                return thread_query(conn, url)[1]

        filters, installed = _filters(source, fixed, before, after, public), Installed(have)
        _check(limit)
        query = with_noted_errors(self._notebook(), self._from_each(query_in)[0])
        return self._answer(query, filters, limit, installed, like=url)

    def thread(self, url: str) -> Json:
        """A stored thread with its posts, errors and fixes, as `knownfix show --json` has it."""
        from knownfix.store.queries.export import newest_details

        with ExitStack() as stack:
            conns = [stack.enter_context(searcher.reading()) for searcher in self._searchers]
            return newest_details(conns, url).to_json()

    def error(self, text: str) -> Json:
        """Every thread that has this very error, newest first. Give its line or its signature."""
        from knownfix.store.queries.export import threads_with_error

        def threads_in(searcher: _Searcher, signature: str) -> list[Json]:
            with searcher.reading() as conn:
                return threads_with_error(conn, signature)

        for signature in (
            text.strip(),
            *(error.signature for error in read_query(text).errors[:1]),
        ):
            found = [one for s in reversed(self._searchers) for one in threads_in(s, signature)]
            if threads := {thread_key(thread["url"]): thread for thread in found}:
                break
        newest_first = sorted(threads.values(), key=itemgetter("created_at"), reverse=True)
        return {"signature": signature, "threads": newest_first}

    def add(self, *files: FilePath, site: str | None = None) -> int:
        """Read files or folders as `knownfix add` does. Returns how many threads changed.

        If some cannot be read, the rest are stored, and then `InputError` names those.
        """
        from knownfix.ingest.add import add_files
        from knownfix.ingest.decisions import maintained

        problems: list[object] = []
        with maintained(self._first) as db:
            counts = add_files(db, list(map(Path, files)), site=site, report=problems.append)
        if problems:
            raise InputError("\n".join(map(str, problems[:_MOST_PROBLEMS])))
        return counts.outcomes["added"] + counts.outcomes["updated"]

    def mark(self, url: str, mark: Mark | None) -> None:
        """Mark a post, as a moderator: "fix", "not_fix" or "hide". None takes it back."""
        from knownfix.ingest import decisions

        if mark not in (*get_args(Mark), None):
            raise InputError(f"A mark is one of {', '.join(get_args(Mark))}, or None.")
        decisions.mark(self._first, url, mark)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _first(self) -> Path:
        if not self._path:
            raise InputError("Only a database can be changed, and none was named.")
        return self._path

    def _live_answer(
        self, query: Query, filters: Filters, limit: int, installed: Installed
    ) -> Answer:
        searches = self._live.ask(query) if self._live else ()
        answer = self._answer(query, filters, limit, installed)
        if filters.public:
            searches = cleaned(tuple(one for one in searches if not self._is_private(one.url)))
        return replace(answer, live=searches)

    def _is_private(self, url: str) -> bool:
        def is_private_in(searcher: _Searcher) -> bool:
            with searcher.reading() as conn:
                return Privacy(conn).is_private_url(url)

        return any(map(is_private_in, self._searchers))

    def _answer(
        self, query: Query, filters: Filters, limit: int, installed: Installed, like: str = ""
    ) -> Answer:
        def answer_of(searcher: _Searcher) -> tuple[_Searcher, Answer]:
            return searcher, searcher.answer(query, filters, limit, installed, like)

        searchers, answers = zip(*self._from_each(answer_of), strict=True)
        if len(answers) == 1:
            return answers[0]  # type: ignore[no-any-return]
        return merged(answers, [searcher.term_counts(query.words) for searcher in searchers], limit)

    def _notebook(self) -> Notebook:
        return Notebook.joined([searcher.notebook() for searcher in self._searchers])

    def _from_each(self, read: Callable[["_Searcher"], Found]) -> list[Found]:
        """A source or a thread need only be in one of the databases."""
        found, refusals = [], {}
        for searcher in self._searchers:
            try:
                found.append(read(searcher))
            except InputError as refusal:
                refusals[searcher.path] = str(refusal)
        if found:
            return found
        if len(reasons := set(refusals.values())) == 1:
            raise InputError(*reasons)
        raise InputError("\n".join(f"{path}: {reason}" for path, reason in refusals.items()))


class _Searcher:
    """One open database, with its index kept in memory. It serves one caller at a time."""

    def __init__(self, path: Path, progress: Progress, *, is_cache: bool) -> None:
        self.path = path
        self._index_type = SampleIndex if is_cache else Index
        self._conn = open_up_to_date(path, progress)
        self._declarations = Declarations(path)
        self._turn = threading.Lock()
        self._loaded: tuple[int, Index] | None = None
        self._notes: tuple[int, Notebook] | None = None

    def answer(
        self, query: Query, filters: Filters, limit: int, installed: Installed, like: str = ""
    ) -> Answer:
        """`like` is the address of the thread that the query was made from, if it was."""
        with self.reading() as conn:
            if like:
                filters = replace(filters, except_thread=find_thread(conn, like) or 0)
            else:
                query = with_stored_signature(conn, query)
            notebook = notes_within(conn, self._notebook(), query, filters)
            query = without_ignored(notebook, query)
            found = look_up(conn, self._index(), query, filters, limit, installed)
            asked = note_for_question(self._index(), notebook, query)
            noted = with_notes_first(conn, notebook, asked, found, limit)
            if noted is not found:
                noted = installed.applied_to(noted, query.environment, filters.before)
            privacy = Privacy(conn)
            return (privacy.withheld if filters.public else privacy.labelled)(noted)

    def term_counts(self, text: str) -> TermCounts:
        with self.reading():
            return TermCounts.of(self._index(), text)

    def notebook(self) -> Notebook:
        with self.reading():
            return self._notebook()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._turn, explained(self.path):
            self._declarations.apply(self._conn)
            with snapshot(self._conn):
                yield self._conn

    def close(self) -> None:
        with self._turn:
            self._conn.close()

    def _index(self) -> Index:
        version = data_version(self._conn)
        if self._loaded is None or self._loaded[0] != version:
            self._loaded = (version, self._index_type(self._conn))
        return self._loaded[1]

    def _notebook(self) -> Notebook:
        version = data_version(self._conn)
        if self._notes is None or self._notes[0] != version:
            self._notes = (version, Notebook(load_notes(self._conn)))
        return self._notes[1]


def _filters(
    source: str | None,
    fixed: bool,
    before: str | date | None,
    after: str | date | None,
    public: bool,
) -> Filters:
    if after and before and moment(after) >= moment(before):
        raise InputError("No thread can match: the “after” date must be earlier than “before”.")
    return Filters(
        source=source or "",
        fixed=fixed,
        before=moment(before) if before else "",
        after=moment(after) if after else "",
        public=public,
    )


def _check(limit: int) -> None:
    if not 1 <= limit <= MOST_RESULTS:
        raise InputError(f"The limit must be from 1 to {MOST_RESULTS:,}.")
