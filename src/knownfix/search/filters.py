"""Which threads a lookup may return."""

import sqlite3
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knownfix.exceptions import InputError
from knownfix.search.index.reading import Index
from knownfix.search.index.segment import seconds


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
    """Times are spelled as in threads; `""` sets no limit."""

    source: str = ""
    fixed: bool = False
    before: str = ""
    after: str = ""
    except_thread: int = 0

    def allowed(self, conn: sqlite3.Connection, index: Index) -> NDArray[np.bool_]:
        """For each thread of the index, whether it passes."""
        allowed: NDArray[np.bool_] = index.thread_ids != 0
        if self.except_thread:
            allowed &= index.thread_ids != self.except_thread
        if self.before:
            allowed &= index.thread_times < seconds(self.before)
        if self.after:
            allowed &= index.thread_times >= seconds(self.after)
        if self.source:
            allowed &= np.isin(index.thread_sources, _sources_called(conn, self.source))
        if self.fixed:
            fixed = conn.execute("SELECT DISTINCT thread_id FROM fixes")
            allowed &= np.isin(index.thread_ids, [thread_id for (thread_id,) in fixed])
        return allowed


def _sources_called(conn: sqlite3.Connection, wanted: str) -> list[int]:
    """The source of this name or address, or else all that have it in their name or kind."""
    sources = conn.execute("SELECT id, name, url, kind FROM sources ORDER BY name").fetchall()
    key = _spelled(wanted)
    exact = [id_ for id_, name, url, _ in sources if key in (_spelled(name), _spelled(url))]
    loose = [id_ for id_, name, _, kind in sources if key in name.lower() or key == kind]
    if not exact and not loose:
        names = ", ".join(name for _, name, _, _ in sources[:20]) or "none"
        raise InputError(f"No source is called {wanted[:80]!r}. This database has: {names}.")
    return exact or loose


def _spelled(name: str) -> str:
    return name.strip().lower().rpartition("://")[2].removeprefix("github:").rstrip("/")
