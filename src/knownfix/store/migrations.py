"""Migrations for the kept tables, and a fresh start for the derived ones."""

from collections.abc import Callable

from sqlite_utils import Database, Migrations

from knownfix.store import schema, stamps
from knownfix.store.derived.forwarding import remember_errors
from knownfix.store.moderation.hiding import apply_all_hiding
from knownfix.store.pending import begin_rebuild


def migrate(db: Database) -> None:
    """Bring the kept tables to today's format, all at once or not at all."""
    migrations = Migrations("knownfix")
    scripts = {"create_kept_tables": schema.first_format(), **schema.later_migrations()}
    for name, script in scripts.items():
        migrations(name=name)(_running(script))
    with db.atomic():
        is_new = not db.table_names()
        migrations.apply(db)
        db.execute(f"PRAGMA application_id = {stamps.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {stamps.FORMAT}")
        if is_new:
            reset_derived(db)
        else:
            apply_all_hiding(db.conn)


def reset_derived(db: Database) -> None:
    """Empty the derived tables, and have the next refresh fill them for every thread."""
    remember_errors(db.conn)
    for name in schema.derived_tables():
        db[name].drop(ignore=True)
    db.executescript(schema.derived())
    begin_rebuild(db.conn)
    db.execute("INSERT OR REPLACE INTO versions VALUES ('derived', ?)", [stamps.DERIVED])


def _running(script: str) -> Callable[[Database], None]:
    def run(db: Database) -> None:
        db.executescript(script)

    return run
