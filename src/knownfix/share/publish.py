"""Write a published folder, or replace an earlier one unless most of its threads were lost.

A static host serves every file of a folder. So a site for members is written into a folder
of its own, beside the one that was named, which keeps only a notice of that.
"""

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from knownfix.exceptions import FetchError, InputError
from knownfix.http.transport import open_connections
from knownfix.http.urls import fit_to_show
from knownfix.ingest.bundle import bundled
from knownfix.model.progress import Progress, quietly
from knownfix.model.wording import counted
from knownfix.share.docker import FIRST_LINE, dockerfile, write_wheel
from knownfix.share.download import (
    ARCHIVE,
    MANIFEST,
    MOST_BYTES,
    MOST_MANIFEST_BYTES,
    count_threads,
    lost_most,
    requested,
    save,
    write_download,
)
from knownfix.share.faq import faq_files, write_faq
from knownfix.share.library import DATABASE
from knownfix.share.metadata import DEFAULT_NAME, find_metadata, has_rule, read_metadata
from knownfix.share.public_copy import write_public_copy
from knownfix.store import public_copy
from knownfix.store.connection import file_of, remove_journals
from knownfix.store.files import exclusive
from knownfix.store.public_copy import PublishCounts, count_left_out
from knownfix.store.queries.pages import table_names
from knownfix.store.subscriptions import subscriptions

_DRAFT_PREFIX = ".publishing-"
_LEFT_BY_US = (_DRAFT_PREFIX, f".{DATABASE}.")  # the draft and lock of a killed run
_WHEELS = "knownfix-*.whl"
_OWNERS_FOLDERS = ("static", "templates")
_MEMBERS_SUFFIX = ".members"
_NOTICE = "members-only.txt"
_NOTICE_TEXT = "This knownfix site is for members, so none of it is kept in this folder.\n"
_ANY_MEMBER = '\n# Anybody who signs in. hosting.md says how to add accounts.\nallow:\n  id: "*"\n'

_LOSS_ADVICE = "`knownfix status` shows each source's last failure. To publish anyway, add --force."


class _Size(NamedTuple):
    threads: int
    withdrawn: int = 0


def publish_to(
    folder: Path,
    conn: sqlite3.Connection,
    progress: Progress = quietly,
    *,
    members: bool = False,
    site: str = "",
    force: bool = False,
    warn: Callable[[str], None] = lambda warning: None,
) -> PublishCounts:
    """Make every file aside, then rename each into place. Other files in the folder stay.

    So a failure changes nothing, and a server never sees a file that is being written.
    With `site`, the live site's address, a public folder also gets the FAQ's pages.
    `force` publishes however many threads were lost.
    """
    _check_free(folder, file_of(conn))
    home = contents_of(folder)
    metadata = metadata_of(folder)
    is_closed = metadata and has_rule(read_metadata(metadata, tables=table_names(conn)))
    members = members or is_for_members(home)
    if members and metadata and not is_closed:
        raise open_to_all(metadata)
    if not force:
        _refuse_loss(conn, home, site, warn)
    if (members or is_closed) and not is_for_members(folder):
        home = _members_folder(folder)
        _check_free(home, file_of(conn))
        _move_out(folder, home)
    home.mkdir(parents=True, exist_ok=True)
    with exclusive(home / DATABASE, "publish"):
        for abandoned in home.glob(f"{_DRAFT_PREFIX}*"):
            shutil.rmtree(abandoned)
        with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=home) as draft:
            faq_site = "" if members or is_closed else site
            return _publish(conn, Path(draft), home, progress, members, faq_site, warn)


def contents_of(folder: Path) -> Path:
    """The folder that holds the site which was published to this one."""
    return _members_folder(folder) if (folder / _NOTICE).is_file() else folder


def metadata_of(folder: Path) -> Path | None:
    """A checkout may put its copy back into a folder whose site has moved out."""
    here, there = find_metadata(folder), find_metadata(contents_of(folder))
    if here and there and here.read_bytes() != there.read_bytes():
        raise InputError(f"{here} and {there} differ, and only one can apply: keep one of them.")
    return there or here


def is_publication(folder: Path) -> bool:
    file = folder / "Dockerfile"
    return file.is_file() and FIRST_LINE.encode() in file.read_bytes()


def is_for_members(folder: Path) -> bool:
    return folder.resolve().name.endswith(_MEMBERS_SUFFIX)


def open_to_all(metadata: Path) -> InputError:
    """The error for a members' site whose metadata has no rule of access."""
    return InputError(
        f"This site is for members, but {metadata} lets everybody in:"
        " add `allow: {id: [NAME]}`, or publish into a new folder for the public."
    )


def _publish(
    conn: sqlite3.Connection,
    draft: Path,
    folder: Path,
    progress: Progress,
    members: bool,
    site: str,
    warn: Callable[[str], None],
) -> PublishCounts:
    # The metadata is the publisher's to edit, and may by now hold their rules of access.
    missing = [] if find_metadata(folder) else [DEFAULT_NAME]
    default = bundled(DEFAULT_NAME).read_text(encoding="utf-8")
    (draft / DEFAULT_NAME).write_text(default + _ANY_MEMBER * members, encoding="utf-8")
    counts = write_public_copy(conn, draft / DATABASE, progress)
    if site:
        title = read_metadata(find_metadata(folder) or draft / DEFAULT_NAME).get("title")
        write_faq(draft / DATABASE, draft, site, title, progress)
    download = write_download(draft / DATABASE, draft, count_left_out(conn))
    wheel = write_wheel(draft).name
    (draft / "Dockerfile").write_text(dockerfile(wheel), encoding="utf-8")
    _move_in(draft, folder, ["Dockerfile", wheel, *missing, DATABASE, *download])
    _replace_faq(draft, folder, warn)
    return counts


def _check_free(folder: Path, database: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder to publish into.")
    if (folder / DATABASE).exists() and (folder / DATABASE).samefile(database):
        raise InputError(f"{folder} holds the database itself: publish into another folder.")
    others = set(folder.iterdir()) - set(_owners_files(folder))
    is_empty = all(entry.name.startswith(_LEFT_BY_US) for entry in others)
    if not (is_empty or is_publication(folder) or contents_of(folder) != folder):
        raise InputError(
            f"{folder} is neither empty nor an earlier publication: name a new folder."
        )


def _owners_files(folder: Path) -> list[Path]:
    """Metadata may be written before the first publication, with what it refers to."""
    metadata = find_metadata(folder)
    return [metadata, *(folder / name for name in _OWNERS_FOLDERS)] if metadata else []


def _members_folder(folder: Path) -> Path:
    named = folder.resolve() if folder.name in ("", "..") or folder.is_symlink() else folder
    return named.with_name(named.name + _MEMBERS_SUFFIX)


def _move_out(folder: Path, home: Path) -> None:
    """Move the site out of a folder that a static host may serve, into a private one."""
    folder.mkdir(parents=True, exist_ok=True)
    home.mkdir(mode=0o700, exist_ok=True)
    (folder / _NOTICE).write_text(_NOTICE_TEXT, encoding="utf-8")
    _remove(faq_files(folder), folder)
    ours = [folder / name for name in ("Dockerfile", DATABASE, ARCHIVE, MANIFEST)]
    for file in [*ours, *folder.glob(_WHEELS), *_owners_files(folder)]:
        if file.is_dir():
            shutil.copytree(file, home / file.name, dirs_exist_ok=True)
            shutil.rmtree(file)
        elif file.exists():
            shutil.move(file, home / file.name)


def _move_in(draft: Path, folder: Path, names: list[str]) -> None:
    remove_journals(folder / DATABASE)
    for name in names:
        (draft / name).replace(folder / name)
    for wheel in folder.glob(_WHEELS):
        if wheel.name not in names:
            wheel.unlink()


def _replace_faq(draft: Path, folder: Path, warn: Callable[[str], None]) -> None:
    """The earlier pages go even if there are no new ones: they may quote what was withdrawn."""
    earlier = faq_files(folder)
    for page in sorted(faq_files(draft)):
        target = folder / page.relative_to(draft)
        if target.exists() and target not in earlier:
            warn(f"{target} is your own, so it was kept in place of the FAQ's.")
        else:
            target.parent.mkdir(exist_ok=True)
            page.replace(target)
            earlier.discard(target)
    _remove(earlier, folder)


def _remove(files: set[Path], folder: Path) -> None:
    """With the subfolders that this leaves empty."""
    for file in files:
        file.unlink()
    for parent in {file.parent for file in files} - {folder}:
        if not any(parent.iterdir()):
            parent.rmdir()


def _refuse_loss(
    conn: sqlite3.Connection, folder: Path, site: str, warn: Callable[[str], None]
) -> None:
    """Compare with the publication in the folder, or if there is none, with the live site's."""
    now = _Size(len(public_copy.public_thread_ids(conn)), public_copy.count_left_out(conn))
    if not (now.threads or now.withdrawn):
        raise InputError(f"The database has no threads, so nothing was published. {_LOSS_ADVICE}")
    try:
        has_copy = (folder / DATABASE).is_file()
        earlier = _size_in_folder(folder) if has_copy else _size_on_site(site) if site else _Size(0)
    except FetchError as problem:
        if any(s.failed_at or not s.last_sync for s in subscriptions(conn)):
            cause = "A source has failed, so threads may be missing, and nothing was published."
            raise FetchError(f"{problem} {cause} {_LOSS_ADVICE}") from None
        warn(f"{problem} So the new publication was not compared with it.")
        return
    if lost_most(earlier.threads, now.threads, now.withdrawn - earlier.withdrawn):
        raise InputError(
            f"The last publication had {counted(earlier.threads, 'thread')}, and this one would"
            f" have {now.threads:,}, so nothing was published. {_LOSS_ADVICE}"
        )


def _size_in_folder(folder: Path) -> _Size:
    return _size_in_manifest(folder / MANIFEST) or _Size(count_threads(folder / DATABASE))


def _size_on_site(site: str) -> _Size:
    """The manifest of 0.2.0 has no counts, so there the database itself is fetched."""
    with TemporaryDirectory() as scratch:
        file = Path(scratch, DATABASE)
        if not _download(f"{site}/{MANIFEST}", file, MOST_MANIFEST_BYTES):
            return _Size(0)
        if size := _size_in_manifest(file):
            return size
        return _Size(count_threads(file) if _download(f"{site}/{ARCHIVE}", file, MOST_BYTES) else 0)


def _download(url: str, file: Path, most_bytes: int) -> bool:
    """Whether there is such a file."""
    with open_connections(None) as client, requested(client, url) as response:
        if response.status_code == 404:
            return False
        if response.status_code != 200:
            raise FetchError(f"{fit_to_show(url)} answered HTTP {response.status_code}.")
        save(response, file, most_bytes, quietly)
        return True


def _size_in_manifest(file: Path) -> _Size | None:
    with suppress(OSError, ValueError, RecursionError):
        match json.loads(file.read_bytes()):
            case {"threads": int(threads), "withdrawn": int(withdrawn)}:
                return _Size(threads, withdrawn)
    return None
