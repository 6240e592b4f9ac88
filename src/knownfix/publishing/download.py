"""What a published folder holds for `knownfix pull`: the database compressed, and its manifest."""

import gzip
import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from knownfix.store.queries.counts import count_rows

DATABASE = "knownfix.db"  # the only one of these that 0.1.0 published
ARCHIVE = f"{DATABASE}.gz"
MANIFEST = "knownfix-download.json"  # Datasette has its own knownfix.json

_COMPRESSION = 6  # higher levels take much longer and save little


def write_download(database: Path, folder: Path, withdrawn: int = 0) -> list[str]:
    """Write both files. Returns their names, in the order in which to move them into place.

    `withdrawn` counts the threads that were left out on purpose.
    """
    with (
        database.open("rb") as plain,
        gzip.GzipFile(folder / ARCHIVE, "wb", _COMPRESSION, mtime=0) as packed,
    ):
        shutil.copyfileobj(plain, packed)
    manifest = {
        "sha256": checksum(database),
        "bytes": database.stat().st_size,
        "threads": count_threads(database),
        "withdrawn": withdrawn,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")
    return [ARCHIVE, MANIFEST]


def checksum(database: Path) -> str:
    with database.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def count_threads(database: Path) -> int:
    """Of a file in any format, which nobody is writing. One that is no database has none."""
    try:
        uri = f"{database.absolute().as_uri()}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as conn:
            return count_rows(conn, "threads")
    except sqlite3.DatabaseError:
        return 0


def lost_most(before: int, after: int, explained: int = 0) -> bool:
    """Whether over half of the threads went, besides those that were withdrawn meanwhile."""
    return before - after - max(explained, 0) > before / 2
