"""Back up a database file, and lock a file or folder for a long job such as a sync."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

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


@contextmanager
def exclusive(target: Path, job: str) -> Iterator[None]:
    """Hold the lock on this job for a file or folder. It goes with the process, however it ends."""
    place = target.resolve()
    file = place.with_name(f".{place.name}.{job}.lock")
    lock = FileLock(file, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise DatabaseError(
            f"Another `knownfix {job}` is working on {target}: try again when it has finished."
        ) from None
    try:
        yield
    finally:
        # Before the release, or it could be the next job's. Windows refuses, and does it itself.
        with suppress(OSError):
            file.unlink()
        lock.release()
