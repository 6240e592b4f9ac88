"""A thread that may be in any of several databases."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress

from knownfix.exceptions import InputError
from knownfix.store.queries.dossier import Dossier, load_dossier
from knownfix.store.threads.loading import require_thread


def newest_dossier(conns: Sequence[sqlite3.Connection], url: str) -> Dossier:
    """Of the copies of a thread, the one that changed last. The earlier database wins a tie."""
    copies = []
    for conn in conns:
        with suppress(InputError):
            copies.append(load_dossier(conn, require_thread(conn, url)))
    if not copies:
        holders = "The databases have" if conns[1:] else "The database has"
        raise InputError(f"{holders} no thread at {url[:200]}.")
    return max(copies, key=lambda dossier: dossier.thread.updated_at)
