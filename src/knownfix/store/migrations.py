"""The schema: migrations for the kept tables, and a fresh start for the derived ones."""

import re
from importlib.resources import files

from sqlite_utils import Database, Migrations

from knownfix.store import versions

migrations = Migrations("knownfix")


@migrations()
def create_kept_tables(db: Database) -> None:
    db.executescript(_script("kept.sql"))
    db.executescript(_script("sync.sql"))
    db.table("threads").enable_fts(["title"], create_triggers=True)
    db.execute(f"PRAGMA application_id = {versions.APPLICATION_ID}")


def migrate(db: Database) -> None:
    """Bring the kept tables to today's format, all at once or not at all."""
    with db.atomic():
        is_new = not db.table_names()
        migrations.apply(db)
        db.execute(f"PRAGMA user_version = {versions.FORMAT}")
        if is_new:
            reset_derived(db)


def reset_derived(db: Database) -> None:
    """Empty the derived tables, and have the next refresh fill them for every thread."""
    script = _script("derived.sql")
    for table in re.findall(r"CREATE (?:VIRTUAL )?TABLE (\w+)", script):
        db.table(table).drop(ignore=True)
    db.executescript(script)
    db.execute("INSERT OR IGNORE INTO pending SELECT id FROM threads")
    db.execute("INSERT OR REPLACE INTO versions VALUES ('derived', ?)", [versions.DERIVED])


def _script(name: str) -> str:
    return files("knownfix.store").joinpath(name).read_text(encoding="utf-8")
