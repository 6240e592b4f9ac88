"""What a published folder holds for `knownfix pull`: the database compressed, and its checksum."""

import gzip
import hashlib
import json
import shutil
from pathlib import Path

DATABASE = "knownfix.db"  # the only one of these that 0.1.0 published
ARCHIVE = f"{DATABASE}.gz"
MANIFEST = "knownfix-download.json"  # Datasette has its own knownfix.json

_COMPRESSION = 6  # higher levels take much longer and save little


def write_download(database: Path, folder: Path) -> list[str]:
    """Write both files. Returns their names, in the order in which to move them into place."""
    with (
        database.open("rb") as plain,
        gzip.GzipFile(folder / ARCHIVE, "wb", _COMPRESSION, mtime=0) as packed,
    ):
        shutil.copyfileobj(plain, packed)
    manifest = {"sha256": checksum(database), "bytes": database.stat().st_size}
    (folder / MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")
    return [ARCHIVE, MANIFEST]


def checksum(database: Path) -> str:
    with database.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
