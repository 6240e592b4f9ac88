"""A whole copy of a database, taken at one moment."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from knownfix.exceptions import DatabaseError, InputError
from knownfix.store.connection import explained, is_intact, journals_of, readable


def write_backup(path: Path, target: Path) -> None:
    """Copy it as of its last finished write. An earlier backup stays until this one is whole."""
    with closing(readable(path)) as source:
        _check_replaceable(path, target)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as folder:
            draft = Path(folder, target.name)
            with explained(target), closing(sqlite3.connect(draft)) as copy:
                source.backup(copy)
                copy.execute("PRAGMA journal_mode = DELETE")  # so that it stays one file
                if not is_intact(copy):
                    raise DatabaseError(f"{path} is damaged, so no backup was written.")
            shutil.copymode(path, draft)  # it holds the private threads too
            draft.replace(target)


def _check_replaceable(path: Path, target: Path) -> None:
    if target.resolve() in (path.resolve(), *journals_of(path.resolve())):
        raise InputError(f"{target} is the database itself: name another file for the backup.")
    if not os.path.lexists(target):
        return
    try:
        if not target.is_file() or target.stat().st_size:
            readable(target).close()
    except DatabaseError as problem:
        raise InputError(f"{target} exists, and is no backup: name a new file.") from problem
    if target.with_name(f"{target.name}-wal").exists():
        raise InputError(f"{target} is in use: name another file for the backup.")
