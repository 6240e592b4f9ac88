"""Keeping two long jobs, such as two syncs, from working on one thing at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from knownfix.exceptions import DatabaseError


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
