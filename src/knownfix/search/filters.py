"""Which threads a lookup may return."""

import sqlite3
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from knownfix.exceptions import InputError
from knownfix.search.index.segment import UNDATED, Flags, seconds
from knownfix.store.queries.candidates import load_source_names
from knownfix.store.queries.privacy import private_thread_ids

Numbers = NDArray[np.integer]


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
