"""The cleaned copy that an open site runs on, in place of a working database.

It is made anew after a change, so no page, table or query has to filter anything.
"""

import asyncio
import shutil
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from tempfile import TemporaryDirectory

from knownfix.ingest.database import Declarations, open_up_to_date
from knownfix.model.progress import Progress, quietly
from knownfix.store.connection import data_version, explained, readable, snapshot
from knownfix.store.queries.privacy import holds_private, public_rows

# If a copy takes longer than this, visitors do not wait for it.
_LONGEST_WAIT_SECONDS = 5


class PublicCopy:
    """Unless `always` is set, none is made while the database holds nothing private.

    `use` is given each new copy. `is_open` says whether the site lets strangers in.
    """

    def __init__(
        self, database: Path, use: Callable[[Path], None], is_open: Callable[[], Awaitable[bool]]
    ) -> None:
        self.always = False
        self.made = 0
        self._database, self._use, self._is_open = database, use, is_open
        self._declarations = Declarations(database)
        self._opened = ExitStack()
        self._version: int | None = None  # of the database, when it was last found fit to serve
        self._seconds = 0.0  # that the last copy took
        self._rows: set[int | str] = set()  # those that the last copy was made from
        self._checked: tuple[object, bool] = None, False
        self._renewal: asyncio.Task[None] | None = None

    async def keep_current(self, progress: Progress = quietly) -> bool:
        """Begin a new copy if the database has changed. Returns whether the site may answer.

        The last copy may answer meanwhile, unless it holds something that was withdrawn since.
        """
        has_waited = False
        while (version := self._latest_version()) != self._version:
            if not (self.made or await self._is_open()):
                break
            self._renewal = self._renewal or asyncio.create_task(self._renew(version, progress))
            renewal, is_slow = self._renewal, self._seconds >= _LONGEST_WAIT_SECONDS
            if (has_waited or is_slow) and await self._is_still_public(version):
                break
            if is_slow:
                return False
            await asyncio.shield(renewal)  # it may have begun before the latest change
            has_waited = True
        return True

    async def ensure_made(self) -> None:
        """Wait for the first copy. The database itself stays in use until then."""
        self.always = True
        while not self.made:
            version = self._latest_version()
            self._renewal = self._renewal or asyncio.create_task(self._renew(version, quietly))
            await asyncio.shield(self._renewal)

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def _watcher(self) -> Connection:
        return self._opened.enter_context(closing(open_up_to_date(self._database)))

    @cached_property
    def _scratch(self) -> Path:
        folder = TemporaryDirectory(prefix="knownfix-site-", ignore_cleanup_errors=True)
        return Path(self._opened.enter_context(folder))

    def _latest_version(self) -> int:
        with explained(self._database):
            self._declarations.apply(self._watcher)
            return data_version(self._watcher)

    async def _is_still_public(self, version: int) -> bool:
        """Whether all that is being served may still be shown."""
        state = version, self.made
        if self._checked[0] != state:
            self._checked = state, await asyncio.to_thread(self._compare)
        return self._checked == ((version, self.made), True)  # a new copy may have come meanwhile

    def _compare(self) -> bool:
        with closing(readable(self._database)) as conn, explained(self._database), snapshot(conn):
            return self._rows <= public_rows(conn) if self.made else not self._is_needed(conn)

    def _is_needed(self, conn: Connection) -> bool:
        return bool(self.always or self.made or holds_private(conn))

    async def _renew(self, version: int, progress: Progress) -> None:
        """After a failure, the next request tries again."""
        started, abandoned = time.monotonic(), threading.Event()

        def step(task: str, done: int, total: int | None) -> None:
            if abandoned.is_set():  # or a server that was stopped would wait for the whole copy
                raise asyncio.CancelledError
            progress(task, done, total)

        try:
            if written := await asyncio.to_thread(self._write, step):
                copy, self._rows = written
                self._use(copy)
                self.made, self._seconds = self.made + 1, time.monotonic() - started
            self._version = version
        finally:
            abandoned.set()
            self._renewal = None

    def _write(self, progress: Progress) -> tuple[Path, set[int | str]] | None:
        with closing(readable(self._database)) as conn, explained(self._database), snapshot(conn):
            if not self._is_needed(conn):
                return None
            from knownfix.share.public_copy import write_public_copy  # slow to import

            # The copy before this one may still be answering a request.
            for number in (self.made, self.made - 2):
                shutil.rmtree(self._scratch / str(number), ignore_errors=True)
            copy = self._scratch / str(self.made) / self._database.name
            copy.parent.mkdir()
            write_public_copy(conn, copy, progress)
            return copy, public_rows(conn)
