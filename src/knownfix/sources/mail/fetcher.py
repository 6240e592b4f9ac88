"""Fetch a list's web archive: a file of mail, or through `hyperkitty`, `mhonarc`, `pipermail`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urldefrag, urlsplit

from knownfix.http.client import Http
from knownfix.http.transport import NotFoundError, Response
from knownfix.markup.charset import decode_page
from knownfix.model.urls import is_web_address
from knownfix.sources.document import Document, head_of
from knownfix.sources.fetcher import Batch, Job, Target
from knownfix.sources.mail import hyperkitty, mhonarc, pipermail, reader
from knownfix.sources.mail.downloads import file_batches, get_if_changed, not_an_archive
from knownfix.sources.mail.message import HYPERKITTY_LIST, list_at
from knownfix.sources.mail.pages import is_pipermail_page, mhonarc_mail

_LIST_INFO = re.compile(r"(https?://[^/]+)(?:/cgi-bin)?/mailman/listinfo/([\w.-]+)/?")
_ARCHIVE_PATH = re.compile(
    r"/pipermail/[^/]|\.(?:mbox|eml|txt\.gz|mbox\.(?:gz|xz|bz2))$|/(?:maillist|msg\d{5,})\.html$"
)


def locate(address: str) -> Target | None:
    if not is_web_address(address):
        return None
    if info := _LIST_INFO.fullmatch(address):
        return _target(f"{info[1]}/pipermail/{info[2]}/")
    if HYPERKITTY_LIST.fullmatch(address) or _ARCHIVE_PATH.search(urlsplit(address).path):
        return _target(address)
    return None


def probe(address: str, http: Http, secret: str) -> Target | None:
    try:
        response = http.get(address)
    except NotFoundError:
        return None
    if hyperkitty.serves(response.url):  # it redirects from a list's id, name.example.org
        return _target(response.url)
    if not _is_page(response):
        is_mail = response.content[:2] == b"\x1f\x8b" or reader.recognises(
            head_of(response.content)
        )
        return _target(address) if is_mail else None
    if _is_pipermail(response) or mhonarc.is_index(response):
        return _target(address)
    if response.is_bot_check:
        raise not_an_archive(response)
    return None


def fetch(job: Job) -> Iterator[Batch]:
    if hyperkitty.serves(job.address):
        yield from hyperkitty.fetch(job)
    elif response := get_if_changed(job, job.address):
        yield from _walk(job, response)


def recheck(job: Job) -> Iterator[Batch]:
    """Each kind of archive finds only its own memos."""
    yield from pipermail.recheck(job)
    yield from mhonarc.recheck(job)
    yield from hyperkitty.recheck(job)


def _walk(job: Job, start: Response) -> Iterator[Batch]:
    if hyperkitty.serves(start.url):  # as after a move from pipermail
        return hyperkitty.fetch(replace(job, address=start.url))
    if not _is_page(start):
        return file_batches(job, job.address, start)
    if is_pipermail_page(head_of(start.content)):
        page = Document(start.url, start.content, site=start.url)
        return pipermail.fetch_message(job, page)
    if mhonarc_mail(decode_page(start.content), start.url):
        return mhonarc.fetch_thread(job, start)
    if pipermail.volumes_on(start):
        return pipermail.fetch_list(job, start)
    if pipermail.is_volume_index(start):
        return pipermail.fetch_volume(job, start)
    if mhonarc.is_index(start):
        return mhonarc.fetch_list(job, start)
    raise not_an_archive(start)


def _target(address: str) -> Target:
    address = urldefrag(address).url
    mailing_list = list_at(address)
    is_front_page = f"{address.removesuffix('index.html').rstrip('/')}/" == mailing_list.url
    has_slash = address.endswith(("/", "index.html")) or "/pipermail/" in address
    return Target(mailing_list.url if is_front_page and has_slash else address, mailing_list.name)


def _is_pipermail(page: Response) -> bool:
    is_message = is_pipermail_page(head_of(page.content))
    is_index = pipermail.volumes_on(page) or pipermail.is_volume_index(page)
    return bool(is_message or is_index)


def _is_page(response: Response) -> bool:
    return head_of(response.content).lstrip().startswith("<")
