"""Writing a publication's folder, or replacing what an earlier one left there."""

import shutil
import sqlite3
import tempfile
from pathlib import Path

from knownfix.exceptions import InputError
from knownfix.ingest.bundle import bundled
from knownfix.model.progress import Progress, quietly
from knownfix.publishing.database import write_public_copy
from knownfix.publishing.dockerfile import FIRST_LINE, dockerfile
from knownfix.publishing.download import DATABASE, write_download
from knownfix.publishing.metadata import DEFAULT_NAME, find_metadata
from knownfix.publishing.wheel import write_wheel
from knownfix.store.connection import file_of, remove_journals
from knownfix.store.locking import exclusive
from knownfix.store.public_copy import PublishCounts

_DRAFT_PREFIX = ".publishing-"
_LEFT_BY_US = (_DRAFT_PREFIX, f".{DATABASE}.")  # the draft and lock of a killed run


def publish_to(
    folder: Path, conn: sqlite3.Connection, progress: Progress = quietly
) -> PublishCounts:
    """Make every file aside, then rename each into place. Other files in the folder stay.

    So a failure changes nothing, and a server never sees a file that is being written.
    """
    _check_free(folder, file_of(conn))
    folder.mkdir(parents=True, exist_ok=True)
    with exclusive(folder / DATABASE, "publish"):
        for abandoned in folder.glob(f"{_DRAFT_PREFIX}*"):
            shutil.rmtree(abandoned)
        with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=folder) as draft:
            return _publish(conn, Path(draft), folder, progress)


def _publish(
    conn: sqlite3.Connection, draft: Path, folder: Path, progress: Progress
) -> PublishCounts:
    # The metadata is the publisher's to edit, and may by now hold their rules of access.
    missing = [] if find_metadata(folder) else [DEFAULT_NAME]
    shutil.copyfile(bundled(DEFAULT_NAME), draft / DEFAULT_NAME)
    counts = write_public_copy(conn, draft / DATABASE, progress)
    download = write_download(draft / DATABASE, draft)
    wheel = write_wheel(draft).name
    (draft / "Dockerfile").write_text(dockerfile(wheel), encoding="utf-8")
    _move_in(draft, folder, ["Dockerfile", wheel, *missing, DATABASE, *download])
    return counts


def _check_free(folder: Path, database: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder to publish into.")
    if (folder / DATABASE).exists() and (folder / DATABASE).samefile(database):
        raise InputError(f"{folder} holds the database itself: publish into another folder.")
    is_empty = all(entry.name.startswith(_LEFT_BY_US) for entry in folder.iterdir())
    if not is_empty and not _is_publication(folder):
        raise InputError(
            f"{folder} is neither empty nor an earlier publication: name a new folder."
        )


def _is_publication(folder: Path) -> bool:
    file = folder / "Dockerfile"
    return file.is_file() and FIRST_LINE.encode() in file.read_bytes()


def _move_in(draft: Path, folder: Path, names: list[str]) -> None:
    remove_journals(folder / DATABASE)
    for name in names:
        (draft / name).replace(folder / name)
    for wheel in folder.glob("knownfix-*.whl"):
        if wheel.name not in names:
            wheel.unlink()
