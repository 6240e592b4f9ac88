"""Telling whether a database has been written to."""

import sqlite3


def data_version(conn: sqlite3.Connection) -> int:
    """A number that changes whenever another connection commits."""
    [(version,)] = conn.execute("PRAGMA data_version")
    return int(version)
