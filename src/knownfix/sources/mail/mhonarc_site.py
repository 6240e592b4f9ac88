"""Walking a MHonArc archive, such as Debian's, which has a page for each message and no mbox."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from operator import countOf
from urllib.parse import urljoin

from knownfix.http.response import NotFoundError, RefusedError, Response, UnavailableError
from knownfix.markup.decoding import decode_page
from knownfix.sources.failures import Failures
from knownfix.sources.fetching import Batch, Job
from knownfix.sources.mail.downloads import not_an_archive
from knownfix.sources.mail.headers import sent_at
from knownfix.sources.mail.indexes import OPEN_PERIODS, anchors_on, end_of, folder_of
from knownfix.sources.mail.lists import list_at
from knownfix.sources.mail.message import Mail, as_thread
from knownfix.sources.mail.mhonarc import read_page
from knownfix.sources.mail.pages import between

MOST_INDEX_PAGES = 1_000
# Numbers follow arrival, but one old date can be a wrong clock.
_OLD_MAILS_TO_STOP = 3

_MESSAGE = re.compile(r"msg(\d{1,9})\.html")
_FURTHER_INDEX = re.compile(r"(?:mail|thrd)\d+\.html")
_INDEX_SIGNS = re.compile(rb"mhonarc|(?:date|mail|thread) index|threads\.html", re.IGNORECASE)
_ARCHIVE_SIGNS = re.compile(rb"mailing.list|list.archive|mhonarc", re.IGNORECASE)
# Debian links 2024/LIST-202405/, and serves that month from 2024/05/.
_PERIOD = re.compile(r"((?:19|20)\d\d)(?:/[\w.+-]+-\1(\d\d)?|/(\d\d)|(-\d\d))?(?:/(?:\w+\.html)?)?")


def is_index(page: Response) -> bool:
    """Whether a page lists messages or periods. A blog has years too, so those need a sign."""
    if any(_MESSAGE.fullmatch(anchor.path) for anchor in anchors_on(page)):
        return True
    links = _periods_on(page).values()
    as_a_list_does = any(re.search(r"-\d{4,6}/|(?:threads|maillist)\.html", url) for url in links)
    return bool(links and (as_a_list_does or _ARCHIVE_SIGNS.search(page.content)))


def fetch_list(job: Job, start: Response) -> Iterator[Batch]:
    walk = _Walk(job)
    if periods := _periods_on(start):
        yield from walk.periods(periods)
    else:
        yield from walk.messages(_messages_listed(job, start), folder_of(start.url))


def fetch_thread(job: Job, start: Response) -> Iterator[Batch]:
    """A message, and those that its page names as follow-ups and references, and theirs."""
    waiting, seen, pieces = [start.url], {start.url}, []
    for url in waiting:
        with suppress(NotFoundError):
            page = start if url == start.url else job.http.get(url)
            pieces.append(as_thread(_mail_on(page), list_at(job.address)))
            text = decode_page(page.content)
            related = between(text, "<!--X-Follow-Ups-->", "<!--X-References-End-->") or ""
            found = {urljoin(url, link[0]) for link in _MESSAGE.finditer(related)} - seen
            seen |= found
            waiting += sorted(found)
    yield Batch(records=pieces)


class _Walk:
    """Remembers each stored page under its address, and the periods that are over."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.failures = Failures(job)

    def periods(self, periods: dict[str, str], age: int = 0) -> Generator[Batch, None, bool]:
        all_whole = True
        for place, (folder, link) in enumerate(periods.items(), age):
            closed = f"closed {folder}"
            if end_of(_period_in(folder)) < self.job.since:
                return False
            if self.job.memory.get(closed) and not self.job.full:
                continue
            try:
                is_whole = yield from self._period(folder, link, place)
            except (NotFoundError, UnavailableError) as error:
                is_whole = False
                yield self.failures.report(folder, error)
            if is_whole and place >= OPEN_PERIODS:
                yield Batch(remember={closed: True})
            all_whole &= is_whole
        return all_whole

    def _period(self, folder: str, link: str, age: int) -> Generator[Batch, None, bool]:
        index = self._first_index(folder, link)
        if months := _periods_on(index, year=_period_in(folder)):
            return (yield from self.periods(months, age * OPEN_PERIODS))
        listed = _messages_listed(self.job, index)
        return (yield from self.messages(listed, folder_of(index.url)))

    def _first_index(self, folder: str, link: str) -> Response:
        for url in (f"{folder}maillist.html", link):
            with suppress(NotFoundError):
                return self.job.http.get(url)
        return self.job.http.get(f"{folder}threads.html")

    def messages(self, urls: list[str], folder: str) -> Generator[Batch, None, bool]:
        """Yield the messages, and return whether none is left for a later run."""
        job, failed_before, too_old, missing = self.job, len(self.failures.names), 0, 0
        if job.full:  # a page is gone only when the site says so, not when an index omits it
            urls = [*urls, *sorted(set(self._stored_in(folder)) - set(urls))]
        for url in urls:
            if url in job.memory and not job.full:
                continue
            try:
                mail = _mail_on(job.http.get(url))
            except NotFoundError:
                missing += 1
                yield self._withdrawn(url)
            except (RefusedError, UnavailableError) as error:
                yield self.failures.report(url, error)
            else:
                self.failures.note_success()
                piece = as_thread(mail, list_at(job.address))
                if (sent_at(mail.received) or piece.created_at or job.since) >= job.since:
                    yield Batch(records=[piece], remember={url: piece.key})
                elif (too_old := too_old + 1) >= _OLD_MAILS_TO_STOP:
                    break
        return not (too_old or missing or len(self.failures.names) > failed_before)

    def _stored_in(self, folder: str) -> Iterator[str]:
        return (url for url in self.job.memory if url.startswith(f"{folder}msg"))

    def _withdrawn(self, url: str) -> Batch:
        if key := self.job.memory.get(url):
            has_moved = countOf(self.job.memory.values(), key) > 1  # a rebuild renumbers pages
            return Batch(gone=[] if has_moved else [key], remember={url: None})
        self.job.tell(f"{url} is in the index but not in the archive.")
        return Batch()


def _mail_on(page: Response) -> Mail:
    mail = read_page(decode_page(page.content), page.url)
    if mail is None:
        raise not_an_archive(page)
    return mail


def _periods_on(page: Response, year: str = "") -> dict[str, str]:
    """The folder of each period that a page links, newest first, with the link as it is written."""
    above = folder_of(page.url).removesuffix(f"{year}/") if year else folder_of(page.url)
    periods: dict[str, str] = {}
    for anchor in anchors_on(page):
        if named := _PERIOD.fullmatch(anchor.url.removeprefix(above)):
            month = named[2] or named[3]
            name = f"{named[1]}/{month}" if month else f"{named[1]}{named[4] or ''}"
            periods.setdefault(name, anchor.url)
    with_months = {name[:4] for name in periods if len(name) > 4}
    names = sorted(periods.keys() - with_months - {year}, reverse=True)
    return {f"{above}{name}/": periods[name] for name in names}


def _period_in(folder: str) -> str:
    named = re.search(r"\d{4}(?:[-/]\d\d)?(?=/$)", folder)
    return named[0] if named else ""


def _messages_listed(job: Job, first: Response) -> list[str]:
    """The messages on an index and its further pages, newest first."""
    numbers: dict[str, int] = {}
    pages, seen = [first], {first.url}
    while pages:
        page = pages.pop()
        anchors = anchors_on(page)
        listed = {a.url: int(named[1]) for a in anchors if (named := _MESSAGE.fullmatch(a.path))}
        if not listed and (page.is_bot_check or not _INDEX_SIGNS.search(page.content)):
            raise not_an_archive(page)
        numbers |= listed
        further = {a.url for a in anchors if _FURTHER_INDEX.fullmatch(a.path)} - seen
        seen |= further
        if len(seen) > MOST_INDEX_PAGES:
            raise UnavailableError(f"{first.url} has more than {MOST_INDEX_PAGES} index pages.")
        pages += map(job.http.get, sorted(further))
    return sorted(numbers, key=numbers.__getitem__, reverse=True)
