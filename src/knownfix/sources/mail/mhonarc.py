"""Fetch a MHonArc archive, such as Debian's, which has a page for each message and no mbox."""

import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from operator import countOf
from urllib.parse import urljoin

from knownfix.http.transport import (
    BotCheckError,
    NotFoundError,
    RefusedError,
    Response,
    UnavailableError,
)
from knownfix.markup.charset import decode_page
from knownfix.sources.fetcher import LOCAL_FAILURES, Batch, Failures, Job, recheck_in_turn
from knownfix.sources.mail.downloads import (
    OPEN_PERIODS,
    anchors_on,
    end_of,
    folder_of,
    not_an_archive,
)
from knownfix.sources.mail.message import Mail, as_thread, list_at, sent_at
from knownfix.sources.mail.pages import between, mhonarc_mail

MOST_INDEX_PAGES = 1_000
# Numbers follow arrival, but one old date can be a wrong clock.
_OLD_MAILS_TO_STOP = 3
_MOST_UNLISTED = 20_000
_MISSING_TO_STOP = 3

_Step = Generator[Batch, None, bool]

_MESSAGE = re.compile(r"msg(\d{1,9})\.html")
_LINK_TO_MESSAGE = re.compile(rb"href=[^>]{0,200}msg\d{1,9}\.html", re.IGNORECASE)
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
        yield from walk.index(start)


def fetch_thread(job: Job, start: Response) -> Iterator[Batch]:
    """A message, and those that its page names as follow-ups and references, and theirs."""
    failures = Failures(job, lambda: _mail_on(job.http.get(start.url)))
    waiting, seen = [start.url], {start.url}
    for url in waiting:
        try:
            page = start if url == start.url else job.http.get(url)
            piece = as_thread(_mail_on(page), list_at(job.address))
        except NotFoundError:
            yield failures.succeeded(url)
        except LOCAL_FAILURES as error:
            yield failures.report(url, error)
        else:
            yield failures.succeeded(url, Batch(records=[piece]))
            text = decode_page(page.content)
            related = between(text, "<!--X-Follow-Ups-->", "<!--X-References-End-->") or ""
            found = {urljoin(url, link[0]) for link in _MESSAGE.finditer(related)} - seen
            seen |= found
            waiting += sorted(found)


def recheck(job: Job) -> Iterator[Batch]:
    pages = [name for name in job.memory if _MESSAGE.fullmatch(name.rpartition("/")[2])]
    return recheck_in_turn(job, pages, _Walk(job).read_again)


class _Walk:
    """Remembers each stored page under its address, and the periods that are over.

    Each step yields its batches, and returns whether it leaves nothing for a later run.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.failures = Failures(job, self._check_site)

    def _check_site(self) -> None:
        if not is_index(start := self.job.http.get(self.job.address)):
            raise not_an_archive(start)

    def periods(self, periods: dict[str, str], age: int = 0) -> _Step:
        job, all_whole = self.job, True
        for newer, (folder, link) in enumerate(periods.items(), age):
            closed = f"closed {folder}"
            if not any(name.startswith(folder) for name in job.failing):
                if end_of(_period_in(folder)) < job.since:
                    all_whole = False
                    continue
                if job.memory.get(closed) and not job.full:
                    continue
            is_whole = yield from self._period(folder, link, newer)
            if is_whole and newer >= OPEN_PERIODS:
                yield Batch(remember={closed: True})
            all_whole &= is_whole
        return all_whole

    def _period(self, folder: str, link: str, age: int) -> _Step:
        try:
            index = self._first_index(folder, link)
            unlisted = [] if index else self._unlisted(folder)
        except LOCAL_FAILURES as error:
            yield self.failures.report(folder, error)
            return False
        yield self.failures.succeeded(folder)
        if index is None:
            return (yield from self._messages(unlisted, folder))
        if months := _periods_on(index, year=_period_in(folder)):
            return (yield from self.periods(months, age * OPEN_PERIODS))
        return (yield from self.index(index))

    def _first_index(self, folder: str, link: str) -> Response | None:
        for url in dict.fromkeys([f"{folder}maillist.html", link, f"{folder}threads.html"]):
            # A folder with no index is forbidden, or is shown as the server's list of files.
            is_folder = url.endswith("/")
            try:
                page = self.job.http.get(url)
            except NotFoundError:
                continue
            except RefusedError as error:
                if is_folder and not isinstance(error, BotCheckError):
                    continue
                raise
            if _periods_on(page, year=_period_in(folder)) or _lists_messages(page):
                return page
            if page.is_bot_check or not is_folder:
                raise not_an_archive(page)
        return None

    def _unlisted(self, folder: str) -> list[str]:
        """A period with no index mostly had no mail. If it had, its pages count up from 0."""
        found: list[str] = []
        last = -1
        for number in range(_MOST_UNLISTED):
            if number - last > _MISSING_TO_STOP:
                break
            url = f"{folder}msg{number:05}.html"
            with suppress(NotFoundError):
                if url in self.job.memory or _mail_on(self.job.http.get(url)):
                    found.append(url)
                    last = number
        return found[::-1]

    def index(self, first: Response) -> _Step:
        """The messages on an index and its further pages, newest first."""
        numbers: dict[str, int] = {}
        waiting, is_whole = [first.url], True
        for url in waiting:
            try:
                page = first if url == first.url else self.job.http.get(url)
                if not _lists_messages(page):
                    raise not_an_archive(page)
            except LOCAL_FAILURES as error:
                is_whole = False
                yield self.failures.report(url, error)
                continue
            yield self.failures.succeeded(url)
            anchors = anchors_on(page)
            numbers |= {a.url: int(n[1]) for a in anchors if (n := _MESSAGE.fullmatch(a.path))}
            further = {a.url for a in anchors if _FURTHER_INDEX.fullmatch(a.path)}
            waiting += sorted(further.difference(waiting))
            if len(waiting) > MOST_INDEX_PAGES:
                endless = UnavailableError(f"It has more than {MOST_INDEX_PAGES} pages.")
                yield self.failures.report(first.url, endless)
                return False
        urls = sorted(numbers, key=numbers.__getitem__, reverse=True)
        folder = folder_of(first.url)
        if is_whole:  # a page that the index no longer lists is no longer missing
            failing = {name for name in self.job.failing if name.startswith(f"{folder}msg")}
            yield Batch(recovered=[*failing - numbers.keys()])
        return (yield from self._messages(urls, folder)) and is_whole

    def _messages(self, urls: list[str], folder: str) -> _Step:
        job, failed_before, too_old = self.job, len(self.failures.names), 0
        if job.full:  # a page is gone only when the site says so, not when an index omits it
            urls = [*urls, *sorted(set(self._stored_in(folder)) - set(urls))]
        for url in urls:
            is_done = (url in job.memory and not job.full) or too_old >= _OLD_MAILS_TO_STOP
            if is_done and url not in job.failing:
                continue
            try:
                mail = _mail_on(job.http.get(url))
            except NotFoundError as error:
                yield self._not_found(url, error)
            except LOCAL_FAILURES as error:
                yield self.failures.report(url, error)
            else:
                piece = as_thread(mail, list_at(job.address))
                arrived = sent_at(mail.received) or piece.created_at or job.since
                if arrived >= job.since or url in job.failing:
                    batch = Batch(records=[piece], remember={url: piece.key})
                    yield self.failures.succeeded(url, batch)
                else:
                    too_old += 1
        return not (too_old or len(self.failures.names) > failed_before)

    def read_again(self, urls: Sequence[str]) -> Iterator[Batch]:
        for url in urls:
            try:
                piece = as_thread(_mail_on(self.job.http.get(url)), list_at(self.job.address))
            except NotFoundError as error:
                if self._is_gone(url):
                    yield self._not_found(url, error)
            except LOCAL_FAILURES as error:
                yield self.failures.report(url, error)
            else:
                yield self.failures.succeeded(
                    url, Batch(records=[piece], remember={url: piece.key})
                )

    def _is_gone(self, url: str) -> bool:
        """Whether a page is still missing and no longer listed, while its period is served."""
        folder = folder_of(url)
        if (index := self._first_index(folder, folder)) is None:
            return False
        listed = [anchor.url for anchor in anchors_on(index) if _MESSAGE.fullmatch(anchor.path)]
        return (
            url not in listed and all(map(self._has_page, listed[:1])) and not self._has_page(url)
        )

    def _has_page(self, url: str) -> bool:
        try:
            self.job.http.get(url)
        except NotFoundError:
            return False
        return True

    def _stored_in(self, folder: str) -> Iterator[str]:
        return (url for url in self.job.memory if url.startswith(f"{folder}msg"))

    def _not_found(self, url: str, error: NotFoundError) -> Batch:
        """A page that was stored has been withdrawn. One that never came is missing."""
        if not (key := self.job.memory.get(url)):
            return self.failures.report(url, error)
        has_moved = countOf(self.job.memory.values(), key) > 1  # a rebuild renumbers pages
        withdrawal = Batch(gone=[] if has_moved else [key], remember={url: None})
        return self.failures.succeeded(url, withdrawal)


def _mail_on(page: Response) -> Mail:
    mail = mhonarc_mail(decode_page(page.content), page.url)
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


def _lists_messages(page: Response) -> bool:
    """Whether a page is an index of messages, if only an empty one."""
    if _LINK_TO_MESSAGE.search(page.content):
        return True
    return not page.is_bot_check and bool(_INDEX_SIGNS.search(page.content))
