"""Reading every page of a database, to learn of damage now and not during a lookup."""

import sqlite3


def is_intact(conn: sqlite3.Connection) -> bool:
    return conn.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
