"""Filling a test's database."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from knownfix.ingest.derive import refresh
from knownfix.store.connection import writable
from knownfix.store.save import save_all

# The files of a published site, which other releases ask for by name.
DATABASE, ARCHIVE, MANIFEST = "knownfix.db", "knownfix.db.gz", "knownfix-download.json"


def writing(path):
    """As `writable`, but a new database starts as a copy, which is quicker than migrating it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_empty_database())
    return writable(path)


def store(path, *records):
    """Store and index threads and links as a sync would, in place of any earlier copies."""
    with writing(path) as db:
        with db.atomic():
            save_all(db, records, current=True)
        refresh(db)
    return path


@cache
def _empty_database():
    with TemporaryDirectory() as folder:
        with writable(Path(folder, "empty.db")):
            pass
        return Path(folder, "empty.db").read_bytes()
