"""What can be asked of a HyperKitty (Mailman 3) archive: exports, a day's page, and its API."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from itertools import count
from typing import NamedTuple

from knownfix.exceptions import InputError
from knownfix.http.client import Http
from knownfix.http.origins import fit_to_show
from knownfix.http.response import RefusedError, Response, UnavailableError
from knownfix.sources.document import Problem
from knownfix.sources.fields import Json, object_at, objects_at, text_at, time_at
from knownfix.sources.mail.downloads import LARGEST_DOWNLOAD, mails_in
from knownfix.sources.mail.lists import HYPERKITTY_LIST
from knownfix.sources.mail.message import Mail

_WHOLE_THREAD = "format=json&limit=100000"
_MOST_PAGES_OF_A_DAY = 50
_THREAD_LINK = re.compile(r'href="[^"]*/thread/(\w+)/')
_SMALLEST_GZIP = 20


class ExportRefusedError(RefusedError):
    wording = (
        "{host} refused to export this list, with {summary}: it is private, or exports are"
        " switched off. Ask the list's owner for an mbox, and add that file."
    )


class Listed(NamedTuple):
    """A mail in the API's list of a thread."""

    hash: str
    day: str
    parent_id: str = ""


class Archive:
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

    def mails_of(self, thread: str) -> list[Listed]:
        response = self._http.get(f"{self._api}/thread/{thread}/emails/?{_WHOLE_THREAD}")
        with _understood(response):
            records = objects_at(response.fields(), "results")
            ids = {text_at(record, "url"): text_at(record, "message_id") for record in records}
            return [_listed(record, ids) for record in records]

    def plain_mail(self, listed: Listed) -> Mail:
        """A mail as the API has it, which is without its attachments."""
        response = self._http.get(f"{self._api}/email/{listed.hash}/?format=json")
        with _understood(response):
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


def _listed(record: Json, ids: Mapping[str, str]) -> Listed:
    parent_id = ids.get(text_at(record, "parent"), "")
    return Listed(text_at(record, "message_id_hash"), time_at(record, "date")[:10], parent_id)


@contextmanager
def _understood(response: Response) -> Iterator[None]:
    response.json()  # which tells a sign-in page or a bot check
    try:
        yield
    except InputError as error:
        raise UnavailableError(f"{fit_to_show(response.url)}: {error}.") from None
