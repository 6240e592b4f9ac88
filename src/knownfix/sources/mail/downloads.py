"""What the archive fetchers share: downloading files of mail, and reading index pages."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple
from urllib.parse import urldefrag, urljoin, urlsplit

from bs4 import BeautifulSoup, Tag

from knownfix.exceptions import InputError
from knownfix.http.transport import BotCheckError, RefusedError, Response, UnavailableError
from knownfix.http.urls import fit_to_show
from knownfix.model.dates import END_OF_TIME
from knownfix.model.thread import Thread, group_copies
from knownfix.sources.archives import DAMAGE, describe_damage, members_of, read_whole
from knownfix.sources.document import Document, Problem, head_of
from knownfix.sources.fetcher import Batch, Job
from knownfix.sources.mail import reader
from knownfix.sources.mail.message import Mail, as_thread, list_at, shared_tag

LARGEST_DOWNLOAD = 256_000_000

# An archive goes on filing mail under the period before the newest, when it comes late.
OPEN_PERIODS = 2

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED = re.compile(
    r"(?P<day>\d{8})|(?P<year>\d{4})(?:q(?P<quarter>[1-4])|[-/]?(?P<month>\d\d|[a-z]{3}))?"
)


class NotAnArchiveError(RefusedError):
    wording = (
        "{url} answered with something other than mail or a list's archive, perhaps a bot check"
        " or a sign-in form. Open it in a browser to see."
    )


class Anchor(NamedTuple):
    path: str  # from the page's own folder
    url: str
    tag: Tag


def not_an_archive(response: Response) -> RefusedError:
    return (BotCheckError if response.is_bot_check else NotAnArchiveError)(response)


def get_if_changed(job: Job, url: str) -> Response | None:
    """The file, unless it is as it was when it was last stored whole."""
    known = {} if job.full or lacks_mails(job, url) else job.memory.get(url, {})
    response = job.http.get(url, headers=known.get("validators"), max_bytes=LARGEST_DOWNLOAD)
    return None if response.status == 304 or _digest(response) == known.get("digest") else response


def lacks_mails(job: Job, url: str) -> bool:
    """Whether the file last came without some stored mails, which its next copy must confirm."""
    return bool(job.memory.get(url, {}).get("missing"))


def file_batches(
    job: Job,
    url: str,
    response: Response,
    with_pages: Callable[[list[Mail]], list[Mail]] = list,
) -> Iterator[Batch]:
    """A file's threads, and then the memo that lets `get_if_changed` skip it."""
    mails, problems = mails_in(response)
    threads = threads_of(job, with_pages(mails))
    wanted = [pieces for pieces in threads if _last_active(pieces) >= job.since]
    yield from (Batch(records=pieces) for pieces in wanted)
    in_this_file = {name for name in job.failing if name.startswith(fit_to_show(response.url))}
    yield Batch(problems=problems, recovered=[*in_this_file - {p.where for p in problems}])
    if not problems and len(wanted) == len(threads):
        yield _stored_whole(job, url, response, {piece.key for p in threads for piece in p})


def mails_in(response: Response) -> tuple[list[Mail], list[Problem]]:
    """What a download holds. It is unpacked by its content, since HTTP may have done so."""
    name = fit_to_show(response.url)
    if not response.content and urlsplit(response.url).path.endswith(".gz"):
        raise UnavailableError(f"{name}: the site sent nothing.")
    file: io.BufferedReader = io.BufferedReader(io.BytesIO(response.content))
    found: list[Mail | Problem] = []
    try:
        for member in members_of(file, name, len(response.content)):
            if isinstance(member, Problem):
                found.append(member)
            elif (content := read_whole(member.stream)).strip():
                if not reader.recognises(head_of(content)):
                    raise not_an_archive(response)
                found += reader.read_mails(Document(name, content))
    except InputError as error:
        raise UnavailableError(f"{name}: {error}.") from None
    except DAMAGE as error:
        raise UnavailableError(f"{name}: {describe_damage(error)}.") from None
    mails = [mail for mail in found if isinstance(mail, Mail)]
    return mails, [problem for problem in found if isinstance(problem, Problem)]


def threads_of(job: Job, mails: Sequence[Mail]) -> list[list[Thread]]:
    """The mails as the pieces of each thread, the last active first."""
    tag = shared_tag([mail.headers.get("subject", "") for mail in mails])
    mailing_list = replace(list_at(job.address), tag=tag)
    threads = group_copies(as_thread(mail, mailing_list) for mail in mails)
    return sorted(threads, key=_last_active, reverse=True)


def _stored_whole(job: Job, url: str, response: Response, keys: set[str]) -> Batch:
    asked_as = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
    validators = {ask: response.headers[h] for h, ask in asked_as.items() if h in response.headers}
    before = job.memory.get(url, {})
    missing = set(before.get("keys", ())) - keys
    # A file may be fetched while it is being written, and an empty one is likeliest a fault.
    confirmed = missing if job.full else missing.intersection(before.get("missing", ()))
    dropped = confirmed if keys else set()
    known = {"validators": validators, "digest": _digest(response)}
    known |= {"missing": sorted(missing - dropped), "keys": sorted(keys | missing - dropped)}
    return Batch(
        gone=sorted(dropped - _keys_elsewhere(job, url)) if dropped else [],
        remember={url: known},
    )


def _keys_elsewhere(job: Job, url: str) -> set[str]:
    """Rebuilding an archive can move a mail to another volume."""
    files = (memo for name, memo in job.memory.items() if name != url and isinstance(memo, dict))
    return {key for memo in files for key in memo["keys"]}


def _last_active(pieces: Sequence[Thread]) -> str:
    return max(piece.updated_at for piece in pieces)


def _digest(response: Response) -> str:
    return hashlib.sha256(response.content).hexdigest()


def anchors_on(page: Response) -> list[Anchor]:
    """The links to what lies in or below the page's folder: a walk never leaves its archive."""
    folder = folder_of(page.url)
    anchors = []
    for tag in BeautifulSoup(page.text, "lxml").find_all("a", href=True):
        with suppress(ValueError):
            base = folder if page.url.rstrip("/") == folder.rstrip("/") else page.url
            url = urldefrag(urljoin(base, str(tag["href"]).strip())).url
            if url.startswith(folder):
                anchors.append(Anchor(url.removeprefix(folder), url, tag))
    return anchors


def folder_of(url: str) -> str:
    url = url.partition("?")[0]
    return urljoin(url, ".") if url.endswith(("/", ".html", ".htm")) else f"{url}/"


def end_of(period: str) -> str:
    """A day after all the mail of 2024, 2024q2, 2024-May, 2024/05 or Week-of-Mon-20240506."""
    named = _NAMED.search(period.lower())
    if named is None:
        return END_OF_TIME
    if named["day"]:
        with suppress(ValueError, OverflowError):
            return (date.fromisoformat(named["day"]) + timedelta(days=8)).isoformat()
        return END_OF_TIME
    year, month = divmod(int(named["year"]) * 12 + _last_month(named), 12)
    return f"{year:04}-{month + 1:02}-02"  # the archive's time zone may lag a day behind UTC


def _last_month(named: re.Match[str]) -> int:
    if named["quarter"]:
        return int(named["quarter"]) * 3
    if named["month"] in _MONTHS:
        return _MONTHS.index(named["month"]) + 1
    return int(named["month"]) if named["month"] and named["month"].isdigit() else 12
