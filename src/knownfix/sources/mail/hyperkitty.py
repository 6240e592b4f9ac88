"""Fetch a HyperKitty (Mailman 3) archive, which exports any span of days as an mbox.

An export that fails is narrowed: to halves of its span, to a day's threads, to single mails.
What still fails is named `DAY`, `DAY/THREAD` or `DAY/MAIL`, and its day is asked for in every run.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from knownfix.exceptions import InputError
from knownfix.http.client import Http
from knownfix.http.transport import RefusedError, Response, UnavailableError
from knownfix.http.urls import fit_to_show
from knownfix.model.dates import END_OF_TIME, moment, now
from knownfix.sources.document import Problem
from knownfix.sources.fetcher import (
    FEWEST_PERIODS,
    LOCAL_FAILURES,
    Batch,
    Failures,
    Job,
    recheck_in_turn,
)
from knownfix.sources.fields import Json, object_at, objects_at, text_at, time_at
from knownfix.sources.mail.downloads import LARGEST_DOWNLOAD, mails_in, threads_of
from knownfix.sources.mail.message import HYPERKITTY_LIST, Mail, as_thread, list_at, sent_at

# Exports go by a mail's own date, and a moderator may let it through days later.
OVERLAP = timedelta(days=14)

_EARLIEST_DAY = date(1970, 1, 1)
_DAY = timedelta(days=1)
_ONE_THREAD = re.compile(r"[/?&](thread|message)[/=](\w+)")
_MONTH = "month "  # begins the name of a memo that lists the keys of a month's mails
_DAY_IN_NAME = re.compile(r"\d{4}-\d\d-\d\d")

_WHOLE_THREAD = "format=json&limit=100000"
_MOST_PAGES_OF_A_DAY = 50
_THREAD_LINK = re.compile(r'href="[^"]*/thread/(\w+)/')
_SMALLEST_GZIP = 20


class ExportRefusedError(RefusedError):
    wording = (
        "{host} refused to export this list, with {summary}: it is private, or exports are"
        " switched off. Ask the list's owner for an mbox, and add that file."
    )


class _ListedMail(NamedTuple):
    """A mail in the API's list of a thread."""

    hash: str
    day: str
    parent_id: str = ""


def serves(address: str) -> bool:
    return bool(HYPERKITTY_LIST.fullmatch(address))


def fetch(job: Job) -> Iterator[Batch]:
    walk = _Walk(job)
    next_year = date(datetime.now(UTC).year + 1, 1, 1) + OVERLAP
    span = dict(parse_qsl(urlsplit(job.address).query))
    if one := _ONE_THREAD.search(job.address):
        yield from walk.one(one[1], one[2])
    elif span.keys() & {"start", "end"}:
        yield from walk.days(
            _day(span.get("start") or _EARLIEST_DAY), _day(span.get("end") or next_year)
        )
    else:
        yield from walk.whole_list(next_year)


def recheck(job: Job) -> Iterator[Batch]:
    months = [name for name in job.memory if name.startswith(_MONTH)]
    if not (months and serves(job.address)):
        return iter(())
    walk = _Walk(job)
    if job.full:
        return walk.read_again(months)
    # A month's memo is written whenever it gains a mail, which says nothing of its older ones.
    stale = replace(job, fresh=frozenset())
    return recheck_in_turn(stale, months, walk.read_again, fewest=FEWEST_PERIODS)


def _day(given: str | date) -> date:
    return date.fromisoformat(moment(given)[:10])


class _Walk:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._list = list_at(job.address)
        self._archive = _Archive(job.http, job.address)
        self._failures = Failures(job, self._archive.check)
        self._spans: list[tuple[date, date]] = []  # that this run has asked for
        self._mails_met = 0
        self._mails_without_export = 0
        self._newest = job.memory.get("newest", "")

    def whole_list(self, end: date) -> Iterator[Batch]:
        memory = self._job.memory
        if "reached" in memory and not self._job.full:
            yield from self.days(_day(self._newest or memory["reached"]) - OVERLAP, end)
            yield Batch(remember={"newest": self._newest})
            end = _day(memory["reached"])
        yield from self._go_back(end)
        for day in sorted({_day_in(name) for name in self._job.failing} - {""}, reverse=True):
            if not any(start <= _day(day) < end for start, end in self._spans):
                yield from self.days(_day(day), _day(day) + _DAY)

    def _go_back(self, end: date) -> Iterator[Batch]:
        """A year at a time, so that no export is huge. After a silent year, all that is left."""
        job, was_silent = self._job, False
        floor = max(_day(job.since), _EARLIEST_DAY) if job.since else _EARLIEST_DAY
        while end > floor:
            start = floor if was_silent else max(date((end - OVERLAP - _DAY).year, 1, 1), floor)
            met_before = self._mails_met
            yield from self.days(start, end)
            reached = min(start.isoformat(), job.memory.get("reached", END_OF_TIME))
            yield Batch(remember={"reached": reached, "newest": self._newest})
            end, was_silent = start, self._mails_met == met_before

    def days(self, start: date, end: date) -> Iterator[Batch]:
        self._spans.append((start, end))
        yield from self._span(start, end, is_site_up=False)
        mended = self._job.failing - self._failures.names
        yield Batch(recovered=[name for name in mended if f"{start}" <= _day_in(name) < f"{end}"])

    def one(self, kind: str, name: str) -> Iterator[Batch]:
        if kind == "message":
            yield from self._mail(_ListedMail(name, day=""), name)
        elif (mails := self._exported(f"thread={name}")) is not None:
            yield from self._batches(mails)
        else:
            yield from self._thread(name, day="")
        yield Batch(recovered=[*self._job.failing - self._failures.names])

    def read_again(self, months: Sequence[str]) -> Iterator[Batch]:
        """A stored mail is gone once neither its month's export nor its own has it."""
        for name in months:
            start = _day(f"{name.removeprefix(_MONTH)}-01")
            end = (start + 31 * _DAY).replace(day=1)
            if not (mails := self._exported(f"start={start}&end={end}")):
                continue  # an empty month is likeliest a fault
            known, by_key = {*self._job.memory[name]}, {self._key(mail): mail for mail in mails}
            yield from self._batches([mail for key, mail in by_key.items() if key in known])
            for lost in sorted(known - by_key.keys()):
                page = self._list.page_of(lost.partition(":")[2])
                if self._exported(f"message={page.split('/')[-2]}") == []:
                    known.remove(lost)
                    yield Batch(gone=[lost], remember={name: sorted(known) or None})

    def _span(self, start: date, end: date, *, is_site_up: bool) -> Iterator[Batch]:
        """A busy list's export can also be too large, or outlast the server's patience."""
        if (mails := self._exported(f"start={start}&end={end}")) is not None:
            yield from self._batches(mails)
            return
        if not is_site_up:
            self._archive.check()
        if end - start > _DAY:
            middle = start + (end - start) / 2
            yield from self._span(middle, end, is_site_up=True)
            yield from self._span(start, middle, is_site_up=True)
        else:
            yield from self._one_by_one(start)

    def _one_by_one(self, day: date) -> Iterator[Batch]:
        causes_before = self._causes_found()
        try:
            threads = self._archive.threads_on(day)
        except LOCAL_FAILURES as error:
            yield self._failures.report(str(day), error)
            return
        for thread in threads:
            yield from self._thread(thread, str(day))
        if self._causes_found() == causes_before:  # so the page may have left it out
            failure = UnavailableError("The day's export fails, at a mail that its page omits.")
            yield self._failures.report(str(day), failure)

    def _causes_found(self) -> int:
        return self._mails_without_export + len(self._failures.names)

    def _thread(self, thread: str, day: str) -> Iterator[Batch]:
        """The thread's mails of this day, or all of them."""
        prefix = f"{day}/" if day else ""
        try:
            mails = self._archive.mails_of(thread)
        except LOCAL_FAILURES as error:
            exported = self._exported(f"thread={thread}")
            if exported is None:
                yield self._failures.report(prefix + thread, error)
            yield from self._batches(exported or [])
            return
        for listed in mails:
            if day in ("", listed.day):
                yield from self._mail(listed, prefix + listed.hash)

    def _mail(self, listed: _ListedMail, name: str) -> Iterator[Batch]:
        try:
            mails, problems = self._export_or_plain(listed)
            if problems:
                raise UnavailableError(problems[0].reason)
        except LOCAL_FAILURES as error:
            yield self._failures.report(name, error)
        else:
            yield from self._batches(mails)

    def _export_or_plain(self, listed: _ListedMail) -> tuple[list[Mail], list[Problem]]:
        try:
            return self._archive.export(f"message={listed.hash}")
        except UnavailableError:
            self._mails_without_export += 1
            return [self._archive.plain_mail(listed)], []

    def _exported(self, query: str) -> list[Mail] | None:
        """The mails, or None if any of them is not to be had this way."""
        try:
            mails, problems = self._archive.export(query)
        except UnavailableError:
            return None
        return None if problems else mails

    def _batches(self, mails: Sequence[Mail]) -> Iterator[Batch]:
        today = now()[:10]
        self._mails_met += len(mails)
        for pieces in threads_of(self._job, mails):
            latest = max(piece.updated_at[:10] for piece in pieces)
            self._newest = max(self._newest, min(latest, today))
            yield self._failures.succeeded(pieces[0].key, Batch(records=pieces))
        yield Batch(remember=self._months_with(mails))

    def _months_with(self, mails: Sequence[Mail]) -> dict[str, list[str]]:
        keys = defaultdict(set)
        for mail in mails:
            if sent := sent_at(mail.headers.get("date", "")):
                keys[_MONTH + sent[:7]].add(self._key(mail))
        return {name: sorted(keys[name].union(self._job.memory.get(name, ()))) for name in keys}

    def _key(self, mail: Mail) -> str:
        return as_thread(mail, self._list).key


def _day_in(name: str) -> str:
    day = _DAY_IN_NAME.match(name)
    return day[0] if day else ""


class _Archive:
    def __init__(self, http: Http, address: str) -> None:
        named = HYPERKITTY_LIST.fullmatch(address)
        assert named is not None
        self._http = http
        self._pages = named[1]
        self._list = f"{named[2]}@{named[3]}"
        self._api = f"{named[1].rpartition('/list/')[0]}/api/list/{self._list}"

    def export(self, query: str) -> tuple[list[Mail], list[Problem]]:
        """At a mail that it cannot rebuild, HyperKitty stops in mid-stream, under status 200."""
        url = f"{self._pages}/export/{self._list}.mbox.gz?{query}"
        try:
            response = self._http.get(url, max_bytes=LARGEST_DOWNLOAD)
        except RefusedError as refusal:
            if type(refusal) is RefusedError and refusal.response.status in (400, 403):
                raise ExportRefusedError(refusal.response) from None
            raise
        if len(response.content) < _SMALLEST_GZIP:
            raise UnavailableError(f"{fit_to_show(url)}: the export is cut short.")
        return mails_in(response)

    def check(self) -> None:
        """Raise if not even an export of nothing works."""
        self.export("start=1970-01-01&end=1970-01-02")

    def threads_on(self, day: date) -> list[str]:
        """The ids of the threads that began by this day and were not yet over."""
        found: dict[str, None] = {}
        for number in count(1):
            url = f"{self._pages}/{day.year}/{day.month}/{day.day}/?count=200&page={number}"
            listed = dict.fromkeys(_THREAD_LINK.findall(self._http.get(url).text))
            if listed.keys() <= found.keys():  # a page past the last repeats it
                break
            if number > _MOST_PAGES_OF_A_DAY:
                raise UnavailableError(f"{fit_to_show(url)}: the day's pages do not end.")
            found |= listed
        return list(found)

    def mails_of(self, thread: str) -> list[_ListedMail]:
        response = self._http.get(f"{self._api}/thread/{thread}/emails/?{_WHOLE_THREAD}")
        with _expecting_json(response):
            records = objects_at(response.fields(), "results")
            ids = {text_at(record, "url"): text_at(record, "message_id") for record in records}
            return [_listed(record, ids) for record in records]

    def plain_mail(self, listed: _ListedMail) -> Mail:
        """A mail as the API has it, which is without its attachments."""
        response = self._http.get(f"{self._api}/email/{listed.hash}/?format=json")
        with _expecting_json(response):
            record = response.fields()
            if not text_at(record, "message_id"):
                raise InputError("it names no mail")
            address = text_at(object_at(record, "sender"), "address").replace(" (a) ", "@")
            headers = {
                "message-id": f"<{text_at(record, 'message_id')}>",
                "in-reply-to": listed.parent_id and f"<{listed.parent_id}>",
                "from": f"{text_at(record, 'sender_name')} <{address}>",
                "subject": text_at(record, "subject"),
                "date": text_at(record, "date"),
            }
            return Mail(headers, text_at(record, "content"))


def _listed(record: Json, ids: Mapping[str, str]) -> _ListedMail:
    parent_id = ids.get(text_at(record, "parent"), "")
    return _ListedMail(text_at(record, "message_id_hash"), time_at(record, "date")[:10], parent_id)


@contextmanager
def _expecting_json(response: Response) -> Iterator[None]:
    response.json()  # which tells a sign-in page or a bot check
    try:
        yield
    except InputError as error:
        raise UnavailableError(f"{fit_to_show(response.url)}: {error}.") from None
