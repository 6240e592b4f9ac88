"""The schema, as the SQL scripts in this folder, and the check that a file has it.

A database may come from a stranger. A view in a table's place, or a trigger, would run its maker's
SQL inside ours. Tables, views and indexes under other names are never used, so they may stay.
"""

import re
import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

JSON_LIST_COLUMNS = ("tags", "frames", "signatures")

_FOLDER = Path(__file__).parent


# SQLite writes the SQL of these tables itself, and may do so differently in each release.
_INTERNAL_TABLES = ("_fts_data", "_fts_idx", "_fts_docsize", "_fts_config", "sqlite_sequence")
_FORMAT_1_TRIGGERS = ("threads_ai", "threads_ad", "threads_au")  # the first migration drops them


@cache
def first_format() -> str:
    return _read(_FOLDER / "kept.sql") + _read(_FOLDER / "sync.sql")


@cache
def later_migrations() -> dict[str, str]:
    """By name, in order. A database notes the names of those that it has had."""
    return {file.stem: _read(file) for file in sorted(_FOLDER.glob("migrations/*.sql"))}


@cache
def derived() -> str:
    return "".join(map(_read, sorted(_FOLDER.glob("derived/*.sql"))))


def kept_tables() -> list[str]:
    return _tables_in(first_format() + "".join(later_migrations().values()))


def derived_tables() -> list[str]:
    return _tables_in(derived())


def _tables_in(script: str) -> list[str]:
    return re.findall(r"^CREATE (?:VIRTUAL TABLE|TABLE|VIEW) (\w+)", script, re.MULTILINE)


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8")


class _Part(NamedTuple):
    """A table, view, index or trigger."""

    kind: str
    table: str
    sql: str


def migrations_had(conn: sqlite3.Connection) -> list[str] | None:
    """Those after format 1, in the order that they were applied. None if it keeps no record."""
    [(is_table,)] = conn.execute(
        "SELECT count(*) FROM sqlite_master WHERE name = '_sqlite_migrations' AND type = 'table'"
    )
    if not is_table:
        return None
    return [name for (name,) in conn.execute("SELECT name FROM _sqlite_migrations ORDER BY id")][1:]


def kept_fault(conn: sqlite3.Connection) -> str:
    """What is wrong with the schema of the kept tables, if anything."""
    had, migrations = migrations_had(conn), later_migrations()
    if had is None or not migrations.keys() >= set(had):
        return "its record of migrations was changed"
    expected = _parts_of(first_format() + "".join(migrations[name] for name in had))
    derived = _derived_parts()
    found = {
        name: part
        for name, part in _parts(conn).items()
        if part.table not in derived and (name in expected or name not in _FORMAT_1_TRIGGERS)
    }
    return _difference(found, expected)


def derived_fault(conn: sqlite3.Connection) -> str:
    """What is wrong with the schema of the derived tables, if anything."""
    expected = _derived_parts()
    found = {name: part for name, part in _parts(conn).items() if part.table in expected}
    return _difference(found, expected)


def _difference(found: dict[str, _Part], expected: dict[str, _Part]) -> str:
    for name, part in expected.items():
        if name not in found:
            return f"the {part.kind} {name} is missing"
        if found[name] != part:
            return f"the {part.kind} {name} was changed"
    for name, part in found.items():
        if part.kind == "trigger" and name not in expected:
            return f"it has a trigger, {name}, that knownfix did not make"
    return ""


def _derived_parts() -> dict[str, _Part]:
    return _parts_of(derived())


@cache
def _parts_of(script: str) -> dict[str, _Part]:
    with closing(sqlite3.connect(":memory:")) as conn:
        conn.executescript(script)
        return _parts(conn)


def _parts(conn: sqlite3.Connection) -> dict[str, _Part]:
    rows = conn.execute(
        "SELECT lower(name), lower(type), lower(tbl_name), sql FROM sqlite_master WHERE sql NOTNULL"
    )
    return {
        name: _Part(kind, table, "" if name.endswith(_INTERNAL_TABLES) else sql)
        for name, kind, table, sql in rows
    }
