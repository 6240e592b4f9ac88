"""What `knownfix serve` gives a visitor who need not sign in: nothing that must stay here.

The site runs on a cleaned copy of the working database, made anew after a change. So no page,
table or query has to filter anything.
"""

import asyncio
import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from knownfix.model.answer import Json
from knownfix.model.progress import Progress, quietly
from knownfix.publishing.database import write_public_copy
from knownfix.store.connection import data_version, explained, readable, snapshot
from knownfix.store.queries.privacy import holds_private
from knownfix.web.compat import App, Send

# If a copy takes longer than this, visitors are given the last one until it is made.
_LONGEST_WAIT_SECONDS = 5


class OpenSite:
    """An ASGI application. `app_over` makes the site for a file.

    Without `always_copy`, a database is served as it is for as long as it holds nothing private.
    """

    def __init__(
        self,
        database: Path,
        app_over: Callable[[Path], App],
        *,
        always_copy: bool,
        progress: Progress = quietly,
    ) -> None:
        self._database, self._app_over, self._always_copy = database, app_over, always_copy
        self._watcher = readable(database)
        self._version = data_version(self._watcher)
        self._scratch = TemporaryDirectory(prefix="knownfix-site-", ignore_cleanup_errors=True)
        self._copies = 0
        self._seconds = 0.0  # that the last copy took
        self._renewal: asyncio.Task[None] | None = None
        self._app = app_over(self._new_copy(progress) or database)

    @property
    def is_copy(self) -> bool:
        return self._copies > 0

    async def __call__(self, scope: Json, receive: Any, send: Send) -> None:
        if scope["type"] == "lifespan":
            with self._scratch, closing(self._watcher):
                await self._app(scope, receive, send)
            return
        if not self._renewal and self._has_changed():
            self._renewal = asyncio.create_task(self._renew())
        if self._renewal and self._seconds < _LONGEST_WAIT_SECONDS:
            await asyncio.shield(self._renewal)
        await self._app(scope, receive, send)

    def _has_changed(self) -> bool:
        with suppress(sqlite3.Error):  # each page of a database that cannot be read says so
            return data_version(self._watcher) != self._version
        return False

    async def _renew(self) -> None:
        """After a failure, the next request tries again."""
        try:
            version = data_version(self._watcher)
            if copy := await asyncio.to_thread(self._new_copy, quietly):
                self._app = self._app_over(copy)
            self._version = version
        finally:
            self._renewal = None

    def _new_copy(self, progress: Progress) -> Path | None:
        """`None` if the database itself may be served."""
        started, scratch = time.monotonic(), Path(self._scratch.name)
        copy = scratch / str(self._copies) / self._database.name
        with closing(readable(self._database)) as conn, explained(self._database), snapshot(conn):
            if not (self._always_copy or self.is_copy or holds_private(conn)):
                return None
            # The copy before this one may still be answering a request.
            for stale in (copy.parent, scratch / str(self._copies - 2)):
                shutil.rmtree(stale, ignore_errors=True)
            copy.parent.mkdir()
            write_public_copy(conn, copy, progress)
        self._copies, self._seconds = self._copies + 1, time.monotonic() - started
        return copy
