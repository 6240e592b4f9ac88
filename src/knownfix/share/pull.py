"""Update the library's copy of a site. The old copy stays until the new one passes its checks."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import httpx
from filelock import FileLock

from knownfix.exceptions import DatabaseError, FetchError, InternalError, KnownfixError
from knownfix.http.transport import open_connections
from knownfix.http.urls import fit_to_show
from knownfix.ingest.database import open_up_to_date
from knownfix.ingest.decisions import catch_up, decisions_file, reconcile
from knownfix.knowledge_base import KnowledgeBase
from knownfix.model.dates import now
from knownfix.model.progress import Progress, quietly
from knownfix.model.wording import counted
from knownfix.share.download import (
    ARCHIVE,
    MANIFEST,
    MOST_BYTES,
    MOST_MANIFEST_BYTES,
    checksum,
    count_threads,
    lost_most,
    requested,
    save,
)
from knownfix.share.library import DATABASE, Copy, copy_named, library_folder
from knownfix.share.projects import Project
from knownfix.store.connection import explained, is_intact, readable, remove_journals, writable
from knownfix.store.decisions import forget_decisions

# Object stores answer 403 for a file that they lack.
_MISSING = (httpx.codes.FORBIDDEN, httpx.codes.NOT_FOUND, httpx.codes.GONE)


class Pulled(NamedTuple):
    copy: Copy
    is_changed: bool


class _Manifest(NamedTuple):
    sha256: str
    size: int
    withdrawn: int


def find_site(project: Project) -> str:
    """The first of the project's addresses that has a published database."""
    failure = None
    with _workspace() as draft, open_connections(None) as client:
        for site in project.sites:
            try:
                if _manifest(client, f"{site}/{MANIFEST}", draft):
                    return site
            except FetchError as error:
                failure = failure or error
    source = project.repository.address if project.repository else "ADDRESS_OF_ITS_FORUM_OR_TRACKER"
    raise FetchError(
        f"{failure or f'{project.name} publishes no database.'} To build your own:\n"
        f"  knownfix add {source} --limit 300"
    )


def pull_site(site: str, progress: Progress, *, force: bool = False) -> Pulled:
    """`site` may hold a password, which is used this once and not stored.

    `force` takes the site's database even if it has lost most of its threads.
    """
    with _workspace() as draft, open_connections(None) as client:
        old = _usable_copy(fit_to_show(site), progress)
        new = _download(client, site, old, draft, progress)
        is_changed = old is None or new.sha256 != old.sha256
        if is_changed:
            _check(draft, new.site, progress)
            if old and not force:
                _refuse_loss(old, new, draft)
            _keep_decisions(old, new, draft, progress)
            _move_in(draft, new)
        new = replace(new, pulled_at=now())
        new.save_record()
    return Pulled(new, is_changed)


@contextmanager
def _workspace() -> Iterator[Path]:
    """The path to download to. Pulls take turns, so any file there is from an interrupted one."""
    folder = library_folder() / ".pulling"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(".lock")):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder / DATABASE
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _usable_copy(site: str, progress: Progress) -> Copy | None:
    if copy := copy_named(site):
        try:
            open_up_to_date(copy.path, progress).close()
        except KnownfixError:
            return None
    return copy


def _download(
    client: httpx.Client, site: str, old: Copy | None, draft: Path, progress: Progress
) -> Copy:
    """What the site has now. It is written to `draft`, unless it is known to be `old`."""
    name = fit_to_show(site)
    manifest = _manifest(client, f"{site}/{MANIFEST}", draft.with_name(MANIFEST))
    if manifest and old and manifest.sha256 == old.sha256:
        return Copy(site=name, sha256=old.sha256, withdrawn=manifest.withdrawn)
    with requested(client, f"{site}/{ARCHIVE if manifest else DATABASE}") as response:
        if response.status_code != httpx.codes.OK:
            raise _refusal(site, response.status_code)
        save(response, draft, manifest.size if manifest else MOST_BYTES, progress)
    new = Copy(site=name, sha256=checksum(draft))
    if not manifest:
        return new
    if new.sha256 != manifest.sha256:
        raise FetchError(f"The database of {name} does not match its checksum: try again later.")
    return replace(new, withdrawn=manifest.withdrawn)


def _manifest(client: httpx.Client, url: str, scratch: Path) -> _Manifest | None:
    """None if there is none. Some hosts answer any unknown address with their home page."""
    with requested(client, url, {"Cache-Control": "no-cache"}) as response:
        if response.status_code in _MISSING:
            return None
        if response.status_code != httpx.codes.OK:
            raise _refusal(url.removesuffix(f"/{MANIFEST}"), response.status_code)
        save(response, scratch, MOST_MANIFEST_BYTES, quietly)
    try:
        fields = json.loads(scratch.read_bytes())
    except (ValueError, RecursionError):
        return None
    match fields:
        case {"sha256": str(sha256), "bytes": int(size)} if re.fullmatch("[0-9a-f]{64}", sha256):
            if size > MOST_BYTES:
                raise FetchError(f"The database is larger than {MOST_BYTES // 10**9} GB.")
            withdrawn = fields.get("withdrawn")  # 0.2.0 did not say
            return _Manifest(sha256, size, withdrawn if isinstance(withdrawn, int) else 0)
    return None


def _refusal(site: str, status: int) -> FetchError:
    name = fit_to_show(site)
    is_denied = status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
    if is_denied and httpx.URL(site).userinfo:
        return FetchError(f"{name} refused that user name and password (HTTP {status}).")
    if is_denied or status in _MISSING:
        advice = "check the address, or ask it with `knownfix similar --url`"
        if is_denied:
            advice += ". If it is for members, put USER:PASSWORD@ before its host"
        return FetchError(f"{name} has no database to download (HTTP {status}): {advice}.")
    return FetchError(f"{name} answered with HTTP {status}: try again later.")


def _check(draft: Path, site: str, progress: Progress) -> None:
    """The file is untrusted: it must have our schema, be intact, and answer a lookup."""
    try:
        with explained(draft), closing(readable(draft)) as conn:
            if not is_intact(conn):
                raise DatabaseError(f"{draft} is damaged.")
        open_up_to_date(draft, progress).close()
        with KnowledgeBase(draft) as known:
            known.similar("Error: no such file or directory")
    except DatabaseError as problem:
        # The advice that follows a colon is for a database of one's own.
        reason = str(problem).replace(str(draft), f"The file from {site}")
        is_too_new = "newer knownfix" in reason
        raise FetchError(
            reason if is_too_new else f"{reason.partition(': ')[0].rstrip('.')}."
        ) from problem
    except InternalError as problem:
        raise FetchError(f"The file from {site} cannot be searched. {problem}") from problem


def _refuse_loss(old: Copy, new: Copy, draft: Path) -> None:
    before, after = count_threads(old.path), count_threads(draft)
    if lost_most(before, after, new.withdrawn - old.withdrawn):
        raise FetchError(
            f"{new.site} now has {counted(after, 'thread')} and gives no reason, so your copy with"
            f" {before:,} stays. To pull anyway: knownfix pull --force {shlex.quote(new.site)}"
        )


def _keep_decisions(old: Copy | None, new: Copy, draft: Path, progress: Progress) -> None:
    """Repeat in the new copy what its user marked and removed in earlier ones."""
    if old:
        catch_up(old.path, progress)
    with writable(draft) as db:
        with db.atomic():
            forget_decisions(db.conn)
        reconcile(db, decisions_file(new.path), progress)


def _move_in(draft: Path, copy: Copy) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    copy.folder.mkdir(exist_ok=True)
    remove_journals(copy.path)
    draft.replace(copy.path)
