"""The schema, as the SQL scripts in this folder."""

import re
from functools import cache
from pathlib import Path

JSON_LIST_COLUMNS = ("tags", "frames", "signatures")

_FOLDER = Path(__file__).parent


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
