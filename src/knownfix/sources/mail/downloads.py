"""Fetching a file of mail, and handing it on a thread at a time."""

import hashlib
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from knownfix.exceptions import InputError
from knownfix.http.origins import fit_to_show
from knownfix.http.response import BotCheckError, RefusedError, Response, UnavailableError
from knownfix.model.thread import Thread
from knownfix.sources.document import Document, Problem
from knownfix.sources.fetching import Batch, Job
from knownfix.sources.formats import head_of
from knownfix.sources.mail import mbox
from knownfix.sources.mail.lists import list_at, shared_tag
from knownfix.sources.mail.message import Mail, as_thread
from knownfix.sources.streams import DAMAGE, describe_damage, read_whole
from knownfix.sources.unpacking import members_of
from knownfix.store.threads.merging import group_copies

LARGEST_DOWNLOAD = 256_000_000


class NotAnArchiveError(RefusedError):
    wording = (
        "{url} answered with something other than mail or a list's archive, perhaps a bot check"
        " or a sign-in form. Open it in a browser to see."
    )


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
                if not mbox.recognises(head_of(content)):
                    raise not_an_archive(response)
                found += mbox.read_mails(Document(name, content))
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
