"""Walking a pipermail (Mailman 2) archive, which offers the text of each period as one file."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from knownfix.http.response import (
    ForbiddenByRobotsError,
    RefusedError,
    Response,
    UnavailableError,
)
from knownfix.sources.document import Document
from knownfix.sources.failures import Failures
from knownfix.sources.fetching import Batch, Job
from knownfix.sources.mail import pipermail
from knownfix.sources.mail.downloads import file_batches, get_if_changed, not_an_archive
from knownfix.sources.mail.headers import bare_subject, sender_name, sent_at
from knownfix.sources.mail.indexes import OPEN_PERIODS, anchors_on, end_of, folder_of
from knownfix.sources.mail.lists import PERIOD, list_at
from knownfix.sources.mail.message import Mail
from knownfix.thread import Thread

_VOLUME_FILE = re.compile(r"([^/]+)\.(?:txt|mbox)(?:\.gz)?")


class Volume(NamedTuple):
    name: str
    url: str
    label: str  # "[ Gzip'd Text 14 KB ]", which changes as the file grows


def volumes_on(index: Response) -> list[Volume]:
    """The files that an index links, newest first."""
    volumes = {
        file[1]: Volume(file[1], anchor.url, anchor.tag.get_text(strip=True))
        for anchor in anchors_on(index)
        if (file := _VOLUME_FILE.fullmatch(anchor.path)) and PERIOD.fullmatch(file[1])
    }
    return sorted(volumes.values(), key=lambda volume: end_of(volume.name), reverse=True)


def fetch_list(job: Job, index: Response) -> Iterator[Batch]:
    return _fetch_volumes(job, volumes_on(index))


def fetch_volume(job: Job, page: Response) -> Iterator[Batch]:
    """The one volume whose index this page is."""
    name = folder_of(page.url).split("/")[-2]
    listed = volumes_on(job.http.get(list_at(page.url).url)) if PERIOD.fullmatch(name) else []
    if not (volumes := [volume for volume in listed if volume.name == name]):
        raise not_an_archive(page)
    return _fetch_volumes(job, volumes)


def fetch_message(job: Job, page: Document) -> Iterator[Batch]:
    yield Batch(records=[found for found in pipermail.read(page) if isinstance(found, Thread)])


def _fetch_volumes(job: Job, volumes: Sequence[Volume]) -> Iterator[Batch]:
    failures = Failures(job)
    for age, volume in enumerate(volumes):
        closed = f"closed {volume.url}"
        if end_of(volume.name) < job.since:
            return
        if job.memory.get(closed) == volume.label and not job.full:
            continue
        try:
            is_whole = yield from _fetch_file(job, volume)
        except (RefusedError, UnavailableError) as error:
            yield failures.report(volume.name, error)
            continue
        failures.note_success()
        if is_whole and age >= OPEN_PERIODS:
            yield Batch(remember={closed: volume.label})


def _fetch_file(job: Job, volume: Volume) -> Generator[Batch, None, bool]:
    response = get_if_changed(job, volume.url)
    if response is None:
        return True
    is_whole = False
    for batch in file_batches(job, volume.url, response, partial(_with_pages, job, volume)):
        is_whole = volume.url in batch.remember
        yield batch
    return is_whole


def _with_pages(job: Job, volume: Volume, mails: list[Mail]) -> list[Mail]:
    """The file does not say which page shows a mail, but the index by date lists both."""
    pages = _pages_by_heading(job, volume)
    ids: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for mail in sorted(mails, key=lambda mail: sent_at(mail.headers.get("date", ""))):
        heading = _heading(mail.headers.get("subject", ""), mail.headers.get("from", ""))
        ids[heading][mail.id] = None
    page_of = {
        message_id: page
        for heading, alike in ids.items()
        if len(alike) == len(pages[heading])
        for message_id, page in zip(alike, pages[heading], strict=True)
    }
    return [replace(mail, page=page_of.get(mail.id, "")) for mail in mails]


def _pages_by_heading(job: Job, volume: Volume) -> dict[tuple[str, str], list[str]]:
    pages: dict[tuple[str, str], list[str]] = defaultdict(list)
    try:
        index = job.http.get(f"{volume.url.rpartition('/')[0]}/{volume.name}/date.html")
    except (RefusedError, ForbiddenByRobotsError):
        return pages
    for anchor in anchors_on(index):
        if pipermail.ARTICLE.fullmatch(anchor.path) and (author := anchor.tag.find_next("i")):
            pages[_heading(anchor.tag.get_text(), author.get_text())].append(anchor.url)
    return pages


def _heading(subject: str, sender: str) -> tuple[str, str]:
    # The index folds long subjects elsewhere than the file does.
    return "".join(bare_subject(subject).split()), sender_name(sender)
