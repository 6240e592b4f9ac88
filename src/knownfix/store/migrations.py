"""The schema: migrations for the kept tables, and a fresh start for the derived ones."""

import re
from collections.abc import Callable
from importlib.resources import files

from sqlite_utils import Database, Migrations

from knownfix.store import stamps

_SCHEMA = files("knownfix.store") / "schema"


def migrate(db: Database) -> None:
    """Bring the kept tables to today's format, all at once or not at all."""
    with db.atomic():
        is_new = not db.table_names()
        _migrations().apply(db)
        db.execute(f"PRAGMA user_version = {stamps.FORMAT}")
        if is_new:
            reset_derived(db)


def reset_derived(db: Database) -> None:
    """Empty the derived tables, and have the next refresh fill them for every thread."""
    script = "\n".join(_scripts("derived").values())
    for table in re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+)", script):
        db.table(table).drop(ignore=True)
    db.executescript(script)
    db.execute("INSERT OR IGNORE INTO pending SELECT id FROM threads")
    db.execute("INSERT OR REPLACE INTO versions VALUES ('derived', ?)", [stamps.DERIVED])


def _migrations() -> Migrations:
    """Format 1, then each file of `schema/migrations`. A database notes those it has by name."""
    migrations = Migrations("knownfix")
    migrations(name="create_kept_tables")(_create_format_1)
    for name, script in _scripts("migrations").items():
        migrations(name=name)(_running(script))
    return migrations


def _create_format_1(db: Database) -> None:
    for name in ("kept.sql", "sync.sql"):
        db.executescript((_SCHEMA / name).read_text(encoding="utf-8"))
    db.table("threads").enable_fts(["title"], create_triggers=True)
    db.execute(f"PRAGMA application_id = {stamps.APPLICATION_ID}")


def _running(script: str) -> Callable[[Database], None]:
    def run(db: Database) -> None:
        db.executescript(script)

    return run


def _scripts(folder: str) -> dict[str, str]:
    found = sorted((_SCHEMA / folder).iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".sql"): file.read_text(encoding="utf-8") for file in found}
