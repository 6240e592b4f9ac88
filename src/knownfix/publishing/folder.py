"""Writing a publication's folder, or replacing what an earlier one left there."""

import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from knownfix.exceptions import InputError
from knownfix.ingest.bundle import bundled
from knownfix.model.progress import Progress, quietly
from knownfix.publishing.database import PublishCounts, write_public_copy
from knownfix.publishing.wheel import write_wheel
from knownfix.store.connection import file_of

_DATABASE = "knownfix.db"
_METADATA = "metadata.yml"
_DRAFT_PREFIX = ".publishing-"
_FIRST_LINE = "# Written by `knownfix publish`, which replaces this file each time."
_DOCKERFILE = """\
{first_line}
FROM python:{python}-slim
WORKDIR /site
COPY {wheel} ./
RUN pip install --no-cache-dir ./{wheel}
COPY knownfix.db metadata.yml ./
RUN chmod a+r knownfix.db metadata.yml
USER nobody
ENV PORT=8001
EXPOSE 8001
CMD exec knownfix serve . --host 0.0.0.0 --port "$PORT"
"""


def publish_to(
    folder: Path, conn: sqlite3.Connection, progress: Progress = quietly
) -> PublishCounts:
    """Make every file aside, then rename each into place. Other files in the folder stay.

    So a failure changes nothing, and a server never sees a file that is being written.
    """
    _check_free(folder, file_of(conn))
    folder.mkdir(parents=True, exist_ok=True)
    for abandoned in folder.glob(f"{_DRAFT_PREFIX}*"):
        shutil.rmtree(abandoned)
    with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=folder) as scratch:
        draft = Path(scratch)
        tally = write_public_copy(conn, draft / _DATABASE, progress)
        shutil.copyfile(bundled(_METADATA), draft / _METADATA)
        wheel = write_wheel(draft).name
        (draft / "Dockerfile").write_text(_dockerfile(wheel), encoding="utf-8")
        # The metadata is the publisher's to edit, and may by now hold their rules of access.
        missing = [] if (folder / _METADATA).exists() else [_METADATA]
        _move_in(draft, folder, ["Dockerfile", wheel, *missing, _DATABASE])
    return tally


def _check_free(folder: Path, database: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder to publish into.")
    if (folder / _DATABASE).exists() and (folder / _DATABASE).samefile(database):
        raise InputError(f"{folder} holds the database itself: publish into another folder.")
    is_empty = all(entry.name.startswith(_DRAFT_PREFIX) for entry in folder.iterdir())
    if not is_empty and not _is_publication(folder):
        raise InputError(
            f"{folder} is neither empty nor an earlier publication: name a new folder."
        )


def _is_publication(folder: Path) -> bool:
    dockerfile = folder / "Dockerfile"
    return dockerfile.is_file() and _FIRST_LINE.encode() in dockerfile.read_bytes()


def _dockerfile(wheel: str) -> str:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return _DOCKERFILE.format(first_line=_FIRST_LINE, python=python, wheel=wheel)


def _move_in(draft: Path, folder: Path, names: list[str]) -> None:
    # If somebody wrote to the old copy, SQLite would lay its journal over the new one.
    for journal in ("wal", "shm", "journal"):
        (folder / f"{_DATABASE}-{journal}").unlink(missing_ok=True)
    for name in names:
        (draft / name).replace(folder / name)
    for wheel in folder.glob("knownfix-*.whl"):
        if wheel.name not in names:
            wheel.unlink()
